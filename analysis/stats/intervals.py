"""Two-sided 95% confidence intervals."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats

from analysis.stats.ties import tie_levels

CONFIDENCE = 0.95

Interval = tuple[float, float]


def superiority_interval(estimate: float, n_first: int, n_second: int) -> Interval:
    """Return Newcombe's score interval for the probability of superiority.

    Its variance (Hanley and McNeil's, with the mean group size for both groups) is taken at each
    candidate value and not at the estimate, so groups that do not overlap still get a width.
    """
    lower = _lower_limit(estimate, n_first, n_second)
    return lower, 1 - _lower_limit(1 - estimate, n_first, n_second)


def mean_interval(values: NDArray[np.float64]) -> Interval | None:
    """Return Student's interval for a mean, or None if the values show no spread to base it on."""
    if len(values) < 2 or not tie_levels(values).any():
        return None
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1) * stats.sem(values)
    return float(values.mean() - margin), float(values.mean() + margin)


def _lower_limit(estimate: float, n_first: int, n_second: int) -> float:
    if estimate == 0:
        return 0.0
    z = stats.norm.ppf((1 + CONFIDENCE) / 2)
    others = (n_first + n_second) / 2 - 1

    def excess(theta: float) -> float:
        inflation = 1 + others * ((1 - theta) / (2 - theta) + theta / (1 + theta))
        variance = theta * (1 - theta) * inflation / (n_first * n_second)
        return estimate - theta - z * variance**0.5

    # An estimate of 1 is itself a root, so the search stops just short of it.
    return float(optimize.brentq(excess, 0, min(estimate, 1 - 1e-12), xtol=1e-14))
