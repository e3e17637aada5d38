"""The export's columns, and what each means."""

from collections.abc import Iterator, Mapping, Sequence

from studyplatform.results.tables import Row
from studyplatform.studies.checks import LEADING_COLUMNS, RECRUITER_COLUMN, TRAILING_COLUMNS
from studyplatform.studies.item_types.base import Measure

RESPONSE_COLUMNS = (
    "participant", "condition", "position", "phase", "item", "item_type", "scenario", "role",
    "attempt", "question", "value", "correct", "submitted_at", "answer_ms", "hidden_ms",
    "times_watched", "simulated", "version",
)  # fmt: skip
EVENT_COLUMNS = (
    "participant", "condition", "position", "item", "kind", "page_ms", "value_ms", "detail",
    "received_at", "simulated", "version",
)  # fmt: skip
CODEBOOK_COLUMNS = ("file", "column", "description", "minimum", "maximum", "value_labels")

MEANINGS = {
    "participant": "A random code. The participant sees it on the last page, as their reference.",
    "condition": "The condition's key.",
    "status": "completed, in_progress, dropped_out (idle for too long), no_consent, screened_out "
    "(failed the quiz) or failed_attention (finished, but failed too many attention checks).",
    "simulated": "1 for a simulated participant, whose answers are made up.",
    "version": "The number of the study's version, whose wording is in definitions/.",
    "attention_failures": "How many attention checks were failed.",
    "started_at": "When Start was pressed (UTC).",
    "finished_at": "When the run ended (UTC).",
    "duration_s": "From start to end, in seconds.",
    "hidden_s": "Seconds for which the study's tab was hidden; blank if no event was logged.",
    "media_errors": "How often a clip would not play; blank if no event was logged.",
    RECRUITER_COLUMN: "The recruiter's ID for this person. It identifies them: do not publish it.",
    "position": "The page's place in this participant's order, from 1.",
    "phase": "The phase's key.",
    "item": "The item's key.",
    "item_type": "The item's type.",
    "scenario": "The scenario shown, if any.",
    "role": "Which of the scenario's stimuli was shown.",
    "attempt": "The try, from 1. Only comprehension checks allow more than one.",
    "question": "Which question on the page; blank for a page that asks nothing.",
    "value": "The answer. Steps and ratings count from 1.",
    "correct": "1 or 0 where there is a right answer. An action is right only at the right step.",
    "submitted_at": "When the answer was saved (UTC).",
    "answer_ms": "By the server's clock, since the page was first shown or the last try was saved.",
    "hidden_ms": "How long the tab was hidden on this page; blank if the browser logged nothing.",
    "times_watched": "How often the clip played to its end; blank if the browser logged nothing.",
    "kind": "shown, play, pause, ended, replay, step, media_error, alternative (the stills or the "
    "description were opened), hidden or answered.",
    "page_ms": "By the browser's clock, since the page was loaded.",
    "value_ms": "For playback, the place in the clip; for hidden, how long; for answered, the time "
    "from loading the page to pressing Continue.",
    "detail": "For shown, the window's size; for media_error, the browser's message.",
    "received_at": "When the server stored the event (UTC).",
}


def table_columns(measures: Mapping[str, Measure], with_ids: bool) -> dict[str, Sequence[str]]:
    ids = [RECRUITER_COLUMN] if with_ids else []
    return {
        "participants.csv": [*LEADING_COLUMNS, *measures, *TRAILING_COLUMNS, *ids],
        "responses.csv": RESPONSE_COLUMNS,
        "events.csv": EVENT_COLUMNS,
    }


def codebook_rows(
    columns: Mapping[str, Sequence[str]], measures: Mapping[str, Measure]
) -> Iterator[Row]:
    for file, names in columns.items():
        for name in names:
            measure = measures.get(name) if file == "participants.csv" else None
            about = _about(measure) if measure else {"description": MEANINGS[name]}
            yield {"file": file, "column": name} | about


def _about(measure: Measure) -> Row:
    labels = enumerate(measure.value_labels, start=measure.minimum)
    return {
        "description": measure.description,
        "minimum": measure.minimum,
        "maximum": measure.maximum,
        "value_labels": "; ".join(f"{value} = {label}" for value, label in labels),
    }
