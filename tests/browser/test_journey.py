"""One participant of each condition from link to code, and their answers into the report."""

import csv
import hashlib
import io
import json
import re
import zipfile
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import expect

from tests.browser.person import OPENING_ANSWERS, KeyboardPerson, Person

RATINGS = [
    "useful", "satisfying", "detailed", "complete", "actionable", "reliable", "trustworthy",
    "confidence",
]  # fmt: skip


@dataclass
class Journey:
    """What one person means to answer, and what they met on the way."""

    identified: int
    corrected: int
    ratings: list
    watches: bool = False
    """Whether they watch the first clip of each part to its end. Of all others they read."""
    person: Person = None
    reference: str = ""
    roles: list = field(default_factory=list)
    answers: dict = field(default_factory=dict)
    faults: dict = field(default_factory=dict)
    overflow_px: int = 0

    def take(self, person, clips):
        self.person, page = person, person.page
        self._inspect()
        person.go("Start")
        for position in range(1, 31):
            person.expect_page(position)
            self._inspect()
            self._answer(position, clips)
            person.go()
        self._inspect()
        self.reference = re.search(r"reference (\w+)", page.inner_text("main"))[1]
        return self

    def _inspect(self):
        heading = self.person.page.inner_text("h1")
        if heading not in self.faults:
            self.faults[heading] = self.person.accessibility_faults()
        self.overflow_px = max(self.overflow_px, self.person.sideways_scroll_px())

    def _answer(self, position, clips):
        person = self.person
        questions = person.page.locator("legend").all_inner_texts()
        if person.video.count():
            person.watch()
            clip = person.page.request.get(person.video.evaluate("video => video.currentSrc"))
            scenario, role = clips[hashlib.sha256(clip.body()).hexdigest()]
            is_watched = self.watches and role not in self.roles
            (person.watch_to_the_end if is_watched else person.read_description)()
            self.roles.append(role)
            if questions:
                self._correct(scenario)
        elif position in OPENING_ANSWERS:
            person.pick_text(*OPENING_ANSWERS[position])
        elif len(questions) == 1:
            person.pick_text(re.search("“(.*)”", questions[0])[1])
        elif questions:
            for question, rating in enumerate(self.ratings):
                person.pick(question, rating - 1)

    def _correct(self, scenario):
        done, key = len(self.answers), scenario["key"]
        step = key["step"] if done < self.identified else key["step"] % 5 + 1
        actions = [action["key"] for action in scenario["actions"]]
        wrong = [a for a in actions if a not in key["actions"]]
        offered = key["actions"] if done < self.corrected else wrong
        action = [a for a in offered if a != scenario["steps"][step - 1]["action"]][-1]
        confidence = done % 5 + 1
        for question, option in enumerate([step - 1, actions.index(action), confidence - 1]):
            self.person.pick(question, option)
        self.answers[scenario["id"]] = {
            "step": str(step),
            "action": action,
            "confidence": str(confidence),
        }


@pytest.fixture(scope="module")
def journeys(arrive, clips):
    """By the role of the clips that they were trained on, which is named after its condition."""
    taken = [
        Journey(8, 6, [5, 4, 3, 2, 1, 5, 4, 3], watches=True).take(arrive(), clips),
        Journey(4, 1, [1, 2, 3, 4, 5, 2, 2, 1]).take(arrive(KeyboardPerson), clips),
    ]
    return {journey.roles[0]: journey for journey in taken}


@pytest.fixture(scope="module")
def results_page(journeys, log_in):
    page = log_in().page
    page.locator(".model-study th a").click()
    page.get_by_role("link", name="Why did the self-driving car crash?").click()
    page.get_by_role("link", name="Results", exact=True).click()
    return page


@pytest.fixture(scope="module")
def export(results_page):
    with results_page.expect_download() as download:
        results_page.get_by_role("button", name="Download the export").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        tables = (name for name in archive.namelist() if name.endswith(".csv"))
        texts = {name: archive.read(name).decode("utf-8-sig") for name in tables}

    def rows(table, journey):
        found = csv.DictReader(io.StringIO(texts[f"{table}.csv"], newline=""))
        return [row for row in found if row["participant"] == journey.reference]

    return rows


def test_one_of_each_condition_watches_twenty_clips_and_gets_the_code(journeys):
    assert journeys.keys() == {"counterfactual", "non_actionable"}
    for role, journey in journeys.items():
        assert journey.roles == [role] * 10 + ["plain"] * 10
        expect(journey.person.page.locator("h1")).to_have_text("Thank you, you have finished")
        expect(journey.person.page.locator("#completion-code")).to_have_text(re.compile(r"^\w{8}$"))


def test_no_page_has_an_error_or_asks_another_site(journeys, site):
    for journey in journeys.values():
        assert journey.person.errors == []
        urls = journey.person.requests
        assert [url for url in urls if not url.startswith((f"{site.url}/", "data:"))] == []


def test_every_kind_of_page_is_accessible_and_fits_the_screen(journeys):
    for journey in journeys.values():
        assert len(journey.faults) == 11
        assert journey.faults == {heading: [] for heading in journey.faults}
        assert journey.overflow_px == 0


def test_their_answers_are_in_the_export(journeys, export):
    for condition, journey in journeys.items():
        (row,) = export("participants", journey)
        assert (row["condition"], row["status"], row["simulated"]) == (condition, "completed", "0")
        assert float(row["clips_watched"]) >= 0.1 * journey.watches
        assert [int(row[name]) for name in RATINGS] == journey.ratings
        assert float(row["identification_accuracy"]) == journey.identified / 10
        assert float(row["correction_accuracy"]) == journey.corrected / 10

        answers = {}
        for response in export("responses", journey):
            if response["item_type"] == "step_action":
                given = answers.setdefault(response["scenario"], {})
                given[response["question"]] = response["value"]
        assert list(answers.items()) == list(journey.answers.items())


def test_every_page_and_every_playback_was_logged_once(journeys, export):
    for journey in journeys.values():
        events = export("events", journey)
        for kind in ("shown", "answered"):
            assert [int(e["position"]) for e in events if e["kind"] == kind] == list(range(1, 31))
        assert sum(event["kind"] == "play" for event in events) == 20


def test_their_answers_are_in_the_report_that_the_worker_makes(journeys, results_page):
    results_page.get_by_role("button", name="Make a report").click()
    link = results_page.get_by_role("link", name="results.json")
    link.wait_for(timeout=120_000)
    with results_page.expect_download() as download:
        link.click()
    results = json.loads(download.value.path().read_bytes())
    means = {(d["group"], d["measure"]): d["mean"] for d in results["descriptives"]}
    for condition, journey in journeys.items():
        assert [means[condition, name] for name in RATINGS] == journey.ratings
        assert means[condition, "identification_accuracy"] == journey.identified / 10
        assert means[condition, "correction_accuracy"] == journey.corrected / 10

    reader = Person(results_page)
    results_page.get_by_role("link", name="Open the report").click()
    expect(results_page.locator("h1")).to_have_text("Why did the self-driving car crash?")
    expect(results_page.locator("table.tests")).to_have_count(2)
    expect(results_page.locator(".simulated")).to_have_count(0)
    assert [error for error in reader.errors if "404" not in error] == []  # It has no icon.
