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
    from explainers.agents.pairing import prepare
    from explainers.methods.acter.run import ActerRun
    from explainers.methods.acter.settings import ActerSettings

    task, agent = prepare("highway", chosen["agent"], None, None)
    ActerRun(task, agent, ActerSettings(), chosen["seeds"]).write(out, progress=progress)


def _explain_states(chosen: dict[str, Any], out: Path, progress: Progress) -> None:
    from explainers.agents.pairing import prepare_pixels
    from explainers.methods.safe_rl.counterfactuals import by_generator, by_scene_edits
    from explainers.methods.safe_rl.run import StatesRun
    from explainers.methods.safe_rl.settings import SceneSettings

    task, agent = prepare_pixels("highway", chosen["agent"], device="cpu")
    explainers = {
        "safe-rl": by_generator("safe-rl", None, task, agent),
        "scene": by_scene_edits(SceneSettings(), task, agent),
    }
    run = StatesRun(
        task, agent, explainers, chosen["states"], chosen["seed"], select=chosen["select"]
    )
    run.write(out, progress)


EXAMPLES = {"acter-highway": _explain_failures, "safe-rl-highway": _explain_states}
