"""Set up the example study: generate its stimuli, then import, publish and open it."""

from pathlib import Path

from django.conf import settings
from django.db import transaction

import study_content
from explainers.files import read_config
from explainers.units import Progress
from studyplatform.stimuli.importing import import_stimulus_set
from studyplatform.studies.drafts import save_draft
from studyplatform.studies.models import Study
from studyplatform.studies.publishing import open_study, publish
from studyplatform.studies.yaml_format import read_definition

SLUG = "acter-highway"
CONTENT = Path(study_content.__file__).parent / "studies" / SLUG


def set_up_example(progress: Progress) -> Study:
    """All or nothing. An interrupted run carries on from the clips that it has made."""
    definition = read_definition(CONTENT / "study.yaml")
    stimulus_set = import_stimulus_set(_generate(progress))
    with transaction.atomic():
        study = save_draft(definition, stimulus_set)
        publish(study)
        open_study(study)
    return study


def _generate(progress: Progress) -> Path:
    from explainers.acter_run import STIMULI, ActerRun
    from explainers.api import prepare
    from explainers.sequences.settings import ActerSettings

    chosen = read_config(CONTENT / "episodes.yaml")
    task, agent = prepare("highway", chosen["agent"], None, None)
    out = settings.DATA_DIR / "explanations" / SLUG
    ActerRun(task, agent, ActerSettings(), chosen["seeds"]).write(out, progress=progress)
    return out / STIMULI
