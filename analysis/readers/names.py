"""Matching a name that a user typed against the names in a file."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from analysis.errors import AnalysisError

MAX_LISTED = 12
MAX_QUOTED_CHARACTERS = 60


def find_name(wanted: str, names: Sequence[str], *, kind: str, where: str) -> str:
    """Return the file's spelling of `wanted`, which may differ in letter case and spacing."""
    if wanted in names:
        return wanted
    matches = {name for name in names if fold(name) == fold(wanted)}
    if len(matches) == 1:
        return matches.pop()
    raise AnalysisError(f"There is no {kind} {quote(wanted)} in {where}. {_hint(wanted, names)}")


def fold(name: str) -> str:
    return " ".join(name.split()).casefold()


def quote(text: str) -> str:
    too_long = len(text) > MAX_QUOTED_CHARACTERS
    return repr(text[:MAX_QUOTED_CHARACTERS] + "..." if too_long else text)


def listing(names: Iterable[str]) -> str:
    quoted = [quote(name) for name in names]
    more = len(quoted) - MAX_LISTED
    return ", ".join(quoted[:MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def _hint(wanted: str, names: Sequence[str]) -> str:
    spelling = {fold(name): name for name in names if name}
    if nearest := get_close_matches(fold(wanted), spelling):
        return f"Did you mean {' or '.join(quote(spelling[name]) for name in nearest)}?"
    return f"Choose from {listing(spelling.values())}." if spelling else "It has none."
