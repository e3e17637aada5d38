"""Warnings at publishing: what would weaken a study, but does not keep it from running."""

from collections.abc import Callable, Iterable

from studyplatform.studies.layout import Layout

CHECKS: list[Callable[[Layout], Iterable[str]]] = []
"""Each returns a warning, in plain words, for everything of its kind that it finds."""


def publishing_warnings(layout: Layout) -> list[str]:
    """The warnings of every check, for a draft that can be published or for a version."""
    return [warning for check in CHECKS for warning in check(layout)]
