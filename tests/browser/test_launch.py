"""A researcher goes from a draft to a pilot, the main run and payment, on the fake Prolific."""

import os
import subprocess
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from studyplatform.recruiting.models import Bonus
from studyplatform.stimuli.importing import import_stimulus_set
from studyplatform.studies.definition import StudyDefinition
from studyplatform.studies.drafts import save_draft
from tests.browser.person import PATIENCE_MS, Person
from tests.fake_prolific import TOKEN
from tests.programs import free_port, running, wait_until
from tests.sites import COMMAND, site_env
from tests.studyplatform import sample
from tests.studyplatform.market import (
    AGREE,
    ALL_RIGHT,
    DECLINE,
    HALF_RIGHT,
    person,
    shorten,
    worker_round,
)
from tests.studyplatform.server import running_site
from tests.studyplatform.visitor import Visitor

pytestmark = pytest.mark.django_db(transaction=True)


class Scene:
    def __init__(self, browser, url, fake):
        self.url, self.fake, self.browser = url, fake, browser
        self.researcher = Person(browser.new_context(**Person.DEVICE).new_page())
        self.page = self.researcher.page

    def tab(self, name):
        self.page.get_by_role("navigation", name="This study").get_by_role(
            "link", name=name
        ).click()
        self.page.wait_for_load_state()

    def go(self, *buttons):
        for name in buttons:
            self.researcher.go(name)

    def sees(self, *texts):
        for text in texts:
            expect(self.page.locator("body")).to_contain_text(text)

    def look(self, name):
        if folder := os.environ.get("STUDYPLATFORM_LAUNCH_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

    def draft(self, run, **fields):
        self.page.get_by_label("Run").select_option(label=run)
        for label, value in fields.items():
            self.page.get_by_label(f"{label}:", exact=True).fill(value)
        self.go("Check the study and show the cost")

    def accept(self, number):
        return self.fake.accept(list(self.fake.studies)[-1], person(number))

    def in_browser(self, submission, *choices):
        """They answer, and press the link to Prolific, which never leaves the browser."""

        def leave(route):
            self.fake.hand_in(submission, dict(parse_qsl(urlsplit(route.request.url).query))["cc"])
            route.fulfill(body="Handed in.")

        context = self.browser.new_context(**Person.DEVICE)
        context.route(lambda url: not url.startswith(self.url), leave)
        one = Person(context.new_page())
        one.page.goto(submission["link"])
        if one.button("Start").count():
            one.go("Start")
        for choice in choices:
            one.pick_text(choice)
            one.go()
        one.page.get_by_role("link", name="Prolific").click()
        expect(one.page.locator("body")).to_have_text("Handed in.")
        context.close()

    def without_browser(self, number, answers, hands_in=True):
        submission = self.accept(number)
        visitor = Visitor(submission["link"].removeprefix(self.url)).start().answer(answers)
        if visitor.code and hands_in:
            self.fake.hand_in(submission, visitor.code)
        return submission


@pytest.fixture
def scene(chromium, prolific, data_folder, settings, admin_user, client, tmp_path, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright's event loop is running.
    settings.DATA_DIR, settings.WHITENOISE_AUTOREFRESH = data_folder, True
    settings.SECRET_KEY = (data_folder / "secret-key").read_text(encoding="utf-8")
    stimuli = import_stimulus_set(sample.write_stimulus_set(tmp_path / "stimuli"))
    study = save_draft(StudyDefinition.model_validate(shorten(sample.document(), quota=2)), stimuli)
    client.force_login(admin_user)
    address = f"http://127.0.0.1:{(port := free_port())}"
    site = running_site(data_folder, "--no-worker", "--port", str(port), STUDYPLATFORM_URL=address)
    expect.set_options(timeout=PATIENCE_MS)
    with site as url, sync_playwright() as playwright:
        only_here = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        flags = ["--disable-gpu", "--no-proxy-server", only_here]
        scene = Scene(
            playwright.chromium.launch(executable_path=chromium, args=flags), url, prolific
        )
        session = {"name": "sessionid", "value": client.cookies["sessionid"].value, "url": url}
        scene.page.context.add_cookies([session])
        scene.page.goto(f"{url}/admin/studies/study/{study.pk}/launch/")
        yield scene


def test_from_draft_to_payment_the_balance_and_the_ledger_agree(scene, prolific, data_folder):
    page, began_with = scene.page, prolific.balance
    scene.look("1-token")
    page.get_by_label("Token").fill(TOKEN)
    scene.go("Keep the token")
    scene.draft("A pilot", Places="2", Minutes="5", Reward="1.50")
    scene.sees(
        "leads to this site, and serves its media", "media files are whole", "£4.00 with fees"
    )
    assert TOKEN not in page.content()
    scene.look("2-checks")
    scene.go("Make the draft")
    scene.look("3-draft")
    scene.go("Publish on Prolific…")
    scene.look("4-confirm")
    assert prolific.balance == began_with
    scene.go("Publish the pilot for £4.00")

    scene.in_browser(scene.accept(1), "Yes", "Right", "Right")
    prolific.end(scene.without_browser(2, [AGREE]), "TIMED-OUT")
    scene.tab("Pay")
    scene.go("Ask Prolific now", "Approve 1 on Prolific…", "Approve 1 submission for £2.00")
    expect(page.locator("#spent")).to_have_text("£2.00")
    scene.tab("Launch")
    scene.go("Close the study")
    scene.draft("The main run", Minutes="5", Reward="2.25")
    scene.go("Make the draft", "Publish on Prolific…", "Publish the main run for £12.00")

    again = scene.accept(1)  # The pilot's finisher gets a code that asks for a return.
    scene.in_browser(again)
    assert again["return_requested"]
    prolific.end(again, "RETURNED")
    prolific.end(scene.without_browser(3, [AGREE]), "RETURNED")
    scene.in_browser(scene.accept(3), "Right", "Wrong")
    scene.in_browser(scene.accept(2), "Right", "Right")  # The pilot's drop-out.
    prolific.end(scene.without_browser(4, [DECLINE]), "RETURNED")
    prolific.end(scene.without_browser(5, [AGREE]), "TIMED-OUT")
    scene.without_browser(6, HALF_RIGHT)
    prolific.end(scene.without_browser(7, ALL_RIGHT, hands_in=False), "TIMED-OUT")
    scene.go("Pause")
    scene.sees("is paused")
    scene.look("5-running")
    scene.go("Close the study")
    assert [one["status"] for one in prolific.studies.values()] == ["COMPLETED"] * 2

    scene.tab("Pay")
    scene.go("Ask Prolific now")
    scene.sees("Approve: 3 · Review: 1 · Ask to return: 0 · Nothing owed: 4")
    page.get_by_label("Amount for each unit").fill("1.25")
    page.get_by_label("At most").fill("1")
    scene.go("Work out the bonuses")
    scene.look("6-ledger")
    scene.go("Approve 3 on Prolific…", "Approve 3 submissions for £9.00")
    scene.go("Pay 3 on Prolific…", "Pay 3 bonuses for £3.02")

    prolific.is_prompt = False  # The worker is killed after Prolific has taken its order.
    prolific.fail("/pay/", lambda: worker.kill(), after=True)
    with running(
        [*COMMAND, "worker"], env=site_env(data_folder), stdin=subprocess.DEVNULL
    ) as worker:
        wait_until(lambda: worker.poll() is not None, "the kill")
    worker_round()
    page.reload()
    scene.sees("Sent, with no answer from Prolific: 3")
    scene.look("7-in-doubt")
    assert page.locator("[name=pay_bonuses]").count() == 0
    prolific.settle(), worker_round()
    page.reload()

    assert Bonus.objects.filter(state="paid").count() == 3
    theirs = [one["bonus_payments"] for one in prolific.submissions.values()]
    assert (list(filter(None, theirs)), prolific.count("/pay/")) == ([[63], [100], [63]], 1)
    expect(page.locator("#spent")).to_have_text("£12.02")
    assert began_with - prolific.balance == 200 + 1202
    assert scene.researcher.errors == []
    assert scene.researcher.accessibility_faults() == []
