"""The blind solvers' audit of a test, wherever a researcher meets it."""

import json

import pytest

from analysis import analyze
from studyplatform.participation.simulation.respondent import Behaviour
from studyplatform.participation.simulation.runs import simulate_participant
from studyplatform.results.exporting import Contents, export_study
from studyplatform.stimuli import auditing
from studyplatform.studies.attaching import attach_groups
from studyplatform.studies.auditing import audit_study
from studyplatform.studies.models import Study
from studyplatform.studies.publishing import checked_draft, open_study, publish
from studyplatform.studies.warnings import publishing_warnings
from tests.studyplatform.researchers import Program, logged_in
from tests.studyplatform.test_attaching import make_set

TESTS = ["testing-01", "testing-02", "testing-03", "testing-04"]
ONE_KEY = (
    "The test can be passed without understanding. In finding the step at fault, one and the same "
    "answer is right in 3 of 3."
)
RIVAL = "<i>a rival</i>"


@pytest.fixture
def ann(db):
    return logged_in("ann")


@pytest.fixture
def blank(ann):
    study = Study.objects.create(slug="blank", title="Ann's study", owner=ann.user)
    study.conditions.create(key="all")
    return study


def predictions(owner, guessed):
    """Four tests with the keys go, stop, turn and go, of which a rival gets so many right."""
    answers = ["go", "stop", "turn", "go"]
    stimuli = make_set(TESTS, owner, keys=[{"actions": [answer]} for answer in answers])
    for number, scenario in enumerate(stimuli.scenarios.all()):
        guess = {"step": None, "action": answers[number] if number < guessed else "stop"}
        scenario.provenance = {"guesses": {RIVAL: guess, "damaged": 1}}
        scenario.save()
    return stimuli


def test_three_items_with_one_key_are_warned_of_at_each_step_but_publish(ann, blank):
    stimuli = make_set(TESTS[:3], ann.user)
    assert ONE_KEY in ann.get(stimuli.get_absolute_url()).text
    attach = f"/admin/attach/{stimuli.pk}/", {"attach": "groups", "study": blank.pk}
    for request in (attach, (blank.get_absolute_url(), {"_then": "publish"})):
        page = ann.post(*request, follow=True)
        assert (ONE_KEY, "warning") in [(str(m), m.level_tag) for m in page.context["messages"]]
        assert page.text.count(ONE_KEY) == 1
    assert ONE_KEY in ann.get(blank.get_absolute_url()).text

    program = Program(ann.user)
    published = program.ask("POST", "studies/blank/publish/")
    assert (published["number"], published["warnings"][0]) == (1, ONE_KEY)
    assert program.ask("GET", "studies/blank/")["warnings"] == published["warnings"]


@pytest.mark.parametrize(("guessed", "warnings"), [(2, 0), (3, 1)])
def test_a_recorded_guess_is_scored_up_to_the_report(ann, blank, tmp_path, guessed, warnings):
    stimuli = predictions(ann.user, guessed)
    attach_groups(blank, stimuli)
    assert len(publishing_warnings(publish(blank).layout)) == warnings
    open_study(blank)
    simulate_participant(blank, Behaviour(), 0)
    export_study(blank, tmp_path, Contents(include_simulated=True))
    [audit] = json.loads((tmp_path / "export.json").read_bytes())["audits"]
    assert [(m["constant"], m["solvers"]) for m in audit["marks"]] == [(2, {RIVAL: guessed})]

    results = analyze(tmp_path)
    results.write(tmp_path / "report")
    assert sum("without understanding" in notice for notice in results.notices) == warnings
    pages = [ann.get(one.get_absolute_url()).text for one in (stimuli, blank)]
    for page in (*pages, (tmp_path / "report/report.html").read_text("utf-8")):
        assert f"{guessed} of 4{', too many' * warnings}</td>" in page
        assert "&lt;i&gt;a rival" in page
        assert RIVAL not in page


def test_a_pre_test_and_the_tests_of_different_conditions_are_audited_apart(ann, blank):
    blank.conditions.create(key="more")
    blank.stimulus_set = make_set(["shown", *TESTS], ann.user)
    blank.save()
    phases = {
        "before": ({"kind": "testing", "pre_test": True}, TESTS[:1]),
        "lessons": ({"kind": "training", "conditions": ["more"]}, ["shown"]),
        "after": ({"kind": "testing"}, TESTS[1:]),
    }
    for position, (key, (settings, names)) in enumerate(phases.items()):
        phase = blank.phases.create(key=key, position=position, **settings)
        for place, name in enumerate(names):
            kind = "text" if key == "lessons" else "step_action"
            phase.items.create(key=f"{key}_{place}", type=kind, scenario=name, position=place)
    found = [(a.title, a.marks[0].items, len(a.twins)) for a in audit_study(checked_draft(blank))]
    assert found == [("The pre-test", 1, 0), ("The test of all", 3, 0), ("The test of more", 3, 3)]


def test_a_test_that_is_too_large_to_audit_says_so(ann, monkeypatch):
    monkeypatch.setattr(auditing, "MAX_ANSWERS", 10)
    page = ann.get(make_set(TESTS, ann.user).get_absolute_url())
    assert "The test is too large to be checked with blind solvers." in page.text


@pytest.mark.parametrize("must_watch", [True, False])
def test_an_exclusion_that_would_hit_only_readers_is_warned_of(document, draft, must_watch):
    for phase in document["phases"]:
        phase["must_watch"] = must_watch and phase["kind"] in ("training", "testing")
    document["analysis"]["exclusions"] = [{"measure": "clips_watched", "below": 0.5}]
    warnings = publishing_warnings(checked_draft(draft()))
    assert any("screen reader" in warning for warning in warnings) == must_watch
