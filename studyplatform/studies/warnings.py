"""Warnings at publishing: what would weaken a study, but does not keep it from running."""

from collections.abc import Callable, Iterable

from studyplatform.studies.auditing import guessable_tests
from studyplatform.studies.layout import Layout
from studyplatform.studies.task_mismatch import task_mismatches


def exclusions_of_readers(layout: Layout) -> list[str]:
    """A warning for each rule on viewing that can only exclude those who were excused from it."""
    definition = layout.definition
    showing = [phase for phase, item in definition.pages() if item.shown()]
    return [
        f"Viewing is required, so the exclusion on {rule.measure} leaves out only those who read "
        "the descriptions or stills instead, or whose media failed. That includes anyone who uses "
        "a screen reader."
        for rule in definition.analysis.exclusions
        if rule.measure in ("clips_watched", "sliders_moved") and rule.below is not None
        if showing and all(phase.must_watch for phase in showing)
    ]


CHECKS: list[Callable[[Layout], Iterable[str]]] = [
    task_mismatches,
    guessable_tests,
    exclusions_of_readers,
]
"""Each returns a warning, in plain words, for everything of its kind that it finds."""


def publishing_warnings(layout: Layout) -> list[str]:
    """The warnings of every check, for a draft that can be published or for a version."""
    return [warning for check in CHECKS for warning in check(layout)]
