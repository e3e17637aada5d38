"""A participant's tests. Each runs in Chromium, and if marked `every_browser` in the others too."""

import secrets
from contextlib import ExitStack

import pytest
from django.core.wsgi import get_wsgi_application

from tests.browser.participant import engines
from tests.browser.participant.network import Network
from tests.browser.participant.taker import Taker, is_thorough
from tests.programs import PATIENCE_S
from tests.studyplatform.conftest import (  # noqa: F401
    _test_settings,
    document,
    draft,
    launch,
    stimulus_folder,
    stimulus_set,
)

DESKTOP, PHONE = (1100, 900), (360, 740)
NO_AUTOPLAY = "window.matchMedia = () => ({ matches: true });"  # As if motion were to be reduced.


def pytest_generate_tests(metafunc):
    is_everywhere = is_thorough() or metafunc.definition.get_closest_marker("every_browser")
    metafunc.parametrize("engine", ["chromium", "firefox", "webkit"][: 3 if is_everywhere else 1])


@pytest.fixture(scope="module", autouse=True)
def _queries_beside_playwright(django_db_setup):
    """Its event loop makes Django think that it is called from asynchronous code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        patch.setenv("SE_OFFLINE", "true")  # Selenium is to download nothing, and report nothing.
        patch.setenv("SE_AVOID_STATS", "true")
        yield


@pytest.fixture(scope="module")
def drivers():
    """Gives Firefox or WebKit by name, and starts it if this is the first call."""
    started = {}
    with ExitStack() as stack:

        def driver(name):
            if name not in started:
                started[name] = stack.enter_context(getattr(engines, name)())
                started[name].command_executor.client_config.timeout = PATIENCE_S
            return started[name]

        yield driver


@pytest.fixture
def network(transactional_db):
    """Its port is new, so the browser's cache and storage start empty."""
    with Network(get_wsgi_application()).serving() as network:
        yield network
    assert network.errors == []


@pytest.fixture
def visit(engine, browser, drivers, network):
    """Open a path of the site, or an address, in a new tab of this test's browser."""
    with ExitStack() as stack:
        context = stack.enter_context(browser.new_context()) if engine == "chromium" else None

        def visit(where, kind=Taker, *, phone=False, autoplay=True, has_scripts=True):
            tab = (
                engines.PlaywrightTab(context) if context else engines.SeleniumTab(drivers(engine))
            )
            stack.callback(tab.close)
            tab.resize(*PHONE if phone else DESKTOP)
            network.prelude += "" if autoplay else NO_AUTOPLAY
            url = network.url + where if where.startswith("/") else where
            return kind(tab, engine, has_scripts).open(url)

        yield visit


@pytest.fixture
def arrive(document, launch, visit):  # noqa: F811
    """Open the study as `document` now stands, and have someone new come to it from Prolific."""
    document["recruitment"]["recruiter"] = "prolific"

    def arrive(*kind, **options):
        launch()
        ids = f"PROLIFIC_PID={secrets.token_hex(12)}&SESSION_ID={secrets.token_hex(12)}"
        return visit(f"/s/tiny/?{ids}", *kind, **options)

    return arrive
