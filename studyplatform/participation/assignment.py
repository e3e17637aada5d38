"""Let a participant in: one short transaction chooses the condition and fixes the pages."""

from datetime import timedelta
from random import Random

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from studyplatform.participation.models import IN_PROGRESS, Participant, RecruiterId, Trial
from studyplatform.participation.tickets import Ticket
from studyplatform.studies.definition import StudyDefinition
from studyplatform.studies.models import Study
from studyplatform.studies.outcomes import Outcome
from studyplatform.studies.publishing import lock


class NoPlace(Exception):
    """The study is closed or full. The message is for the participant."""


@transaction.atomic
def enrol(study: Study, ticket: Ticket, recruiter_id: str | None = None) -> Participant:
    """A ticket or ID that has been seen before gets its own run again."""
    lock(study)
    known = Participant.objects.filter(token=ticket.token).first() or find_run(study, recruiter_id)
    if known:
        return known
    version = study.latest_version()
    assert version is not None
    rng = Random(ticket.token)
    condition = rng.choice(conditions_in_need(study, version.definition, ticket.simulated))
    items = _item_order(version.definition, condition, rng)
    participant = Participant.objects.create(
        token=ticket.token,
        study=study,
        version=version,
        condition=condition,
        simulated=ticket.simulated,
        pages=len(items),
    )
    Trial.objects.bulk_create(
        Trial(participant=participant, position=position, item=item)
        for position, item in enumerate(items, start=1)
    )
    if recruiter_id:
        recruiter = version.definition.recruitment.recruiter
        RecruiterId.objects.create(
            participant=participant, study=study, recruiter=recruiter, value=recruiter_id
        )
    return participant


def find_run(study: Study, recruiter_id: str | None) -> Participant | None:
    if recruiter_id is None:
        return None
    return Participant.objects.filter(study=study, recruiter_id__value=recruiter_id).first()


def conditions_in_need(study: Study, definition: StudyDefinition, simulated: bool) -> list[str]:
    """Those with the fewest places taken, among those with a place left.

    A place is taken by having completed, or by having been active recently, so a dropout's reopens.
    Simulated participants are balanced among themselves, and neither fill nor need a place.
    """
    if study.state != Study.State.OPEN and not simulated:
        raise NoPlace("This study is not open at the moment.")
    since = timezone.now() - timedelta(minutes=definition.recruitment.dropout_minutes)
    holders = study.participants.filter(
        Q(status=Outcome.COMPLETED) | Q(status=IN_PROGRESS, last_seen_at__gte=since),
        simulated=simulated,
    )
    counts = dict(holders.order_by().values_list("condition").annotate(Count("id")))
    taken = {
        condition.key: counts.get(condition.key, 0)
        for condition in definition.conditions
        if simulated or condition.quota is None or counts.get(condition.key, 0) < condition.quota
    }
    if not taken:
        raise NoPlace("All places in this study are taken at the moment.")
    return [key for key, count in taken.items() if count == min(taken.values())]


def _item_order(definition: StudyDefinition, condition: str, rng: Random) -> list[str]:
    order: list[str] = []
    for phase in definition.phases:
        if phase.is_for(condition) and phase.kind != "debrief":
            movable = [item.key for item in phase.items if item.scenario]
            if phase.shuffle:
                rng.shuffle(movable)
            order += [movable.pop(0) if item.scenario else item.key for item in phase.items]
    return order
