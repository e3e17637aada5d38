"""A method's properties and diversity over many failures (the paper's sections 3.2 and 4.4).

As in the authors' results, coverage is over the solved failures, and each diversity is the mean
over all pairs of counterfactuals of the same failure. Equations 11 and 13 print sums.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from explainers.methods.acter.diversity import action_distance
from explainers.methods.acter.explanation import Counterfactual
from explainers.tasks.actions import ActionSpace


class Metrics:
    """Running means, so that memory does not grow with the number of failures."""

    def __init__(self, space: ActionSpace) -> None:
        self._space = space
        self._totals: dict[str, float] = defaultdict(float)
        self._counts: dict[str, int] = defaultdict(int)

    def add(self, fixes: Sequence[Counterfactual]) -> None:
        """All of one failure's counterfactuals."""
        self.note("solved", bool(fixes))
        if fixes:
            self.note("coverage", len(fixes))
        for fix in fixes:
            for name, value in _properties(fix).items():
                self.note(name, value)
        for a, b in combinations(fixes, 2):
            pairs = zip(_properties(a).values(), _properties(b).values(), strict=True)
            self.note("property_diversity", sum((x - y) ** 2 for x, y in pairs))
            self.note("action_diversity", action_distance(self._space, a.actions, b.actions))

    def note(self, name: str, value: float) -> None:
        self._totals[name] += value
        self._counts[name] += 1

    def means(self) -> dict[str, float]:
        """A mean of nothing is left out."""
        return {name: total / self._counts[name] for name, total in self._totals.items()}


def _properties(fix: Counterfactual) -> dict[str, float]:
    return {
        "proximity": fix.proximity,
        "sparsity": fix.sparsity / len(fix.actions),  # As Table 3 prints it.
        "certainty": 1.0 if fix.certainty == "deterministic" else fix.certainty,
        "recency": fix.recency,
    }
