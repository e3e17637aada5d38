import json

import pytest

from studyplatform.participation import events
from studyplatform.participation.models import Event
from tests.studyplatform.visitor import Visitor


def event(uid="a", **fields):
    return {"position": 1, "uid": uid, "kind": "hidden", "page_ms": 5, "value_ms": 70} | fields


@pytest.fixture
def visitor(study):
    return Visitor().start()


def test_an_event_sent_twice_is_stored_once(visitor):
    assert visitor.log(event()).status_code == 204
    assert visitor.log(event(value_ms=1), event("b")).status_code == 204
    assert list(Event.objects.values_list("uid", "value_ms")) == [("a", 70), ("b", 70)]


def test_the_last_pages_events_are_taken_after_the_run_has_ended(visitor):
    assert visitor.finish().log(event(position=9)).status_code == 204
    assert Event.objects.get().trial.item == "secret_ratings"


def test_the_csrf_token_and_the_participants_token_are_both_needed(visitor, client):
    url = f"/api/participants/{visitor.participant.token}/events/"
    assert visitor.client.post(url, [event()], "application/json").status_code == 403
    unknown = client.post("/api/participants/nobody/events/", [event()], "application/json")
    assert unknown.status_code == 404
    assert not Event.objects.exists()


@pytest.mark.parametrize(
    "bad",
    [
        [event("b", position=2)],
        [event("b", kind="other")],
        [event("b", value_ms=-1)],
        [event("b", page_ms=10**20)],
        [event("b", detail="x" * 201)],
        [event("b", ignored="x" * events.MAX_BATCH_BYTES)],
        [event(str(n)) for n in range(events.MAX_BATCH)],
        [event("b", detail="a\0")],
        [event("b\n")],
        ["text"],
    ],
)
def test_a_bad_batch_stores_nothing(visitor, bad):
    assert visitor.log(event(), *bad).status_code == 400
    assert not Event.objects.exists()


def test_a_page_that_is_full_takes_no_more_events_and_the_next_one_does(visitor, monkeypatch):
    monkeypatch.setattr(events, "MAX_EVENTS_PER_TRIAL", 2)
    visitor.submit({"consent": 1}).log(event("a"), event("b"))
    assert visitor.log(event("c"), event("d", position=2)).status_code == 204
    assert [stored.uid for stored in Event.objects.all()] == ["a", "b", "d"]


def test_events_that_come_with_an_answer_are_stored_if_it_is_taken(visitor):
    sent = {"events": json.dumps([event(), event("b", kind="answered")])}
    stale = visitor.second_tab()
    assert visitor.submit(sent).response.status_code == 422
    assert not Event.objects.exists()
    visitor.submit({"consent": 1} | sent)
    stale.submit({"consent": 1, "events": json.dumps([event("c"), event("d", kind="answered")])})
    assert [stored.uid for stored in Event.objects.all()] == ["a", "b", "c"]


@pytest.mark.parametrize("bad", ["", "[", "[" * 50_000, "[{}]", "x" * 100_000], ids=len)
def test_no_fault_in_its_events_costs_an_answer(visitor, bad):
    assert visitor.submit({"consent": 1, "events": bad}).participant.position == 2
