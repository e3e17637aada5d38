"""The exact permutation p-value of Mann-Whitney's U, given the ties.

Under the null hypothesis every choice of the first group from the pooled values is equally
likely. A dynamic programme counts those choices by their U, one block of tied values at a time.
It counts the lower and the upper half of the values apart and joins them only for the tail that
is wanted, which takes a fraction of the work of one full pass.

U is doubled throughout, so that the half which a tied pair adds is a whole number.
"""

from collections.abc import Sequence
from itertools import accumulate
from math import comb

import numpy as np
from numpy.typing import NDArray

Counts = list[NDArray[np.float64]]
"""`counts[k][d]` is the number of ways to put k values in the first group with a doubled U of d."""


def tail_probability(blocks: Sequence[int], n_first: int, *, at_most: int, at_least: int) -> float:
    """Return P(2U <= at_most or 2U >= at_least). `blocks` are the tie sizes in ascending value."""
    if at_least - at_most <= 1:
        return 1.0
    total = sum(blocks)
    sizes = [0, *accumulate(blocks)]
    cut = min(range(len(sizes)), key=lambda index: abs(2 * sizes[index] - total))
    lower, upper = _count(blocks[:cut], n_first), _count(blocks[cut:], n_first)
    extreme = ordinary = 0.0
    for k, lower_ways in enumerate(lower):
        if n_first - k >= len(upper):
            continue
        upper_ways = upper[n_first - k]
        # Each upper value of the first group beats each lower value of the second.
        so_far = np.arange(len(lower_ways)) + 2 * (n_first - k) * (sizes[cut] - k)
        tails, middle = _split(upper_ways, at_most - so_far, at_least - so_far)
        extreme += float((lower_ways * tails).sum())
        ordinary += float((lower_ways * middle).sum())
    return extreme / (extreme + ordinary)


def _count(blocks: Sequence[int], most_chosen: int) -> Counts:
    counts: Counts = [np.ones(1)]
    seen = 0
    for size in blocks:
        counts = _add_block(counts, seen, size, most_chosen)
        seen += size
    return counts


def _add_block(counts: Counts, seen: int, size: int, most_chosen: int) -> Counts:
    """Extend the counts over `seen` values by `size` tied values that are larger than them all."""
    total = seen + size
    extended = [np.zeros(2 * k * (total - k) + 1) for k in range(min(total, most_chosen) + 1)]
    choices = [float(comb(size, taken)) for taken in range(size + 1)]
    for k, ways in enumerate(counts):
        for taken in range(min(size, most_chosen - k) + 1):
            gain = taken * (2 * (seen - k) + size - taken)
            added = ways if choices[taken] == 1 else choices[taken] * ways
            extended[k + taken][gain : gain + len(ways)] += added
    return extended


def _split(
    ways: NDArray[np.float64], at_most: NDArray[np.int64], at_least: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each pair of bounds, sum the ways in the two tails and the ways between them."""
    # Each tail is summed from its own end: a difference of large sums would lose a tiny p.
    before = np.concatenate([[0.0], np.cumsum(ways)])
    onwards = np.concatenate([np.cumsum(ways[::-1])[::-1], [0.0]])
    start, stop = np.clip(at_most + 1, 0, len(ways)), np.clip(at_least, 0, len(ways))
    return before[start] + onwards[stop], before[stop] - before[start]
