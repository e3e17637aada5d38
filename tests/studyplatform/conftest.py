import shutil

import pytest

from studyplatform.stimuli.importing import import_stimulus_set
from studyplatform.studies.definition import StudyDefinition
from studyplatform.studies.drafts import save_draft
from studyplatform.studies.publishing import open_study, publish
from tests.studyplatform import sample
from tests.studyplatform.market import NO_SITE, Market, shorten


@pytest.fixture(autouse=True)
def _test_settings(settings, data_folder):
    settings.DATA_DIR = data_folder
    settings.SECRET_KEY = (data_folder / "secret-key").read_text(encoding="utf-8")
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    settings.WHITENOISE_AUTOREFRESH = True  # Or every client would first list all static files.
    shutil.rmtree(data_folder / "jobs", ignore_errors=True)  # A rolled-back job's ID is used again.


@pytest.fixture(scope="session")
def stimulus_folder(tmp_path_factory):
    return sample.write_stimulus_set(tmp_path_factory.mktemp("stimuli"))


@pytest.fixture
def stimulus_set(db, stimulus_folder):
    return import_stimulus_set(stimulus_folder)


@pytest.fixture
def document():
    """The study's definition. Change it before calling `draft` or `launch`."""
    return sample.document()


@pytest.fixture
def draft(document, stimulus_set):
    return lambda: save_draft(StudyDefinition.model_validate(document), stimulus_set, replace=True)


@pytest.fixture
def launch(draft):
    """Publish and open the study as `document` now stands. Again, for a further version."""

    def launch():
        study = draft()
        publish(study)
        open_study(study)
        return study

    return launch


@pytest.fixture
def study(launch):
    return launch()


@pytest.fixture
def market(document, draft, prolific, settings):
    """A short draft with a Prolific token. Nothing listens at its public address."""
    settings.PUBLIC_URL = NO_SITE
    shorten(document)
    return Market(draft(), prolific)
