"""Let a participant in: one short transaction chooses the condition and fixes the pages."""

from datetime import datetime, timedelta
from fractions import Fraction
from random import Random

from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone

from studyplatform import quick_queries
from studyplatform.database import end_if_abandoned, short_write
from studyplatform.participation.arrivals import cohort_now
from studyplatform.participation.models import IN_PROGRESS, Cohort, Participant, RecruiterId, Trial
from studyplatform.participation.recruiting import TurnedAway, find_run
from studyplatform.participation.tickets import Ticket
from studyplatform.recruiting.models import REPLACED, Submission
from studyplatform.recruiting.submissions import note_arrival
from studyplatform.studies.item_types import BaseItem
from studyplatform.studies.layout import Layout
from studyplatform.studies.models import Study
from studyplatform.studies.outcomes import Outcome
from studyplatform.studies.publishing import lock
from studyplatform.studies.recruiters import RECRUITERS, Arrival


@short_write()
def enrol(study: Study, ticket: Ticket, arrival: Arrival | None = None) -> Participant:
    """A ticket or ID that has been seen before gets its own run again."""
    end_if_abandoned()
    lock(study)
    known = quick_queries.fetch(Participant, token=ticket.token) or find_run(study, arrival)
    if known:
        return known
    version = study.latest_version()
    assert version is not None
    cohort = Cohort.SIMULATED if ticket.simulated else cohort_now(study, arrival)
    rng = Random(ticket.token)
    arm = rng.choice(arms_in_need(study, version.layout, cohort, arrival))
    slots = version.layout.run(arm, rng)
    participant = Participant.objects.create(
        token=ticket.token,
        study=study,
        version=version,
        condition=arm,
        pages=len(slots),
        **cohort.flags,
    )
    trials = [
        Trial(participant=participant, position=n, item=slot.key, order=draw_order(slot.item, rng))
        for n, slot in enumerate(slots, start=1)
    ]
    quick_queries.insert(trials)
    if arrival:
        row = RecruiterId(
            participant=participant,
            study=study,
            recruiter=version.definition.recruitment.recruiter,
            value=arrival.id,
            submission=arrival.submission,
        )
        quick_queries.insert([row])
        took_part = Submission.Reception.TOOK_PART
        note_arrival(study, row.recruiter, arrival, took_part, pilot=participant.pilot)
    return participant


def arms_in_need(
    study: Study, layout: Layout, cohort: Cohort, arrival: Arrival | None = None
) -> list[str]:
    """Those furthest behind their weight, among those with a place left.

    A place is taken by having completed, or by having been active recently, so a dropout's reopens.
    So does, at once, that of someone whom Prolific reports as gone.
    """
    recruitment = layout.definition.recruitment
    since = timezone.now() - timedelta(minutes=recruitment.dropout_minutes)
    holders = _members(study, cohort).filter(
        Q(status=Outcome.COMPLETED) | Q(status=IN_PROGRESS, last_seen_at__gte=since)
    )
    counts_places = RECRUITERS[recruitment.recruiter].counts_places
    if counts_places and (gone := _replaced(study, since)):
        holders = holders.exclude(status=IN_PROGRESS, pk__in=gone)
    counts = dict(holders.order_by().values_list("condition").annotate(Count("id")))
    filled = {
        key: Fraction(counts.get(key, 0), arm.weight)
        for key, arm in layout.arms.items()
        if cohort is not Cohort.MAIN or arm.quota is None or counts.get(key, 0) < arm.quota
    }
    if filled:
        return [key for key, share in filled.items() if share == min(filled.values())]
    if counts_places and arrival and arrival.submission:
        return [_arm_of_likeliest_leaver(layout, holders)]
    raise TurnedAway("full")


def _replaced(study: Study, since: datetime) -> list[int]:
    """The recently active runs whose submission Prolific has given to someone else."""
    gone = Submission.objects.filter(study=study.pk, status__in=REPLACED)
    if not gone.exists():
        return []
    unfinished = RecruiterId.objects.filter(study=study.pk, participant__status=IN_PROGRESS)
    theirs = unfinished.filter(
        participant__last_seen_at__gte=since, submission__in=gone.values("external_id")
    )
    return list(theirs.values_list("participant", flat=True))


def _arm_of_likeliest_leaver(layout: Layout, holders: QuerySet[Participant]) -> str:
    """Where to put someone for whom Prolific has a place, although all of ours are held.

    One of those at work must have left, and we have not heard yet. It is probably the idlest.
    """
    at_work = Q(status=IN_PROGRESS)
    rows = holders.order_by().values_list("condition")
    tallies = rows.annotate(
        held=Count("id"),
        done=Count("id", filter=~at_work),
        idle=Min("last_seen_at", filter=at_work),
    )
    quotas = {key: arm.quota or 0 for key, arm in layout.arms.items()}
    unfilled = [
        (held - quotas[key], idle, key)
        for key, held, done, idle in tallies
        if done < quotas.get(key, 0)
    ]
    if not unfilled:
        raise TurnedAway("full")
    return min(unfilled)[-1]


def is_over_quota(participant: Participant) -> bool:
    """Ask inside the transaction that completes the run. The newest version's quota counts."""
    if participant.cohort is not Cohort.MAIN:
        return False
    study, key = participant.study, participant.condition
    end_if_abandoned()
    lock(study)  # Or two who finish at once would both take the last place.
    latest = study.latest_version() or participant.version
    quota = (latest.layout.arms.get(key) or participant.version.layout.arms[key]).quota
    done = _members(study, Cohort.MAIN).filter(condition=key, status=Outcome.COMPLETED)
    return quota is not None and done.count() >= quota


def _members(study: Study, cohort: Cohort) -> QuerySet[Participant]:
    """Django writes `pilot=False` as `NOT pilot`, which SQLite does not look up in the index."""
    flags = {f"{name}__in": [value] for name, value in cohort.flags.items()}
    return Participant.objects.filter(study=study.pk, **flags)


def draw_order(item: BaseItem, rng: Random) -> list[int] | None:
    count = item.shuffled_entries()
    return rng.sample(range(count), count) or None
