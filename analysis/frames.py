"""Tests on a pandas DataFrame, for use as a library."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.groups import find_pair
from analysis.readers.columns import read_groups, read_numbers
from analysis.readers.table import Table
from analysis.stats.mann_whitney import Alternative, MannWhitney, check_alternative, compare_groups


def mann_whitney(
    table: pd.DataFrame,
    measure: str,
    group: str,
    groups: Sequence[str | int],
    alternative: Alternative = "two-sided",
) -> MannWhitney:
    """Compare two groups on one measure, without correction for other tests.

    Every row counts as one participant, so apply exclusions first. Missing values are dropped and
    counted. `alternative="greater"` asks whether the first of `groups` tends to be higher.
    """
    alternative = check_alternative(alternative)
    text = Table(table.astype(object).map(_as_text).rename(columns=str).astype(str), "the table")
    wanted = groups if isinstance(groups, str) else [_as_text(name) for name in groups]
    pair = find_pair(wanted, read_groups(text, group), group)
    compared = text.where(text.column(group).isin(pair))
    values = read_numbers(compared, measure).to_numpy()
    in_first = (compared.column(group) == pair[0]).to_numpy()
    return compare_groups(
        values[in_first],
        values[~in_first],
        measure=text.name_of(measure),
        groups=pair,
        alternative=alternative,
    )


def _as_text(cell: object) -> str:
    """Write a cell as a file would hold it, so that frames and files pass the same checks."""
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    if isinstance(cell, float | np.floating):
        return repr(float(cell)).removesuffix(".0")
    return str(cell).strip()
