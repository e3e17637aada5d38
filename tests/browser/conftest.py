import hashlib
import json
import os
import re
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.chromium import HOW_TO_GET_IT, find_chromium
from tests.browser.person import PATIENCE_MS, Person
from tests.studyplatform.server import running_site

NO_BROWSER = "no Chromium or Chrome was found"


def pytest_terminal_summary(terminalreporter):
    skipped = [
        r for r in terminalreporter.stats.get("skipped", []) if NO_BROWSER in str(r.longrepr)
    ]
    if skipped:
        title = f"{len(skipped)} BROWSER TESTS WERE SKIPPED: {NO_BROWSER}"
        terminalreporter.write_sep("!", title, red=True, bold=True)
        terminalreporter.write_line(
            "Nothing checked that the clips play, that a participant can finish in a browser,\n"
            f"or that the pages work on a phone and by keyboard.\n{HOW_TO_GET_IT}"
        )


@pytest.fixture(scope="session", autouse=True)
def chromium():
    """Automatic, so that it comes before the demo is generated."""
    path = find_chromium()
    if path is None and os.environ.get("CI"):
        pytest.fail(f"CI is set, and {NO_BROWSER}.\n{HOW_TO_GET_IT}", pytrace=False)
    return path or pytest.skip(NO_BROWSER)


@pytest.fixture(scope="module")
def browser(chromium):
    """Not for the session: while Playwright's event loop runs, Django refuses to query."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def study():
    """The example that a module's tests take part in."""
    return "acter-highway"


@pytest.fixture(scope="module")
def site(example_data, study, tmp_path_factory):
    demo_data = example_data(study)
    data = shutil.copytree(demo_data, tmp_path_factory.mktemp("site") / "data")
    printed = (demo_data.parent / "printed.txt").read_text(encoding="utf-8")
    with running_site(data) as url:
        password = re.search(r"Password: +(\S+)", printed)[1]
        yield SimpleNamespace(url=url, data=data, password=password)


@pytest.fixture(scope="module")
def clips(example_data, study):
    """By the hash of a clip: its scenario and its role, as they were generated."""
    (path,) = example_data(study).glob("explanations/**/manifest.json")
    return {
        hashlib.sha256((path.parent / media["video"]).read_bytes()).hexdigest(): (scenario, role)
        for scenario in json.loads(path.read_bytes())["scenarios"]
        for role, media in scenario["media"].items()
    }


@pytest.fixture(scope="module")
def arrive(browser, site, study):
    """Someone new opens the study's link, in a browser of their own."""

    def arrive(kind=Person, **options):
        person = kind(browser.new_context(**kind.DEVICE | options).new_page())
        person.page.goto(f"{site.url}/s/{study}/")
        return person

    return arrive


@pytest.fixture(scope="module")
def log_in(browser, site):
    def log_in():
        researcher = Person(browser.new_context(**Person.DEVICE).new_page())
        researcher.page.goto(f"{site.url}/admin/")
        researcher.page.get_by_label("Username").fill("researcher")
        researcher.page.get_by_label("Password").fill(site.password)
        researcher.page.get_by_role("button", name="Log in").click()
        return researcher

    return log_in
