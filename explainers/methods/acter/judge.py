"""The rules of the search for one failure: what may change, what is valid, and what is better."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from explainers.methods.acter import properties
from explainers.methods.acter.failures import edited
from explainers.tasks.actions import Action, Actions
from explainers.tasks.futures import Branch


class Score(NamedTuple):
    """All to be minimised."""

    proximity: float
    sparsity: int
    recency: float
    doubt: float
    """1 - certainty."""


class Judge:
    """All candidates are scored in the same resampled worlds."""

    def __init__(
        self,
        root: Branch,
        factual: Actions,
        worlds: list[Branch],
        lookahead: int,
        locked: Collection[int] = (),
        forbidden: Collection[Action] = (),
    ) -> None:
        self.root, self.factual, self.worlds, self.lookahead = root, factual, worlds, lookahead
        self.space = root.meter.task.actions
        self._locked, self._forbidden = locked, forbidden

    def is_allowed(self, step: int, action: Action) -> bool:
        is_change = action != self.factual[step]
        return not (is_change and (step in self._locked or action in self._forbidden))

    def options(self, step: int) -> list[Action]:
        """Of actions that do the same, the first here is the plainest name."""
        taken, idle = self.factual[step], self.space.idle
        names = (taken, *([] if idle is None else [idle]), *self.space.around(taken))
        return [action for action in dict.fromkeys(names) if self.is_allowed(step, action)]

    def distinct_options(self, branch: Branch, step: int) -> list[tuple[Action, Branch]]:
        """One action for each outcome, beginning with the factual one."""
        outcomes: dict[Branch, Action] = {}
        for action in self.options(step):
            outcomes.setdefault(branch.after(action), action)
        return [(action, outcome) for outcome, action in outcomes.items()]

    def plainest(self, actions: Actions) -> Actions:
        """Undo edits that are not allowed or do nothing, and give each other its plainest name."""
        branch, plain = self.root, []
        for step, action in enumerate(actions):
            taken = self.factual[step]
            name = action if self.is_allowed(step, action) and not branch.is_over else taken
            reached = branch.after(name)
            if name != taken and self.root.meter.task.fingerprint(reached.moment) is not None:
                name = next(a for a in (*self.options(step), name) if branch.after(a) is reached)
            plain.append(name)
            branch = reached
        return tuple(plain)

    def single_edits(self, step: int) -> Iterator[Actions]:
        before = self.root.follow(self.factual[:step])
        return (edited(self.factual, step, a) for a, _ in self.distinct_options(before, step)[1:])

    def invalidity(self, actions: Actions) -> int:
        """0 if the fix lasts, 1 if it only postpones the failure, more the sooner it fails."""
        end = self.root.follow(actions)
        if end.is_lost:
            return 2 + len(actions) - end.depth
        return 0 if end.can_survive(self.lookahead, actions[-1]) else 1

    def effort(self, actions: Actions) -> properties.Effort:
        return properties.effort(self.space, self.factual, actions)

    def doubt(self, actions: Actions, limit: float = 1.0) -> float:
        """The share of worlds lost. Counting stops as soon as that is over `limit`."""
        lost = 0
        for world in self.worlds:
            lost += world.follow(actions).is_lost
            if lost / len(self.worlds) > limit:
                break
        return lost / len(self.worlds)

    def score(self, actions: Actions) -> Score:
        return Score(*self.effort(actions), self.doubt(actions))


def dominates(first: tuple[float, ...], second: tuple[float, ...]) -> bool:
    return first != second and all(a <= b for a, b in zip(first, second, strict=True))


def pareto_front(scores: Mapping[Actions, Score]) -> dict[Actions, Score]:
    """Sequences with equal scores all stay."""
    best: list[Score] = []
    for score in sorted(set(scores.values())):  # Only an earlier one can dominate.
        if not any(dominates(other, score) for other in best):
            best.append(score)
    return {actions: score for actions, score in scores.items() if score in best}
