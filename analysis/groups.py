"""Choosing the two groups of a comparison."""

from collections.abc import Sequence

from analysis.errors import AnalysisError
from analysis.readers.names import find_name, listing, quote


def find_pair(wanted: Sequence[str], available: Sequence[str], column: str) -> tuple[str, str]:
    if isinstance(wanted, str) or len(wanted) != 2:
        raise AnalysisError(f"A comparison takes exactly two group names, not {wanted!r}.")
    where = f"column {quote(column)}"
    first, second = (find_name(name, available, kind="group", where=where) for name in wanted)
    if first == second:
        raise AnalysisError(f"{quote(first)} cannot be compared with itself. Name two groups.")
    return first, second


def only_pair(available: Sequence[str], column: str) -> tuple[str, str]:
    if len(available) > 2:
        raise AnalysisError(
            f"Column {quote(column)} has {len(available)} groups: {listing(available)}. "
            "Choose two with --compare A B."
        )
    if len(available) < 2:
        found = f"only the group {listing(available)}" if available else "no group to analyse"
        raise AnalysisError(
            f"Column {quote(column)} has {found}. Choose a column with two groups with --group."
        )
    return available[0], available[1]
