"""A form for a page that another tab has answered already."""

import json
import re
from html import unescape

import pytest

from studyplatform.participation import views
from studyplatform.participation.models import Event, Response
from studyplatform.results.exporting import export_study
from tests.studyplatform import sample
from tests.studyplatform.visitor import GOOD_ANSWERS, RIGHT, WRONG, Visitor

AGREE, REFUSE = {"consent": 1}, {"consent": 2}


def at_page(number):
    return Visitor().start().answer(GOOD_ANSWERS[: number - 1])


def saved(position):
    return [response.answer for response in Response.objects.filter(trial__position=position)]


def standing(visitor):
    """The answers that the page says stand. None if it says nothing of another tab."""
    notice = re.search(r"data-standing>(.*?)</div>", visitor.html, re.DOTALL)
    return notice and list(map(unescape, re.findall(r'<strong dir="auto">(.*?)<', notice[1])))


def test_a_refusal_overrules_agreement_and_erases_what_followed(study, tmp_path):
    first = at_page(1)
    second = first.second_tab()
    first.answer(GOOD_ANSWERS[:5]).log({"position": 5, "uid": "a", "kind": "play", "page_ms": 1})
    again = dict(second.hidden)

    assert second.submit(REFUSE).code == "DECLINED2"
    second.submit(again | REFUSE)  # As after a reply that was lost.
    assert first.submit(RIGHT).code == "DECLINED2"
    assert (first.participant.status, standing(second)) == ("no_consent", None)
    assert saved(1) == [{"consent": "agreed"}, {"consent": "declined"}]
    assert (Response.objects.count(), Event.objects.count()) == (2, 0)
    export_study(study, tmp_path)
    assert ",declined," in (tmp_path / "consents.csv").read_text("utf-8")
    assert ",agreed," not in (tmp_path / "consents.csv").read_text("utf-8")


@pytest.mark.parametrize("has_agreed", [False, True])
def test_a_refusal_leaves_nothing_that_was_logged_before_or_after_it(study, has_agreed):
    shown = {"position": 1, "kind": "shown", "page_ms": 1, "detail": "800x600"}
    first = at_page(1)
    second = first.second_tab()
    first.log(shown | {"uid": "a"})
    if has_agreed:
        first.submit(AGREE)
    assert Event.objects.count() == 1
    second.submit(REFUSE | {"events": json.dumps([shown | {"uid": "b"}])})
    first.log(shown | {"uid": "c"})
    assert Event.objects.count() == 0


def test_a_tab_that_is_behind_is_told_of_the_last_try_and_not_of_an_earlier_one(study):
    first = at_page(3)
    right, blank = first.second_tab(), first.second_tab()
    first.submit(WRONG).submit(RIGHT)
    assert (standing(right.submit(RIGHT)), standing(blank.submit())) == (None, ["Right"])


def test_a_refusal_after_the_end_withdraws_the_answers_and_leaves_the_code(study):
    first = at_page(1)
    second = first.second_tab()
    first.finish()
    assert second.submit(REFUSE).code == "DONE1"
    assert (second.participant.status, Response.objects.count()) == ("withdrawn", 0)


def test_a_refusal_that_loses_a_race_is_honoured_all_the_same(study, monkeypatch):
    first = at_page(1)
    second = first.second_tab()
    read_viewing = views.read_viewing

    def let_the_other_tab_in(*arguments):
        monkeypatch.undo()
        first.submit(AGREE)
        return read_viewing(*arguments)

    monkeypatch.setattr(views, "read_viewing", let_the_other_tab_in)
    assert second.submit(REFUSE).code == "DECLINED2"
    assert saved(1) == [{"consent": "agreed"}, {"consent": "declined"}]


def test_agreement_never_overrules_a_refusal(study):
    first = at_page(1)
    second = first.second_tab()
    first.submit(REFUSE)
    assert second.submit(AGREE).code == "DECLINED2"
    assert (standing(second), saved(1)) == (["No, I do not agree"], [{"consent": "declined"}])


def test_a_right_answer_is_not_called_wrong_and_costs_no_try(study):
    first = at_page(3)
    second = first.second_tab()
    first.submit(WRONG)
    assert standing(second.submit(RIGHT)) == ["Wrong"]
    assert "That was not right" not in second.html
    assert "Page 4 of 9" in second.submit(RIGHT).html


def test_the_same_answer_again_gets_no_remark(study):
    first = at_page(3)
    second = first.second_tab()
    first.submit(RIGHT)
    assert (standing(second.submit(RIGHT)), "Page 4 of 9" in second.html) == (None, True)


@pytest.mark.parametrize(
    "page", ["", "0.0", "1.9", "99999999999999999999.1", "1.1.r", "\u0661.\u0661"]
)
def test_a_made_up_page_changes_nothing(study, page):
    visitor = at_page(2).submit(REFUSE | {"page": page})
    assert (visitor.response.status_code, visitor.participant.position) == (200, 2)


def test_every_kind_of_answer_is_retold_as_its_page_showed_it(document, launch):
    examples = sample.item_examples()
    del examples["text"], examples["predict_action"]
    sample.only(document, *examples.values(), kind="training")
    launch()
    posted = dict.fromkeys(["choice", "side", "confidence", "rating-1", "step"], "2")
    posted |= {"consent": "1", "choices": "3", "action": "3", "rating-2": "6"}
    written = {"reason": "<b>So</b>", "text": "Because.", "number": "30"}
    first = Visitor().start()
    while not first.code:
        second, expected = first.second_tab(), []
        for name in dict.fromkeys(re.findall(r'name="([\w-]+)"[^>]* id="id_', first.html)):
            label = re.search(
                rf'name="{name}" value="{posted.get(name)}".*?<span>(.*?)<', first.html, re.DOTALL
            )
            expected.append(written.get(name) or "2. " * (name == "step") + unescape(label[1]))
        repeating = first.second_tab()
        first.submit(posted | written)
        assert standing(repeating.submit(posted | written)) is None  # As after a lost reply.
        assert (standing(second.submit()) or []) == expected
        assert "secret" not in second.html.lower()
