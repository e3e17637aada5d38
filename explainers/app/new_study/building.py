"""Make a study's stimuli and its whole draft. The command and the job call `make_study`."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import transaction
from filelock import FileLock, Timeout

from explainers.app.new_study.design import design_study
from explainers.app.new_study.exposure import equalise
from explainers.app.new_study.facts import check_described, effects_of, wording_for
from explainers.app.new_study.options import StudyOptions, check_methods, check_settings, check_slug
from explainers.app.new_study.runs import Material, make_material, set_up_runners
from explainers.app.new_study.wording import Wording
from explainers.app.options import Options
from explainers.core.outputs import write_manifest
from explainers.core.units import Progress
from explainers.running.runner import Runner
from studyplatform.accounts.models import Researcher
from studyplatform.refusal import Refusal
from studyplatform.stimuli.importing import import_stimulus_set
from studyplatform.stimuli.models import StimulusSet
from studyplatform.studies.definition import StudyDefinition
from studyplatform.studies.drafts import save_draft
from studyplatform.studies.layout import Layout
from studyplatform.studies.length import estimated_s
from studyplatform.studies.models import Study

WAIT_FOR_OTHER_TRY_S = 15  # A cancelled job takes a moment to stop.


@dataclass(frozen=True)
class NewStudy:
    study: Study
    notes: list[str]
    """What was made, and what its researcher should know of it."""


def make_study(
    slug: str,
    options: StudyOptions,
    given: Mapping[str, Options],
    owner: Researcher | None,
    progress: Progress,
) -> NewStudy:
    """`given` are each method's own settings, by its name.

    The work is kept in a folder until the draft is saved, so a second try carries on from there.
    """
    check_slug(slug)
    check_methods(options)
    check_settings(options, given, options.task)
    runners = set_up_runners(options, given)
    check_described(runners[0].task)
    folder = settings.DATA_DIR / "new-studies" / slug
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / "lock", timeout=WAIT_FOR_OTHER_TRY_S):
            made = _build(slug, options, runners, owner, folder, progress)
    except Timeout:
        raise Refusal(f"The study {slug!r} is being made by another command or job.") from None
    shutil.rmtree(folder, ignore_errors=True)
    return made


def _build(
    slug: str,
    options: StudyOptions,
    runners: list[Runner],
    owner: Researcher | None,
    folder: Path,
    progress: Progress,
) -> NewStudy:
    lead, material = runners[0], make_material(runners, options, folder, progress)
    equalise(material.arms, folder, progress)
    effects = effects_of(lead.task, lead.lettering.words, material.tests[0])
    wording = wording_for(lead.task, effects, material)
    definition = design_study(slug, options, material, effects, wording)
    first, *_ = material.records.values()
    title = f"{', '.join(runner.method.title for runner in runners)} of {lead.agent.name}"
    write_manifest(folder, title, first | {"runs": material.records}, material.entries)
    stimulus_set = import_stimulus_set(folder, owner, progress, verify=False)
    with transaction.atomic():
        check_slug(slug)  # It may have been taken in the meantime.
        study = save_draft(_with_summary(definition, stimulus_set, wording), stimulus_set, by=owner)
    notes = [*filter(None, [lead.task.notice]), *_notes(material, options)]
    return NewStudy(study, notes)


def _with_summary(
    definition: StudyDefinition, stimulus_set: StimulusSet, wording: Wording
) -> StudyDefinition:
    layout = Layout(definition, stimulus_set.pk)
    longest_s = max(estimated_s(layout, layout.slots(arm)) for arm in layout.arms)
    summary = wording.knowing(minutes=str(max(round(longest_s / 60), 2))).page("study_summary")
    return definition.model_copy(update={"summary": summary})


def _notes(material: Material, options: StudyOptions) -> list[str]:
    conditions = ", ".join(f"{arm.key} (role {arm.role})" for arm in material.arms)
    pre_test = ", and as many in the pre-test" * options.pre_test
    notes = [
        f"Conditions: {conditions}.",
        f"Training clips for each, equally long: {options.training}. "
        f"Items in the test that all share: {options.testing}{pre_test}.",
        *dict.fromkeys(material.warnings),
    ]
    if options.words:
        notes.append("The clips are in your words, but the pages are in English. Translate them.")
    return notes
