"""Set up an example study: generate its stimuli, then import, publish and open it."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

import study_content
from explainers.core.files import read_config
from explainers.core.units import Progress
from studyplatform.stimuli.importing import import_stimulus_set
from studyplatform.studies.drafts import save_draft
from studyplatform.studies.models import Study
from studyplatform.studies.publishing import open_study, publish
from studyplatform.studies.yaml_format import read_definition

CONTENT = Path(study_content.__file__).parent / "studies"


def set_up_example(slug: str, progress: Progress) -> Study:
    """All or nothing. An interrupted run can simply be started again."""
    definition = read_definition(CONTENT / slug / "study.yaml")
    chosen, out = (
        read_config(CONTENT / slug / "episodes.yaml"),
        settings.DATA_DIR / "explanations" / slug,
    )
    EXAMPLES[slug](chosen, out, progress)
    stimulus_set = import_stimulus_set(out, verify=False)
    with transaction.atomic():
        study = save_draft(definition, stimulus_set)
        publish(study)
        open_study(study)
    return study


def _explain_failures(chosen: dict[str, Any], out: Path, progress: Progress) -> None:
    """The study's crashes were chosen once, among very many episodes. Only they are played."""
    from explainers.methods.acter.known_failures import acter_on_episodes
    from explainers.running.runner import set_up

    method = acter_on_episodes(chosen["seeds"])
    set_up(method, "highway", chosen["agent"], {}, renders=True).write(out, progress=progress)


def _explain_states(chosen: dict[str, Any], out: Path, progress: Progress) -> None:
    from explainers.methods.safe_rl import safe_rl
    from explainers.running.runner import set_up

    given = {"states": chosen["states"], "seed": chosen["seed"], **chosen["select"]}
    given |= {"with_scene": True, "device": "cpu"}
    set_up(safe_rl, "highway", chosen["agent"], given, renders=True).write(out, progress=progress)


EXAMPLES = {"acter-highway": _explain_failures, "safe-rl-highway": _explain_states}
