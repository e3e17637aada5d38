"""Deciding which values are tied."""

import numpy as np
from numpy.typing import NDArray

# Above the noise of float arithmetic and of a spreadsheet's 15 digits, below any measurement.
RELATIVE_TOLERANCE = 1e-13


def tie_levels(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Number the distinct values 0, 1, ... upwards. Values apart by rounding alone share one."""
    distinct, positions = np.unique(values, return_inverse=True)
    # The floor ties 0.1 + 0.2 - 0.3 with 0, and shrinks for data that are tiny throughout.
    floor = min(1.0, np.abs(distinct).max())
    is_step = np.diff(distinct) > RELATIVE_TOLERANCE * np.maximum(np.abs(distinct[1:]), floor)
    return np.concatenate([[0], np.cumsum(is_step)])[positions]
