"""Publish, open and close a study."""

import hashlib
import json

from django.db import transaction
from django.db.models import F

from studyplatform.refusal import Refusal
from studyplatform.studies.checks import design_problems
from studyplatform.studies.definition import StudyDefinition
from studyplatform.studies.drafts import draft_definition
from studyplatform.studies.models import Study, Version


@transaction.atomic
def publish(study: Study) -> Version:
    """Freeze the draft. New participants get this version; the others stay on theirs.

    An unchanged draft gives the latest version again.
    """
    lock(study)
    definition = checked_draft(study)
    latest, digest = study.latest_version(), digest_of(definition)
    if latest and latest.digest == digest:
        return latest
    return Version.objects.create(
        study=study,
        number=latest.number + 1 if latest else 1,
        document=definition.model_dump(mode="json"),
        digest=digest,
        stimulus_set=study.stimulus_set,
    )


def checked_draft(study: Study) -> StudyDefinition:
    definition = draft_definition(study)
    problems = design_problems(definition, study.stimulus_set) or _changed_scales(study, definition)
    if problems:
        raise Refusal("\n".join(problems))
    return definition


def open_study(study: Study) -> None:
    if study.latest_version() is None:
        raise Refusal(f"The study {study.slug!r} has no published version. Publish it first.")
    study.state = Study.State.OPEN
    study.save(update_fields=["state"])


def close_study(study: Study) -> None:
    """Nobody new gets in. Those who have begun can finish."""
    study.state = Study.State.CLOSED
    study.save(update_fields=["state"])


def digest_of(definition: StudyDefinition) -> str:
    """Settings at their defaults are left out, so that a new setting changes no old digest."""
    document = definition.model_dump(mode="json", exclude_defaults=True)
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def lock(study: Study) -> None:
    """Hold the study's row until the transaction ends, and read it afresh.

    A write, because `select_for_update` does nothing on SQLite.
    """
    Study.objects.filter(pk=study.pk).update(state=F("state"))
    study.refresh_from_db()


def _changed_scales(study: Study, draft: StudyDefinition) -> list[str]:
    """The export pools the versions that were taken, so one column must mean one scale."""
    new = draft.measures()
    taken = study.versions.filter(pk__in=study.participants.values("version"))
    return [
        f"Version {version.number} takes {name} on another scale. Give the new one its own key."
        for version in taken.defer("document")
        for name, old in version.definition.measures().items()
        if name in new and not old.has_scale_of(new[name])
    ]
