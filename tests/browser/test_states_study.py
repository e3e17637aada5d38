"""The second example study, from the link to the report."""

import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import expect

from tests.browser.person import KeyboardPerson, Person

STUDY = "safe-rl-highway"
CONDITIONS = {
    "action": "no_explanation",
    "saliency": "saliency",
    "safe_rl": "safe_rl",
    "scene": "scene",
}
RIGHT_ANSWERS = ("Yes, I agree", "After the last picture", "What the AI chose")
FINISHERS = {"no_explanation": (3, 2), "safe_rl": (8, 5)}  # Right answers, and their rating.
RATINGS = ("understand", "attends", "foresee", "explain")


@dataclass
class Journey:
    person: Person
    right: int = 0
    rating: int = 0
    shown: list = field(default_factory=list)
    faults: dict = field(default_factory=dict)
    slider_opacity: list = field(default_factory=list)

    def go_on(self, clips, inspected, until_clips=None):
        person, page = self.person, self.person.page
        while page.locator("form.answer").count() and len(self.shown) != until_clips:
            self._answer(clips)
            if (kind := (page.inner_text("h1"), bool(self.slider_opacity))) not in inspected:
                inspected.add(kind)
                self.faults[kind] = person.accessibility_faults(), person.sideways_scroll_px()
            person.go()

    def _answer(self, clips):
        person = self.person
        questions = person.page.locator("legend").all_inner_texts()
        if person.video.count():
            self._watch(clips, is_test=bool(questions))
        elif len(questions) == 1:
            quoted = re.search("attention, choose “(.*)”", questions[0])
            person.pick_text(*[quoted[1]] if quoted else RIGHT_ANSWERS)
        else:
            for question in range(len(questions)):
                person.pick(question, self.rating - 1)

    def _watch(self, clips, is_test):
        person, page = self.person, self.person.page
        clip = page.request.get(person.video.evaluate("video => video.src"))
        scenario, role = clips[hashlib.sha256(clip.body()).hexdigest()]
        if role not in dict(self.shown).values():
            person.watch()
        person.read_description()
        if page.locator(".slider").count() and not self.slider_opacity:
            page.locator("[data-alternative=slider] summary").press("Enter")
            for key in ("Home", "End"):
                page.get_by_role("slider").press(key)
                self.slider_opacity.append(
                    page.locator("[data-after]").evaluate("i => i.style.opacity")
                )
            page.wait_for_function("document.querySelector('[data-after]').naturalWidth > 0")
        if is_test:
            is_right = sum(seen == "plain" for _, seen in self.shown) < self.right
            counts = [action["key"] in scenario["key"]["actions"] for action in scenario["actions"]]
            person.pick(0, counts.index(is_right))
            person.pick(1, 2)
        self.shown.append((scenario["id"], role))


@pytest.fixture(scope="module")
def study():
    return STUDY


@pytest.fixture(scope="module")
def journeys(arrive, clips):
    """By condition. All reach their first explanation, and `FINISHERS` go on to the end."""
    taken, inspected = {}, set()
    for kind in (KeyboardPerson, Person, Person, Person):
        journey = Journey(arrive(kind, viewport=KeyboardPerson.DEVICE["viewport"]).go("Start"))
        journey.go_on(clips, inspected, until_clips=1)
        taken[CONDITIONS[journey.shown[0][1]]] = journey
    for condition, (right, rating) in FINISHERS.items():
        taken[condition].right, taken[condition].rating = right, rating
        taken[condition].go_on(clips, inspected)
    return taken


def test_the_scenes_are_balanced_and_a_test_has_nothing_that_gives_it_away(clips):
    scenarios = {scenario["id"]: scenario for scenario, _ in clips.values()}
    tests = [scenario for name, scenario in scenarios.items() if name.startswith("testing")]
    answers = Counter(action for scenario in tests for action in scenario["key"]["actions"])
    assert len(tests) == 10
    assert max(answers.values()) <= 4
    assert all(scenario["media"].keys() == {"plain"} for scenario in tests)
    assert len({scenario["provenance"]["episode_seed"] for scenario in scenarios.values()}) == 20


def test_each_condition_gets_its_own_role_on_pages_that_work_on_a_phone(journeys):
    for role, condition in CONDITIONS.items():
        journey = journeys[condition]
        assert journey.shown[0][1] == role
        assert journey.slider_opacity == (["0", "1"] if role in ("safe_rl", "scene") else [])
        assert journey.person.errors == []
        assert journey.faults == dict.fromkeys(journey.faults, ([], 0))


def test_those_who_finish_have_seen_the_same_scenes_and_get_the_code(journeys):
    scenes = {f"{group}-{n:02}" for group in ("training", "testing") for n in range(1, 11)}
    for journey in map(journeys.get, FINISHERS):
        assert [role for _, role in journey.shown] == [journey.shown[0][1]] * 10 + ["plain"] * 10
        assert dict(journey.shown).keys() == scenes
        expect(journey.person.page.locator("#completion-code")).to_have_text(re.compile(r"^\w{8}$"))


def test_their_predictions_and_ratings_are_in_the_report(journeys, log_in):
    page = log_in().page
    page.locator(".model-study th a").click()
    page.get_by_role("link", name="What will the self-driving car do?").click()
    page.get_by_role("link", name="Results", exact=True).click()
    page.get_by_role("button", name="Make a report").click()
    link = page.get_by_role("link", name="results.json")
    link.wait_for(timeout=120_000)
    with page.expect_download() as download:
        link.click()
    results = json.loads(download.value.path().read_bytes())
    means = {(d["group"], d["measure"]): d["mean"] for d in results["descriptives"]}
    for condition, (right, rating) in FINISHERS.items():
        assert means[condition, "prediction_accuracy"] == right / 10
        assert [means[condition, name] for name in RATINGS] == [rating] * 4
    page.get_by_role("link", name="Open the report").click()
    expect(page.locator("h1")).to_have_text("What will the self-driving car do?")
