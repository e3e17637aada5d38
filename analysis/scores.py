"""The checked numbers of each group on each measure."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.readers.columns import read_numbers
from analysis.readers.manifest import Measure
from analysis.readers.table import Table

ROUNDING_SLACK = 1e-9

Scores = dict[tuple[str, str], NDArray[np.float64]]
"""By measure and group: one value per participant, NaN where it is missing."""


def read_scores(
    table: Table, measures: Iterable[Measure], group_column: str, groups: Sequence[str]
) -> Scores:
    membership = table.column(group_column)
    scores = {}
    for measure in measures:
        values = read_numbers(table, measure.name)
        _check_scale(table, measure, values)
        for group in groups:
            scores[measure.name, group] = values[membership == group].to_numpy()
    return scores


def _check_scale(table: Table, measure: Measure, values: pd.Series) -> None:
    """Refuse a code such as 6 for "prefer not to say", which would rank as a top rating."""
    low = -np.inf if measure.minimum is None else measure.minimum
    high = np.inf if measure.maximum is None else measure.maximum
    if measure.points:
        on_scale = values.isin(measure.points)
    else:
        on_scale = values.between(low - ROUNDING_SLACK, high + ROUNDING_SLACK)
    if len(outside := table.column(measure.name)[values.notna() & ~on_scale]):
        raise table.refusal(
            outside,
            f"is not on this measure's scale of {low:g} to {high:g}. "
            "Correct it, or leave the cell blank if it stands for a missing answer.",
        )
