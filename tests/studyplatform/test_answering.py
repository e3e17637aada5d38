import pytest
from django.test import Client

from studyplatform.participation.models import Response
from tests.studyplatform.sample import ARMS, item_of
from tests.studyplatform.visitor import FIX, GOOD_ANSWERS, RATINGS, RIGHT, WRONG, Visitor


def at_page(number):
    return Visitor().start().answer(GOOD_ANSWERS[: number - 1])


def saved(position):
    return list(Response.objects.filter(trial__position=position).values_list("answer", flat=True))


def test_the_code_and_the_debrief_appear_once_everything_is_saved(study):
    visitor = at_page(9)
    assert "DONE1" not in visitor.html
    assert visitor.submit(RATINGS).code == "DONE1"
    assert "What it was about." in visitor.html
    assert (visitor.participant.status, Response.objects.count()) == ("completed", 9)


def test_the_run_resumes_from_its_address_alone(study):
    assert "Page 5 of 9" in Visitor(at_page(5).url).html


def test_the_first_answer_stands_and_a_stale_tab_is_led_to_the_current_page(study):
    visitor = at_page(6)
    stale = visitor.second_tab()
    visitor.answer([RIGHT, FIX])  # Page 8 takes the same fields as page 6.
    assert "Page 8 of 9" in stale.submit(WRONG).html
    assert (saved(6), saved(8)) == ([{"choice": "Right"}], [])


def test_a_form_for_a_page_not_yet_reached_saves_nothing(study):
    assert "Page 3 of 9" in at_page(3).submit(RIGHT | {"page": "6.1"}).html
    assert Response.objects.count() == 2


def test_an_incomplete_page_comes_back_with_what_was_chosen(study):
    visitor = at_page(9).submit({"rating-1": 4})
    assert (visitor.response.status_code, saved(9)) == (422, [])
    assert 'value="4" id="id_rating-1_3" checked' in visitor.html
    assert visitor.html.count("Choose a rating for this statement.") == 1


def test_an_action_cannot_be_replaced_by_itself(study):
    assert "That is what happened." in at_page(5).submit(FIX | {"action": 2}).html
    assert saved(5) == []


@pytest.mark.parametrize(
    ("step", "action", "identified", "corrected"),
    [(2, 3, True, True), (2, 4, True, True), (2, 1, True, False), (1, 3, False, False)],
)
def test_any_equivalent_action_is_right_but_only_at_the_right_step(
    study, step, action, identified, corrected
):
    at_page(5).submit({"step": step, "action": action, "confidence": 1})
    assert Response.objects.get(trial__position=5).grades == {
        "step": identified,
        "action": corrected,
    }


def test_a_wrong_quiz_answer_sent_twice_costs_one_try(study):
    visitor = at_page(3)
    visitor.second_tab().submit(WRONG)
    assert "That was not right." in visitor.submit(WRONG).html
    assert "Page 4 of 9" in visitor.submit(RIGHT).html
    assert saved(3) == [{"choice": "Wrong"}, {"choice": "Right"}]


def test_a_quiz_keeps_the_participants_own_instructions_in_view(study):
    for visitor in (at_page(3), at_page(3)):
        is_first = visitor.participant.condition == ARMS[0]
        assert ("First briefing." in visitor.html) == is_first
        assert ("Second briefing." in visitor.html) != is_first


@pytest.mark.parametrize(
    ("page", "answers", "status", "code"),
    [
        (1, [{"consent": 2}], "no_consent", "DECLINED2"),
        (3, [WRONG, WRONG], "screened_out", "SCREENED3"),
        (6, [WRONG, FIX, RIGHT, RATINGS], "completed", "DONE1"),
        (6, [WRONG, FIX, WRONG, RATINGS], "failed_attention", "INATTENTIVE4"),
    ],
)
def test_each_outcome_has_its_own_code_and_is_final(study, page, answers, status, code):
    visitor = at_page(page).answer(answers[:-1])
    stale = visitor.second_tab()
    assert visitor.submit(answers[-1]).code == code
    count = Response.objects.count()
    assert stale.submit(GOOD_ANSWERS[visitor.participant.position - 1]).code == code
    assert (visitor.participant.status, Response.objects.count()) == (status, count)
    assert ("What it was about." in visitor.html) == (page == 6)


def test_a_browser_that_lost_its_cookies_is_told_how_to_carry_on(study):
    visitor = at_page(3)
    visitor.client = Client(enforce_csrf_checks=True)
    assert visitor.submit(RIGHT).response.status_code == 403
    assert f'href="{visitor.url}">Try again' in visitor.html
    assert visitor.open(visitor.url).finish().code == "DONE1"


def test_a_researchers_text_stays_text(document, launch):
    item_of(document, "consent").update(
        title="<i>t</i>",
        text="**Bold** <script>x</script> [a](javascript:x) ![b](https://example.org/b.png)",
        agree="<i>yes</i>",
    )
    launch()
    html = at_page(1).html
    assert "<strong>Bold</strong> &lt;script&gt;x&lt;/script&gt;" in html
    assert [part for part in ("<i>", "<img", 'href="javascript') if part in html] == []
