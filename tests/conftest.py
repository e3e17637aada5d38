"""Fixtures for tests that use the installed product from outside, as its user does."""

import gc
import os
import re
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from django.conf import settings as django_settings
from filelock import FileLock
from hypothesis import settings

from tests import sites
from tests.fake_prolific import running_prolific
from tests.programs import running

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ["STUDYPLATFORM_JOB_NICENESS"] = "0"  # Or other tests would starve those with a job.
# No test, nor any process that it starts, can call Prolific, SONA or any other host. Calls go to a
# port on which nothing listens, until the fixture `prolific` points them at the fake.
os.environ["STUDYPLATFORM_STAND_IN"] = django_settings.STAND_IN = "http://127.0.0.1:1"
os.environ.pop("PROLIFIC_TOKEN", None)
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # The workers already fill the cores.

DATABASE_FIXTURES = {"db", "transactional_db", "django_db_setup", "example_data"}
# These use a database, but are about something else. What they ask of it, other tests ask too.
SQLITE_ALONE = re.compile(
    r"/(browser/(?!test_journey)|explainers/|packaging/)|_plugins|_study\.py"
    r"|test_(launching|lanes)"
)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Mark what `python -m tests.postgres` runs again, and hand the longest files out first."""
    for item in filter(_touches_a_database, items):
        if not SQLITE_ALONE.search(item.nodeid.partition("::")[0]):
            item.add_marker("database")
    yield
    if "PYTEST_XDIST_WORKER" in os.environ:
        long_files = {item.path for item in items if "example_data" in item.fixturenames}
        items.sort(key=lambda item: item.path not in long_files)


def pytest_collection_finish():
    """Or Python would look through all of torch and pandas for garbage, again and again."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


def _touches_a_database(item):
    fixtures = set(item.fixturenames)
    runs_the_platform = {"studyplatform", "data_folder"} <= fixtures
    return runs_the_platform or DATABASE_FIXTURES & fixtures or item.get_closest_marker("django_db")


def pytest_sessionfinish():
    sites.drop_databases()


@pytest.fixture(scope="session")
def data_folder(tmp_path_factory):
    """Goes with the test database, so that threads and child processes can share it."""
    folder = tmp_path_factory.mktemp("data").resolve()
    (folder / "secret-key").write_text(django_settings.SECRET_KEY, encoding="utf-8")
    return folder


@pytest.fixture(scope="session")
def django_db_modify_db_settings(data_folder):
    name = f"test_platform_{os.getpid()}" if sites.POSTGRESQL else str(data_folder / "db.sqlite3")
    django_settings.DATABASES["default"].setdefault("TEST", {})["NAME"] = name
    if sites.POSTGRESQL:
        os.environ["DATABASE_URL"] = sites.databases[data_folder] = sites.url_of(name)


def _run(*arguments, data=None, cwd=None, check=True, sqlite=False, **variables):
    env = sites.site_env(data, sqlite=sqlite) if data else os.environ | {"STUDYPLATFORM_DATA": ""}
    command, env = [*sites.COMMAND, *map(str, arguments)], env | variables
    result = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=900)
    assert not check or result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="session")
def studyplatform():
    """Run a `studyplatform` command in a process of its own."""
    return _run


@pytest.fixture
def prolific(settings, monkeypatch):
    """The fake Prolific and SONA, which this process and those that it starts then call."""
    with running_prolific() as fake:
        settings.STAND_IN = fake.url
        monkeypatch.setenv("STUDYPLATFORM_STAND_IN", fake.url)
        monkeypatch.setattr("studyplatform.recruiting.prolific.FIRST_WAIT_S", 0)
        yield fake


@pytest.fixture(scope="session")
def decoys(tmp_path_factory):
    """A researcher's own folder, with folders in it that are named like our packages."""
    folder = tmp_path_factory.mktemp("decoys")
    for name in ("analysis", "explainers", "study_content"):
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text("raise SystemExit('A decoy was imported.')")
    return folder


def _first_demo(study, data, folder):
    """It is stopped once it has served the participants' link."""
    command = [*sites.COMMAND, "demo", "--study", study, "--port", "0"]
    env = sites.site_env(data, sqlite=True) | {"STUDYPLATFORM_URL": ""}
    with running(command, env=env, cwd=folder, stdout=subprocess.PIPE, text=True) as demo:
        printed = "".join(takewhile(lambda line: not line.startswith("Data:"), demo.stdout))
        link = re.search(r"Participants: (\S+)", printed)
        assert link, "The demo did not start."
        build_opener(ProxyHandler({})).open(link[1], timeout=120).close()
        if sys.platform == "linux":
            assert "llvmlite" not in Path(f"/proc/{demo.pid}/maps").read_text()
    return printed


@pytest.fixture(scope="session")
def example_data(tmp_path_factory, decoys):
    """By study, the data folder that the first `demo` leaves. Copy it before changing anything.

    It is on SQLite, and a copy moves to PostgreSQL when it is first used: see `tests.sites`.
    What the command printed is beside it, in `printed.txt`. Making one takes about a minute; set
    STUDYPLATFORM_TEST_DEMO to a folder to keep them there from one test run to the next.
    """
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def example_data(study):
        root = Path(os.environ.get("STUDYPLATFORM_TEST_DEMO") or shared) / study
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / "lock"):
            if not (root / "printed.txt").exists():
                printed = _first_demo(study, root / "data", decoys)
                (root / "printed.txt").write_text(printed, encoding="utf-8")
        return root / "data"

    return example_data


@pytest.fixture(scope="session")
def demo_data(example_data):
    return example_data("acter-highway")
