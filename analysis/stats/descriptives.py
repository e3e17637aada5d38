"""What one group answered on one measure."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.stats.intervals import Interval, mean_interval


@dataclass(frozen=True, kw_only=True)
class Description:
    measure: str
    group: str
    n: int
    missing: int
    counts: tuple[int, ...]
    """For a rating, the participants at each point of the scale from the lowest. Else empty."""
    mean: float | None = None
    mean_interval: Interval | None = None
    sd: float | None = None
    median: float | None = None
    quartiles: Interval | None = None
    range: Interval | None = None


def describe(
    values: NDArray[np.float64],
    *,
    measure: str,
    group: str,
    points: range,
    minimum: float | None,
    maximum: float | None,
) -> Description:
    """Describe one value per participant, with NaN for a missing one."""
    given = values[~np.isnan(values)]
    counted = Description(
        measure=measure,
        group=group,
        n=len(given),
        missing=len(values) - len(given),
        counts=tuple(int((given == point).sum()) for point in points),
    )
    if not len(given):
        return counted
    lowest, lower, median, upper, highest = np.percentile(given, [0, 25, 50, 75, 100]).tolist()
    return replace(
        counted,
        mean=float(given.mean()),
        mean_interval=_within(mean_interval(given), minimum, maximum),
        sd=float(given.std(ddof=1)) if len(given) > 1 else None,
        median=median,
        quartiles=(lower, upper),
        range=(lowest, highest),
    )


def _within(
    interval: Interval | None, minimum: float | None, maximum: float | None
) -> Interval | None:
    if interval is None:
        return None
    low, high = interval
    return (
        low if minimum is None else max(low, minimum),
        high if maximum is None else min(high, maximum),
    )
