"""Send simulated participants through a study."""

from dataclasses import replace
from datetime import timedelta
from random import Random

from django.urls import reverse
from django.utils import timezone

from studyplatform.participation.models import Participant
from studyplatform.participation.pages import page_at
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
    measures = version.definition.measures()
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
    respondent = SimulatedRespondent(behaviour, participant.condition, Random(person))
    leaves_at = respondent.rng.randint(1, participant.pages) if respondent.drops_out else None

    while not participant.has_ended and participant.position != leaves_at:
        page = page_at(participant, participant.position)
        respondent.rng.seed(f"{person}/{page.item.key}")  # Whatever order the pages come in.
        browser.submit(page.item.simulate(page.scenario, respondent))
        participant.refresh_from_db(fields=["position", "status"])
    if not participant.has_ended:
        _let_time_pass(participant)
    return participant


def delete_simulated(study: Study) -> None:
    study.participants.filter(simulated=True).delete()


def _let_time_pass(participant: Participant) -> None:
    """So that a simulated dropout is one at once, and its place reopens as a real one's would."""
    idle = timedelta(minutes=participant.version.definition.recruitment.dropout_minutes + 1)
    Participant.objects.filter(pk=participant.pk).update(last_seen_at=timezone.now() - idle)
