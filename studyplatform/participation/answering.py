"""Save an answer and move the participant on, in one transaction."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from studyplatform.participation.models import IN_PROGRESS, Participant, Response
from studyplatform.participation.pages import Page
from studyplatform.studies.item_types.base import Answer, Verdict
from studyplatform.studies.outcomes import Outcome


@transaction.atomic
def record_answer(participant: Participant, page: Page, answer: Answer) -> bool:
    """False, with nothing changed, if this try at this page has been answered already."""
    verdict = page.item.judge(answer, page.scenario, participant.attempt)
    # A double click or a second tab may have moved the run on since it was read. The first wins.
    still_here = Participant.objects.filter(
        pk=participant.pk,
        status=IN_PROGRESS,
        position=page.trial.position,
        attempt=participant.attempt,
    )
    if not still_here.update(last_seen_at=timezone.now(), **_next_state(participant, verdict)):
        return False
    Response.objects.create(
        trial=page.trial, attempt=participant.attempt, answer=answer, grades=verdict.grades
    )
    return True


def _next_state(participant: Participant, verdict: Verdict) -> dict[str, Any]:
    if verdict.try_again:
        return {"attempt": participant.attempt + 1}
    failures = participant.attention_failures + verdict.failed_attention
    if verdict.ends_as is None and participant.position < participant.pages:
        return {"attention_failures": failures, "position": participant.position + 1, "attempt": 1}
    limit = participant.version.definition.recruitment.attention_failures_to_exclude
    finished_as = Outcome.FAILED_ATTENTION if failures >= limit else Outcome.COMPLETED
    return {
        "attention_failures": failures,
        "status": verdict.ends_as or finished_as,
        "finished_at": timezone.now(),
    }
