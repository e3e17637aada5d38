"""The rows of the export's three tables, for one participant."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from statistics import fmean
from typing import Any

from studyplatform.participation.models import Event, Participant, Response, Trial
from studyplatform.studies.checks import RECRUITER_COLUMN

Row = dict[str, Any]


def participant_row(participant: Participant, now: datetime) -> Row:
    events = [event for trial in participant.trials.all() for event in trial.events.all()]
    finished_at = participant.finished_at
    recruiter_id = getattr(participant, "recruiter_id", None)
    return {
        **_who(participant),
        "status": participant.status_at(now),
        **_measures(participant),
        "attention_failures": participant.attention_failures,
        "started_at": participant.started_at,
        "finished_at": finished_at,
        "duration_s": finished_at
        and round((finished_at - participant.started_at).total_seconds(), 3),
        "hidden_s": _hidden_ms(events) / 1000 if events else None,
        "media_errors": _count(events, Event.Kind.MEDIA_ERROR) if events else None,
        RECRUITER_COLUMN: recruiter_id and recruiter_id.value,
    }


def response_rows(participant: Participant) -> Iterator[Row]:
    """A row for each question of each try. A page that asks nothing has one, with no question."""
    definition = participant.version.definition
    condition = definition.condition(participant.condition)
    for trial in participant.trials.all():
        phase, item = definition.page(trial.item)
        page = {
            **_where(participant, trial),
            "phase": phase.key,
            "item_type": item.type,
            "scenario": item.scenario,
            "role": phase.role_of(item, condition) if item.scenario else "",
            **_viewing(trial, has_clip=bool(item.scenario)),
        }
        began_at = trial.shown_at
        for response in trial.responses.all():
            timing = _timing(response, began_at)
            for question, value in sorted(response.answer.items()) or [("", None)]:
                correct = response.grades.get(question)
                yield page | timing | {"question": question, "value": value, "correct": correct}
            began_at = response.submitted_at


def event_rows(participant: Participant) -> Iterator[Row]:
    for trial in participant.trials.all():
        for event in trial.events.all():
            fields = ("kind", "page_ms", "value_ms", "detail", "received_at")
            yield _where(participant, trial) | {name: getattr(event, name) for name in fields}


def _measures(participant: Participant) -> Row:
    """A mean is left blank until every item that counts towards it has been answered."""
    values: dict[str, list[float | None]] = defaultdict(list)
    for trial in participant.trials.all():
        phase, item = participant.version.definition.page(trial.item)
        responses = list(trial.responses.all())
        scores = item.scores(responses[-1].answer, responses[-1].grades) if responses else {}
        for measure in item.measures(phase.kind):
            values[measure.name].append(scores.get(measure.name))
    means = {
        name: fmean(score for score in scores if score is not None)
        for name, scores in values.items()
        if None not in scores
    }
    return {name: int(mean) if mean.is_integer() else mean for name, mean in means.items()}


def _who(participant: Participant) -> Row:
    return {
        "participant": participant.code,
        "condition": participant.condition,
        "simulated": participant.simulated,
        "version": participant.version.number,
    }


def _where(participant: Participant, trial: Trial) -> Row:
    return _who(participant) | {"position": trial.position, "item": trial.item}


def _timing(response: Response, began_at: datetime | None) -> Row:
    elapsed = response.submitted_at - began_at if began_at else None
    return {
        "attempt": response.attempt,
        "submitted_at": response.submitted_at,
        "answer_ms": None if elapsed is None else round(elapsed.total_seconds() * 1000),
    }


def _viewing(trial: Trial, has_clip: bool) -> Row:
    """Blank where the browser logged nothing, since zero would claim to know."""
    events = list(trial.events.all())
    if not events:
        return {}
    times_watched = _count(events, Event.Kind.ENDED) if has_clip else None
    return {"hidden_ms": _hidden_ms(events), "times_watched": times_watched}


def _hidden_ms(events: list[Event]) -> int:
    return sum(event.value_ms or 0 for event in events if event.kind == Event.Kind.HIDDEN)


def _count(events: list[Event], kind: str) -> int:
    return sum(event.kind == kind for event in events)
