"""Send simulated participants through a study."""

from dataclasses import replace
from datetime import timedelta
from random import Random

from django.urls import reverse
from django.utils import timezone

from studyplatform.jobs.lease import Lease
from studyplatform.jobs.models import Job
from studyplatform.participation.erasure import delete_rehearsal
from studyplatform.participation.models import Cohort, Participant
from studyplatform.participation.pages import page_of
from studyplatform.participation.simulation.browser import Browser
from studyplatform.participation.simulation.respondent import Behaviour, SimulatedRespondent
from studyplatform.participation.tickets import Ticket
from studyplatform.refusal import Refusal
from studyplatform.studies.models import Study


def check_behaviour(study: Study, behaviour: Behaviour) -> Behaviour:
    """The same, with the first condition as the favoured one if none is named."""
    version = study.latest_version()
    if version is None:
        raise Refusal(f"The study {study.slug!r} has no published version. Publish it first.")
    conditions = [condition.key for condition in version.definition.conditions]
    favoured = behaviour.favoured or conditions[0]
    if favoured not in conditions:
        raise Refusal(f"There is no condition {favoured!r}, only {', '.join(conditions)}.")
    measures = {m.name: m for p, item in version.definition.pages() for m in item.measures(p.kind)}
    if unknown := [name for name in behaviour.measures if name not in measures]:
        raise Refusal(f"There is no measure {unknown[0]!r}, only {', '.join(measures)}.")
    return replace(behaviour, favoured=favoured)


def simulate_participant(study: Study, behaviour: Behaviour, seed: int) -> Participant:
    """The n-th simulated member of a condition gives the same answers for the same seed."""
    browser, ticket = Browser(), Ticket(study.pk, simulated=True)
    browser.post(reverse("entry", args=[study.slug]), {"ticket": ticket.signed()})
    participant = Participant.objects.select_related("version").get(token=ticket.token)
    peers = study.participants.filter(simulated=True, condition=participant.condition)
    person = f"{seed}/{participant.condition}/{peers.count()}"
    respondent = SimulatedRespondent(behaviour, Random(person))
    leaves_at = respondent.rng.randint(1, participant.pages) if respondent.drops_out else None

    while not participant.has_ended and participant.position != leaves_at:
        page = page_of(participant, participant.trials.get(position=participant.position))
        respondent.rng.seed(f"{person}/{page.slot.key}")  # Whatever order the pages come in.
        treated = None if page.slot.phase.pre_test else page.slot.condition
        respondent.condition = treated.key if treated else ""
        browser.submit(
            {} if participant.reviewing else page.item.simulate(page.scenario, respondent)
        )
        participant.refresh_from_db(fields=["position", "status", "reviewing"])
    if not participant.has_ended:
        _let_time_pass(participant)
    return participant


def rehearse(job: Job, lease: Lease) -> None:
    """The job behind admin's button. It replaces earlier ones, so it can safely be run again."""
    study, count = Study.objects.get(pk=job.arguments["study"]), job.arguments["participants"]
    behaviour = check_behaviour(study, Behaviour())
    delete_rehearsal(study, Cohort.SIMULATED)
    for done in range(count):
        lease.report(done / count, f"Simulating participant {done + 1} of {count}")
        simulate_participant(study, behaviour, seed=0)


def _let_time_pass(participant: Participant) -> None:
    """So that a simulated dropout is one at once, and its place reopens as a real one's would."""
    idle = timedelta(minutes=participant.version.definition.recruitment.dropout_minutes + 1)
    Participant.objects.filter(pk=participant.pk).update(last_seen_at=timezone.now() - idle)
