"""Flags for data that may be poor: speeding, straight-lining, pasted text and automation.

A flag excludes nobody. Each rests on one person's own data, so it does not change as others come.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from studyplatform.participation.models import Event, Participant
from studyplatform.studies.columns import FLAG_COLUMNS
from studyplatform.studies.item_types.likert import Likert
from studyplatform.studies.layout import Layout
from studyplatform.studies.length import page_s

FAST_SHARE = 0.25
"""A page is rushed if it takes less than this share of the time that is estimated for it."""
MIN_PAGES = 5
MIN_STATEMENTS = 4
MIN_PASTED_CHARACTERS = 20
NO_SCRIPT = "no script ran"

MEANINGS = dict(
    zip(
        FLAG_COLUMNS,
        [
            f"1 if more than half of their pages took under {FAST_SHARE:.0%} of the estimated "
            f"time. Blank with fewer than {MIN_PAGES} pages answered, and for the simulated.",
            "1 if they gave every statement the same rating, on at least half of the pages where "
            f"they rated {MIN_STATEMENTS} or more. Blank with no such page.",
            f"1 if they pasted {MIN_PASTED_CHARACTERS} characters or more into written answers, "
            "not counting their own words moved. Blank if that was not recorded, or with no page "
            "that asks for writing.",
            "1 if their browser said that a program controls it, if a script gave an answer, or "
            "if pages were answered with no script running. Blank if that was not recorded.",
        ],
        strict=True,
    )
)


@dataclass
class Evidence:
    """What one participant's flags rest on. Pages are named by their keys."""

    seconds: dict[str, float | None] = field(default_factory=dict)
    """For each answered page, until the first try."""
    answers: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Of the pages of ratings, at least."""
    signs: list[tuple[str, str]] = field(default_factory=list)
    """The kind and the detail of each event of pasting or automation."""
    has_events: bool = False


@dataclass(frozen=True)
class _Pages:
    """What the rules need to know of an arm's pages."""

    rushed_below_s: dict[str, float]
    ratings: set[str]
    writing: set[str]
    before_recording: set[str]


Reason = str | None
"""Why the flag is raised. Empty if it is not, and None if that cannot be told."""


def raise_flags(participant: Participant, evidence: Evidence) -> dict[str, Reason]:
    """Return the reason for each flag, by its column."""
    pages = _pages(participant.version.layout, participant.condition)
    is_real = not participant.simulated  # The simulated take no time, and run no script.
    is_recorded = is_real and bool(evidence.seconds.keys() - pages.before_recording)
    rules: list[tuple[Callable[[_Pages, Evidence], Reason], bool]] = [
        (_speeding, is_real),
        (_straight_lining, True),
        (_pasted_text, is_recorded),
        (_automation, is_recorded),
    ]
    reasons = (rule(pages, evidence) if applies else None for rule, applies in rules)
    return dict(zip(FLAG_COLUMNS, reasons, strict=True))


def _speeding(pages: _Pages, evidence: Evidence) -> Reason:
    timed = {key: seconds for key, seconds in evidence.seconds.items() if seconds is not None}
    if len(timed) < MIN_PAGES:
        return None
    rushed = sum(seconds < pages.rushed_below_s[key] for key, seconds in timed.items())
    return f"rushed {rushed} of {len(timed)} pages" if 2 * rushed > len(timed) else ""


def _straight_lining(pages: _Pages, evidence: Evidence) -> Reason:
    answers = (answer for key, answer in evidence.answers.items() if key in pages.ratings)
    rated = ([point for point in answer.values() if point is not None] for answer in answers)
    is_straight = [len(set(points)) == 1 for points in rated if len(points) >= MIN_STATEMENTS]
    if not is_straight:
        return None
    straight, count = sum(is_straight), len(is_straight)
    return f"one rating throughout on {straight} of {count} pages" if 2 * straight >= count else ""


def _pasted_text(pages: _Pages, evidence: Evidence) -> Reason:
    if not (evidence.has_events and pages.writing & evidence.seconds.keys()):
        return None
    counts = (
        detail.partition(" ")[0] for kind, detail in evidence.signs if kind == Event.Kind.PASTE
    )
    pasted = sum(int(count) for count in counts if count.isdecimal())
    return f"pasted {pasted:,} characters" if pasted >= MIN_PASTED_CHARACTERS else ""


def _automation(pages: _Pages, evidence: Evidence) -> Reason:
    if not evidence.has_events:
        return NO_SCRIPT
    found = {detail or kind for kind, detail in evidence.signs if kind == Event.Kind.AUTOMATION}
    return ", ".join(sorted(found)[:3])


@lru_cache(maxsize=256)
def _pages(layout: Layout, arm: str) -> _Pages:
    slots = layout.run(arm)
    keys, kinds = [slot.key for slot in slots], [slot.item.type for slot in slots]
    unrecorded = kinds.index("consent") + 1 if "consent" in kinds else 0
    return _Pages(
        {slot.key: FAST_SHARE * page_s(layout, slot) for slot in slots},
        {slot.key for slot in slots if isinstance(slot.item, Likert)},
        {slot.key for slot in slots if any(q.is_free_text for q in slot.item.questions())},
        set(keys[:unrecorded] if layout.definition.recruitment.record_quality_signs else keys),
    )
