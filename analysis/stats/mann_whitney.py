"""The Mann-Whitney U test with its effect sizes."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from analysis.errors import AnalysisError
from analysis.stats.intervals import Interval, superiority_interval
from analysis.stats.permutation import tail_probability
from analysis.stats.ties import tie_levels

Alternative = Literal["greater", "less", "two-sided"]
ALTERNATIVES: tuple[Alternative, ...] = get_args(Alternative)

EXACT_LIMIT = 500
"""The most values, both groups together, for which `p` is exact. Work grows as its fourth power."""


@dataclass(frozen=True, kw_only=True)
class MannWhitney:
    """One test. U, the alternative and both effect sizes speak of the first group.

    If a group has no values, `method` is "untestable" and every statistic is None.
    """

    measure: str
    groups: tuple[str, str]
    alternative: Alternative
    n: tuple[int, int]
    missing: tuple[int, int]
    method: Literal["exact", "asymptotic", "untestable"] = "untestable"
    u: float | None = None
    p: float | None = None
    p_asymptotic: float | None = None
    rank_biserial: float | None = None
    rank_biserial_interval: Interval | None = None
    superiority: float | None = None
    superiority_interval: Interval | None = None


def check_alternative(alternative: str) -> Alternative:
    if alternative not in ALTERNATIVES:
        raise AnalysisError(
            f"There is no alternative {alternative!r}. Choose greater, less or two-sided."
        )
    return alternative


def compare_groups(
    first: NDArray[np.float64],
    second: NDArray[np.float64],
    *,
    measure: str,
    groups: tuple[str, str],
    alternative: Alternative,
) -> MannWhitney:
    """Test one value per participant, with NaN for a missing one."""
    x, y = first[~np.isnan(first)], second[~np.isnan(second)]
    untested = MannWhitney(
        measure=measure,
        groups=groups,
        alternative=alternative,
        n=(len(x), len(y)),
        missing=(len(first) - len(x), len(second) - len(y)),
    )
    if not len(x) or not len(y):
        return untested
    levels = tie_levels(np.concatenate([x, y]))
    u, p_asymptotic = _asymptotic_test(levels, len(x), alternative)
    is_exact = len(levels) <= EXACT_LIMIT
    superiority = u / (len(x) * len(y))
    low, high = superiority_interval(superiority, len(x), len(y))
    return replace(
        untested,
        method="exact" if is_exact else "asymptotic",
        u=u,
        p=_exact_p(levels, len(x), u, alternative) if is_exact else p_asymptotic,
        p_asymptotic=p_asymptotic,
        rank_biserial=2 * superiority - 1,
        rank_biserial_interval=(2 * low - 1, 2 * high - 1),
        superiority=superiority,
        superiority_interval=(low, high),
    )


def _asymptotic_test(
    levels: NDArray[np.int64], n_first: int, alternative: Alternative
) -> tuple[float, float]:
    x, y = levels[:n_first], levels[n_first:]
    if not levels.any():  # All tied: U has no variance to divide by.
        return len(x) * len(y) / 2, 1.0
    u, p = stats.mannwhitneyu(x, y, alternative=alternative, method="asymptotic")
    return float(u), float(p)


def _exact_p(levels: NDArray[np.int64], n_first: int, u: float, alternative: Alternative) -> float:
    observed, largest = round(2 * u), 2 * n_first * (len(levels) - n_first)
    at_most, at_least = {
        "greater": (-1, observed),
        "less": (observed, largest + 1),
        # As far from the mean on either side. Ties skew U, so doubling one tail would be wrong.
        "two-sided": sorted([observed, largest - observed]),
    }[alternative]
    blocks = np.bincount(levels).tolist()
    return tail_probability(blocks, n_first, at_most=at_most, at_least=at_least)
