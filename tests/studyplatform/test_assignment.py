from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from studyplatform.participation.assignment import enrol
from studyplatform.participation.models import Participant
from studyplatform.participation.tickets import Ticket
from studyplatform.studies.publishing import close_study
from tests.studyplatform.sample import ARMS, phase_of
from tests.studyplatform.visitor import Visitor

FULL = "All places in this study are taken"


@pytest.fixture
def one_place_each(document, launch):
    for condition in document["conditions"]:
        condition["quota"] = 1
    return launch()


def go_idle(visitor, minutes):
    since = timezone.now() - timedelta(minutes=minutes)
    Participant.objects.filter(pk=visitor.participant.pk).update(last_seen_at=since)


def test_looking_at_the_link_stores_nothing(study, client):
    assert (client.get("/s/tiny/").status_code, client.head("/s/tiny/").status_code) == (200, 200)
    assert not Participant.objects.exists()


def test_each_pair_of_arrivals_fills_both_conditions_in_either_order(study):
    conditions = [enrol(study, Ticket(study.pk, token=f"t{n}")).condition for n in range(20)]
    assert set(zip(conditions[::2], conditions[1::2], strict=True)) == {ARMS, ARMS[::-1]}


def test_a_place_is_held_while_its_participant_is_active_or_has_completed(one_place_each):
    late = Visitor()
    go_idle(Visitor().start().finish(), minutes=1000)
    go_idle(Visitor().start(), minutes=29)
    assert FULL in Visitor().html
    assert FULL in late.start().html
    assert Participant.objects.count() == 2


def test_a_dropouts_place_reopens_and_they_can_still_finish(one_place_each):
    dropout, _ = Visitor().start(), Visitor().start()
    go_idle(dropout, minutes=31)
    assert Visitor().start().participant.condition == dropout.participant.condition
    assert dropout.finish().code == "DONE1"


def test_declining_frees_the_place_at_once(one_place_each):
    Visitor().start()
    declined = Visitor().start().submit({"consent": 2})
    assert Visitor().start().participant.condition == declined.participant.condition


def test_simulated_participants_neither_take_nor_need_a_place(one_place_each):
    def simulate(count):
        study = one_place_each
        return [enrol(study, Ticket(study.pk, simulated=True)).condition for _ in range(count)]

    simulated = simulate(3)
    assert {Visitor().start().participant.condition for _ in ARMS} == set(ARMS)
    assert Counter(simulated + simulate(3)) == dict.fromkeys(ARMS, 3)


def test_closing_keeps_newcomers_out_and_lets_the_others_finish(study):
    begun, waiting = Visitor().start(), Visitor()
    close_study(study)
    assert "not open" in waiting.start().html
    assert begun.open("/s/tiny/").finish().code == "DONE1"
    assert Participant.objects.count() == 1


def test_a_made_up_ticket_starts_nothing(study):
    assert "Start" in Visitor().submit({"ticket": "made:up"}).html
    assert not Participant.objects.exists()


def test_a_shared_computer_starts_the_next_person_only_when_asked(study):
    first = Visitor().start().finish()
    assert Visitor("/s/tiny/", first.client).url == first.url
    second = Visitor("/s/tiny/?new", first.client).start()
    assert second.url != first.url
    assert Visitor("/s/tiny/", first.client).url == second.url


def test_shuffling_moves_the_clips_and_leaves_the_checks_in_place(document, launch):
    phase_of(document, "testing")["shuffle"] = True
    study = launch()
    runs = [enrol(study, Ticket(study.pk, token=f"t{n}")) for n in range(12)]
    assert {tuple(run.trials.values_list("item", flat=True))[4:8] for run in runs} == {
        ("secret_test_1", "secret_check_1", "secret_test_2", "secret_check_2"),
        ("secret_test_2", "secret_check_1", "secret_test_1", "secret_check_2"),
    }
