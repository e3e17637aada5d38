"""Start a study from a template, a copy or nothing, and add ready-made parts to a draft."""

from functools import cache
from pathlib import Path

from django.db import transaction

import study_content
from studyplatform.accounts.models import Researcher
from studyplatform.refusal import Refusal
from studyplatform.stimuli.sets import unused_name
from studyplatform.studies.definition import MAX_ITEMS_IN_PHASE, PhaseDefinition, StudyDefinition
from studyplatform.studies.drafts import draft_definition, save_draft, save_phase
from studyplatform.studies.fields import PLACEHOLDER
from studyplatform.studies.keys import TakenKeys
from studyplatform.studies.models import Item, Phase, Study
from studyplatform.studies.publishing import lock
from studyplatform.studies.yaml_format import read_definition

CONTENT = Path(study_content.__file__).parent
TEMPLATES = {
    "studies/acter-highway/study.yaml": "ACTER: find and correct a failure (two conditions)",
    "studies/safe-rl-highway/study.yaml": "SAFE-RL: predict the next action (four conditions)",
    "templates/within-subjects.yaml": "ACTER within subjects: everyone sees both explanations",
    "templates/two-agents.yaml": "Two agents side by side: which is better?",
}
QUESTIONNAIRES = {"explanation_ratings": "Explanation ratings", "demographics": "Demographics"}


def template_definition(name: str) -> StudyDefinition:
    """An example study serves as a template once its scenarios are taken out."""
    document = read_definition(CONTENT / name).model_dump()
    for item in (item for phase in document["phases"] for item in phase["items"]):
        item["scenario"] = item["scenario"] and PLACEHOLDER
    return StudyDefinition.model_validate(document)


@cache
def template_consents() -> frozenset[str]:
    """They name no ethics board, and nobody to write to."""
    pages = (page for name in TEMPLATES for page in read_definition(CONTENT / name).pages())
    return frozenset(item.text for _, item in pages if item.type == "consent")


def start_study(slug: str, title: str, source: str | Study | None, by: Researcher) -> Study:
    """`source` is a template's name, a study to copy, or None. The codes are always new."""
    if isinstance(source, Study):
        definition = draft_definition(source)
    elif source:
        definition = template_definition(source)
    else:
        definition = StudyDefinition(format_version=1, slug=slug, title=title)
    recruitment = definition.recruitment.without_secrets()
    if not isinstance(source, Study):
        recruitment = recruitment.model_copy(update={"record_quality_signs": True})
    own = {"slug": slug, "title": title, "recruitment": recruitment}
    stimulus_set = source.stimulus_set if isinstance(source, Study) else None
    return save_draft(definition.model_copy(update=own), stimulus_set, by=by)


@transaction.atomic
def add_item(phase: Phase, item_type: str) -> Item:
    lock(phase.study)
    items = list(phase.items.all())
    if len(items) >= MAX_ITEMS_IN_PHASE:
        raise Refusal(f"A phase can have {MAX_ITEMS_IN_PHASE} items at most.")
    key = TakenKeys(phase.study).for_item(item_type)
    position = items[-1].position + 1 if items else 1
    return phase.items.create(key=key, type=item_type, position=position)


@transaction.atomic
def add_questionnaire(study: Study, name: str) -> Phase:
    """Before the debrief. Keys that are taken get a number, so that it can be asked twice."""
    lock(study)
    source = read_definition(CONTENT / "templates/questionnaires.yaml")
    document = next(phase for phase in source.phases if phase.key == name).model_dump()
    phases, keys = list(study.phases.all()), TakenKeys(study)
    document["key"] = unused_name(name, {phase.key.lower() for phase in phases}, "_")
    for item in document["items"]:
        is_demographic = item["key"] in source.analysis.demographics
        item["key"] = keys.for_item(item["key"])
        study.demographics += [item["key"]] * is_demographic
        for statement in item.get("statements", []):
            statement["key"] = keys.for_statement(statement["key"])
    study.save(update_fields=["demographics"])
    new = save_phase(study, 0, PhaseDefinition.model_validate(document))
    phases.insert(next((n for n, p in enumerate(phases) if p.kind == "debrief"), len(phases)), new)
    for position, phase in enumerate(phases, start=1):
        phase.position = position
    Phase.objects.bulk_update(phases, ["position"])
    return new
