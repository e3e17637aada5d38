"""What every type of item must do. A new type needs an entry in `sample.item_examples`."""

import json
from random import Random

import pytest
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.http import urlencode
from hypothesis import given
from hypothesis import strategies as st

from studyplatform.participation.assignment import draw_order
from studyplatform.participation.simulation.respondent import Behaviour, SimulatedRespondent
from studyplatform.stimuli.models import Scenario
from studyplatform.studies.admin.settings_fields import settings_fields
from studyplatform.studies.item_types import ITEM_TYPES, BaseItem
from studyplatform.studies.words import DEFAULT_WORDS, Words
from tests.studyplatform import sample

WORDS = Words()


def make(name, **changes):
    return ITEM_TYPES[name].model_validate(sample.item_examples()[name] | changes)


def scenario_with(step):
    entry = sample.manifest()["scenarios"][0]
    key = entry["key"] | {"step": step}
    return Scenario(name="s", actions=entry["actions"], steps=entry["steps"], answer_key=key)


def form_of(item, scenario, posted):
    return item.form(scenario, WORDS, QueryDict(urlencode(posted, doseq=True)))


def respond(item, posted, scenario=None):
    """The answer, its grades and its scores."""
    form = form_of(item, scenario, posted)
    assert form.is_valid(), form.errors
    answer = item.answer(form.cleaned_data, scenario)
    grades = item.judge(answer, scenario, attempt=1).grades
    return answer, grades, item.scores(answer, grades)


@pytest.fixture(params=ITEM_TYPES)
def example(request):
    item = make(request.param)
    step = None if item.type == "predict_action" else 2
    return item, scenario_with(step) if item.scenario else None


def rendered(item, scenario, words=WORDS, data=None):
    template = f"participation/forms/{item.template}.html"
    return render_to_string(template, {"form": item.form(scenario, words, data)})


def test_it_survives_being_frozen(example):
    item, scenario = example
    assert ITEM_TYPES[item.type].model_validate_json(item.model_dump_json()) == item
    assert item.problems(scenario, "testing") == []


def test_a_simulated_answer_is_accepted_and_scored_the_same_in_any_order(example):
    item, scenario = example
    measures = {measure.name: measure for measure in item.measures("testing")}
    for seed in range(30):
        answer, grades, scores = outcome = respond(
            item, item.simulate(scenario, SimulatedRespondent(Behaviour(), Random(seed))), scenario
        )
        own = item.arranged(draw_order(item, Random(seed)) or ())
        posted = own.simulate(scenario, SimulatedRespondent(Behaviour(), Random(seed)))
        assert respond(own, posted, scenario) == outcome
        assert json.loads(json.dumps(answer)) == answer
        assert grades.keys() <= answer.keys() == {question.key for question in item.questions()}
        for scoring in item.scoring(scenario):
            is_right = tuple(answer[key] for key in scoring.questions) in scoring.right
            assert is_right == grades[scoring.questions[-1]] == scores[scoring.measure]
        assert scores.keys() == measures.keys()
        limited = (m for m in measures.values() if m.maximum is not None)
        assert all(m.minimum <= scores[m.name] <= m.maximum for m in limited)


@pytest.mark.parametrize("value", ["", "0", "99", "x"])
def test_every_question_needs_an_answer_that_it_offers(example, value):
    item, scenario = example
    fields = item.form(scenario, WORDS).fields
    closed = {name for name, field in fields.items() if field.template != "writing" or not value}
    assert form_of(item, scenario, dict.fromkeys(fields, value)).errors.keys() == closed


def test_its_form_names_every_question_and_does_not_depend_on_the_key(example):
    item, scenario = example
    html = rendered(item, scenario)
    assert html.count("<legend>") + html.count('class="asks"') == len(item.fields(scenario, WORDS))
    assert "secret" not in html
    if scenario:
        scenario.answer_key = {"step": 1, "actions": ["secret_stop"]}
    assert rendered(item.model_copy(update={"correct": "Plum"}), scenario) == html


@pytest.mark.parametrize("value", ["", "99"])
def test_its_messages_are_the_studys_words(example, value):
    item, scenario = example
    words = Words(dict.fromkeys(DEFAULT_WORDS, "…"))
    data = QueryDict(urlencode(dict.fromkeys(item.fields(scenario, words), value)))
    errors = item.form(scenario, words, data).errors.values()
    assert {message for messages in errors for message in messages} <= {"…"}


def test_a_rating_grid_is_a_fieldset_of_real_radio_buttons_for_each_statement():
    fieldsets = rendered(make("likert"), None).split("<fieldset")[1:]
    assert [one.count('<input type="radio"') for one in fieldsets] == [6, 6]


def test_a_reversed_rating_is_kept_as_given_and_scored_the_other_way():
    item = make("likert").arranged([1, 0])
    assert respond(item, {"rating-1": 5, "rating-2": 4})[::2] == (
        {"secret_dull": 5, "secret_fun": 4},
        {"secret_dull": 1, "secret_fun": 4},
    )
    assert item.measures("likert")[1].value_labels[0] == "Strongly agree"


def test_preferring_not_to_say_is_no_rating():
    answer, _, scores = respond(make("likert"), {"rating-1": 6, "rating-2": 6})
    assert (set(answer.values()), scores) == ({None}, {})


SURE = {"confidence": 3, "reason": "So."}


def test_a_key_with_several_fixes_accepts_lists_counts_and_simulates_each():
    item, scenario = make("step_action"), scenario_with(2)
    scenario.answer_key["others"] = [{"step": 1, "action": "secret_stop"}]
    expected = {(1, 2): (1, 1), (2, 3): (1, 1), (1, 3): (1, 0), (3, 2): (0, 0)}
    for (step, action), marks in expected.items():
        grades = respond(item, {"step": step, "action": action} | SURE, scenario)[1]
        assert (grades["step"], grades["action"]) == marks
    solution = ["Decision 1: Stop", "Decision 2: Left", "Decision 2: Right"]
    assert item.solution(scenario, WORDS) == solution
    assert [(len(one.right), one.allowed) for one in item.scoring(scenario)] == [(2, 3), (3, 9)]
    expert = Behaviour(effect=9, favoured="")
    posted = (item.simulate(scenario, SimulatedRespondent(expert, Random(n))) for n in range(30))
    assert {(one["step"], one["action"]) for one in posted} == {(1, 2), (2, 3), (2, 4)}


@pytest.mark.parametrize(
    ("places", "points", "is_right"), [([4, 3], 2, True), ([4], 1, False), ([4, 1], 0, False)]
)
def test_a_multiple_choice_gives_points_for_the_options_whatever_their_places(
    places, points, is_right
):
    item = make("multiple_choice").arranged([3, 2, 1, 0])
    answer, grades, scores = respond(item, SURE | {"choices": places})
    assert (answer["option_1"], scores["choice_points"]) == (1, points)
    assert all(grades.values()) == is_right


def test_a_multiple_choice_keeps_to_its_cap_and_counts_an_option_once():
    item = make("multiple_choice")
    assert form_of(item, None, SURE | {"choices": [1, 2, 3]}).errors == {
        "choices": ["Choose 1 to 2 of these."]
    }
    assert respond(item, SURE | {"choices": [1, 1, 1]})[2]["choice_points"] == 1


@pytest.mark.parametrize(
    ("correct", "place", "side", "score"),
    [
        ("second", 1, "second", 1),
        ("second", 2, "first", 0),
        ("second", 3, "neither", 0),
        ("either", 2, "first", 1),
        ("either", 3, "neither", 0.5),
    ],
)
def test_with_the_sides_swapped_the_answer_still_names_the_stimulus(correct, place, side, score):
    item = make("side_by_side", correct=correct).arranged([1, 0])
    answer, _, scores = respond(item, SURE | {"side": place})
    assert (answer["side"], scores["comparison_score"]) == (side, score)
    assert item.on_page(["one", "two"]) == [("Agent A", "two"), ("Agent B", "one")]
    assert item.solution(None, WORDS) == ["Agent A"] * (correct == "second")


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        (" 25 ", 25),
        ("2,5", 2.5),
        ("0,125", 0.125),
        (".5", 0.5),
        ("\N{MINUS SIGN}3", -3),
        ("\N{ARABIC-INDIC DIGIT FOUR}\N{ARABIC-INDIC DIGIT TWO}", 42),
        ("\N{FULLWIDTH DIGIT SEVEN}", 7),
        *((typed, None) for typed in ("1,000", "1 000", "1e3", "nan", "inf", "1_0", "9" * 400)),
    ],
)
def test_a_number_is_read_as_people_type_it_or_refused(typed, number):
    item = make("number", minimum=None, maximum=None, whole=False)
    form = form_of(item, None, {"number": typed})
    assert (form.cleaned_data["number"] if form.is_valid() else None) == number


@given(st.text(max_size=20))
def test_whatever_is_typed_gives_a_number_in_range_or_a_message(typed):
    form = form_of(make("number"), None, {"number": typed})
    assert not form.is_valid() or form.cleaned_data["number"] in range(18, 91)


def test_free_text_is_kept_whole_or_refused_and_never_cut():
    item = make("free_text", most_characters=20)
    assert respond(item, {"text": " a\r\nb\0" + "c" * 17})[0] == {"text": "a\nb" + "c" * 17}
    assert form_of(item, None, {"text": "c" * 21}).errors == {
        "text": ["Write at most 20 characters."]
    }
    assert respond(make("free_text", required=False), {"text": " "})[0] == {"text": None}


@pytest.mark.parametrize(
    ("item_type", "step", "fits"),
    [
        ("predict_action", None, True),
        ("predict_action", 2, False),
        ("step_action", None, False),
        ("step_action", 2, True),
    ],
)
def test_a_key_serves_only_the_question_that_it_answers(item_type, step, fits):
    assert (make(item_type).problems(scenario_with(step), "testing") == []) == fits


@pytest.mark.parametrize("item_type", ITEM_TYPES.values())
def test_admin_has_an_explained_field_for_each_setting(item_type):
    explained = {name for name, field in settings_fields(item_type).items() if field.help_text}
    assert explained == item_type.model_fields.keys() - BaseItem.model_fields.keys()
