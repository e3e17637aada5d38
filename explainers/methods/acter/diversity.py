"""How different a failure's counterfactuals are, and how to choose ones that differ."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from explainers.tasks.actions import Actions, ActionSpace


def action_distance(space: ActionSpace, first: Actions, second: Actions) -> float:
    return fmean(space.distance(a, b) for a, b in zip(first, second, strict=True))


def most_different(
    space: ActionSpace,
    chosen: Sequence[Actions],
    pool: Iterable[Actions],
    total: int,
    is_good_enough: Callable[[Actions], bool] = lambda actions: True,
) -> list[Actions]:
    """Add to `chosen`, up to `total`, each time the one furthest from its nearest chosen one.

    A tie goes to the earlier in `pool`.
    """
    picked = list(chosen)
    gaps = {
        actions: min(action_distance(space, actions, other) for other in picked)
        for actions in pool
        if actions not in picked
    }
    while gaps and len(picked) < total:
        best = max(gaps, key=gaps.__getitem__)
        del gaps[best]
        if is_good_enough(best):
            picked.append(best)
            gaps = {a: min(gap, action_distance(space, a, best)) for a, gap in gaps.items()}
    return picked
