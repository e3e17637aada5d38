"""Turning a column of text into numbers, flags or group names without guessing."""

import numpy as np
import pandas as pd

from analysis.readers.names import fold, quote
from analysis.readers.table import Table

NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
TWO_CHOICES = r"[1-9],[1-9]"
LARGEST_NUMBER = 1e100  # Beyond this, sums of squares overflow.
TRUE_WORDS = {"1", "1.0", "true", "yes"}
FALSE_WORDS = {"", "0", "0.0", "false", "no"}


def read_numbers(table: Table, name: str) -> pd.Series:
    """Return a column as floats, with NaN for blank cells and for nothing else."""
    cells = table.column(name).str.replace("\N{MINUS SIGN}", "-")
    filled = cells[cells != ""]
    if len(words := filled[~filled.str.fullmatch(NUMBER)]):
        raise table.refusal(
            words, "is not a number. Write a number, or leave the cell blank if it is missing."
        )
    _check_decimal_marks(table, filled)
    values = cells.map(lambda cell: float(cell.replace(",", ".")) if cell else np.nan).astype(float)
    if len(huge := cells[values.abs() > LARGEST_NUMBER]):
        raise table.refusal(huge, "is too large to be a measurement. Correct the cell.")
    return values


def has_decimal_commas(table: Table, name: str) -> bool:
    return bool(table.column(name).str.contains(",").any())


def read_flags(table: Table, name: str) -> pd.Series:
    cells = table.column(name)
    words = cells.str.casefold()
    if len(unclear := cells[~words.isin(TRUE_WORDS | FALSE_WORDS)]):
        raise table.refusal(unclear, "is neither true nor false. Write 1 or 0.")
    return words.isin(TRUE_WORDS)


def read_groups(table: Table, name: str) -> list[str]:
    """Return the group names in a column, sorted so that row order cannot change a result."""
    cells = table.column(name)
    spellings: dict[str, str] = {}
    for group in cells[cells != ""].unique():
        first = spellings.setdefault(fold(group), group)
        if first != group:
            raise table.refusal(
                cells[cells == group],
                f"differs from {quote(first)} only in letter case or spacing. "
                "Spell each group in one way.",
            )
    return [spellings[key] for key in sorted(spellings)]


def _check_decimal_marks(table: Table, filled: pd.Series) -> None:
    commas = filled[filled.str.contains(",")]
    points = filled[filled.str.contains(".", regex=False)]
    # Spreadsheets separate cells by semicolons where the comma is the decimal mark.
    comma_locale = table.delimiter == ";"
    if len(commas) and len(points):
        raise table.refusal(
            commas, f"has a comma, but row {points.index[0]} has a point. Use one decimal mark."
        )
    doubtful = points if comma_locale else commas
    if len(doubtful) and doubtful.str.fullmatch(THOUSANDS).all():
        raise table.refusal(
            doubtful,
            "could have a decimal mark or a thousands separator. Remove thousands separators, "
            f"and write decimals with a {'comma' if comma_locale else 'point'}.",
        )
    if len(commas) and not comma_locale and commas.str.fullmatch(TWO_CHOICES).all():
        raise table.refusal(
            commas, "could be a decimal number or two ticked choices. Write decimals with a point."
        )
