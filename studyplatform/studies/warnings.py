"""Warnings at publishing: what would weaken a study, but does not keep it from running."""

from collections.abc import Callable, Iterable

from studyplatform.studies.layout import Layout
from studyplatform.studies.task_mismatch import task_mismatches

CHECKS: list[Callable[[Layout], Iterable[str]]] = [task_mismatches]
"""Each returns a warning, in plain words, for everything of its kind that it finds."""


def publishing_warnings(layout: Layout) -> list[str]:
    """The warnings of every check, for a draft that can be published or for a version."""
    return [warning for check in CHECKS for warning in check(layout)]
