"""Save an answer and move the participant on, in one transaction."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from studyplatform import quick_queries
from studyplatform.participation.assignment import is_over_quota
from studyplatform.participation.models import IN_PROGRESS, OVER_QUOTA, Participant, Response, Trial
from studyplatform.participation.pages import page_of
from studyplatform.participation.viewing import Viewing
from studyplatform.studies.item_types.base import Answer, Verdict
from studyplatform.studies.outcomes import Outcome


@transaction.atomic(savepoint=False)
def record_answer(
    participant: Participant, trial: Trial, answer: Answer, viewing: Viewing | None = None
) -> bool:
    """False, with nothing changed, if this try at this page has been answered already."""
    page, viewing = page_of(participant, trial), viewing or Viewing()
    verdict = page.item.judge(answer, page.scenario, participant.attempt)
    state = {"reviewing": True} if page.solution() else _next_state(participant, verdict)
    if not _move(participant, state):
        return False
    response = Response(
        trial=trial,
        attempt=participant.attempt,
        answer=answer,
        grades=verdict.grades,
        watched=viewing.watched,
        slid=viewing.slid,
    )
    quick_queries.insert([response])
    if verdict.ends_as == Outcome.NO_CONSENT:  # They have not agreed to be observed.
        trial.events.all().delete()
    return True


@transaction.atomic(savepoint=False)
def leave_feedback(participant: Participant) -> bool:
    return _move(participant, {"reviewing": False} | _next_state(participant, Verdict()))


def _move(participant: Participant, state: dict[str, Any]) -> bool:
    # A double click or a second tab may have moved the run on since it was read. The first wins.
    moved = quick_queries.change(
        Participant,
        state | {"last_seen_at": timezone.now()},
        id=participant.pk,
        status=IN_PROGRESS,
        position=participant.position,
        attempt=participant.attempt,
        reviewing=participant.reviewing,
    )
    return moved == 1


def _next_state(participant: Participant, verdict: Verdict) -> dict[str, Any]:
    if verdict.try_again:
        return {"attempt": participant.attempt + 1}
    failures = participant.attention_failures + verdict.failed_attention
    if verdict.ends_as is None and participant.position < participant.pages:
        return {"attention_failures": failures, "position": participant.position + 1, "attempt": 1}
    limit = participant.version.definition.recruitment.attention_failures_to_exclude
    outcome = verdict.ends_as or (
        Outcome.FAILED_ATTENTION if failures >= limit else Outcome.COMPLETED
    )
    is_surplus = outcome == Outcome.COMPLETED and is_over_quota(participant)
    return {
        "attention_failures": failures,
        "status": OVER_QUOTA if is_surplus else outcome,
        "outcome": outcome,
        "finished_at": timezone.now(),
    }
