"""Choose a study's training and test scenarios so that no constant answer does well."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np

from explainers.core.errors import ExplainerError
from explainers.core.scenario import AnswerKey, Scenario

MAX_TENTHS_PER_STEP = 3
MAX_TENTHS_PER_ACTION = 4

Member = TypeVar("Member")


@dataclass(frozen=True)
class Candidate:
    episode_seed: int
    key: AnswerKey
    drawbacks: float
    """Lower is better."""
    subject: Any = field(default=None, compare=False)
    """The failure or the scenario that it stands for."""


@dataclass(frozen=True)
class Groups:
    """The groups to fill. They share no episode, and each has balanced answers.

    In a group, one step is the key to at most 3 in 10 and one action to at most 4 in 10, rounded
    up. Where there are too few steps or actions for that, each gets an even share.
    """

    sizes: Mapping[str, int]
    steps: int
    actions: int

    def select(
        self, candidates: Sequence[Candidate], is_fit: Callable[[Candidate], bool] | None = None
    ) -> dict[str, list[Candidate]] | None:
        """The groups with the fewest drawbacks in all, or None if they cannot be filled.

        `is_fit` may be slow: it is asked only about those who would be chosen.
        """
        is_fit, left = cache(is_fit or bool), list(candidates)
        while left and (chosen := self.solve(left, [c.drawbacks for c in left])) is not None:
            groups = [[left[i] for i in np.flatnonzero(row)] for row in chosen]
            unfit = [candidate for group in groups for candidate in group if not is_fit(candidate)]
            if not unfit:
                return dict(zip(self.sizes, groups, strict=True))
            left = [candidate for candidate in left if candidate not in unfit]
        return None

    def too_few(self, found: str) -> ExplainerError:
        wanted = " and ".join(f"{size} {name}" for name, size in self.sizes.items())
        return ExplainerError(
            f"{found}, which is too few to choose {wanted} scenarios with balanced answers. "
            "Play more episodes, or ask for fewer."
        )

    def solve(
        self, candidates: Sequence[Candidate], costs: Sequence[float], must_fill: bool = True
    ) -> np.ndarray | None:
        """(groups, candidates): who goes where, by an integer programme."""
        from scipy.optimize import Bounds, LinearConstraint, milp
        from scipy.sparse import coo_array, hstack

        sizes, keys = [*self.sizes.values()], [candidate.key for candidate in candidates]
        steps = sorted({key.step for key in keys if key.step is not None})
        actions = sorted({action for key in keys for action in key.actions}, key=str)
        by_step = np.array([[key.step == step for key in keys] for step in steps])
        by_action = np.array([[action in key.actions for key in keys] for action in actions])
        rows: dict[int, int] = {}
        episodes = [rows.setdefault(one.episode_seed, len(rows)) for one in candidates]
        by_episode = coo_array((np.ones(len(keys)), (episodes, range(len(keys)))))

        def within_each_group(answers: np.ndarray, tenths: int, count: int) -> Any:
            caps = [max(math.ceil(size * tenths / 10), math.ceil(size / count)) for size in sizes]
            matrix = np.kron(np.eye(len(sizes)), answers)
            return LinearConstraint(matrix, ub=np.repeat(caps, len(answers)))

        least = sizes if must_fill else 0
        constraints = [
            LinearConstraint(np.kron(np.eye(len(sizes)), np.ones(len(keys))), least, sizes),
            LinearConstraint(hstack([by_episode] * len(sizes)), ub=1),
            *([within_each_group(by_step, MAX_TENTHS_PER_STEP, self.steps)] if steps else []),
            within_each_group(by_action, MAX_TENTHS_PER_ACTION, self.actions),
        ]
        costs_of_all = np.tile(costs, len(sizes))
        result = milp(costs_of_all, integrality=1, bounds=Bounds(0, 1), constraints=constraints)
        return result.x.reshape(len(sizes), -1) > 0.5 if result.success else None


class Pool:
    """Candidates as they are found, and how many places in the groups they can fill."""

    def __init__(self, groups: Groups, is_fit: Callable[[Candidate], bool]) -> None:
        self._groups, self._is_fit = groups, cache(is_fit)
        self._fit: set[Candidate] = set()
        self.candidates: list[Candidate] = []
        self.places, self.filled = sum(groups.sizes.values()), 0

    @property
    def is_full(self) -> bool:
        return self.filled == self.places

    def add(self, found: Sequence[Candidate]) -> None:
        self.candidates += found
        while found and self.candidates:
            # Each place is worth more than all the asking that sticking to known ones saves.
            costs = [-self.places - 1 - (one in self._fit) for one in self.candidates]
            chosen = self._groups.solve(self.candidates, costs, must_fill=False)
            assert chosen is not None
            placed = {self.candidates[i] for i in np.flatnonzero(chosen.any(axis=0))}
            self._fit |= set(filter(self._is_fit, placed))
            if not (unfit := placed - self._fit):
                self.filled = len(placed)
                return
            self.candidates = [one for one in self.candidates if one not in unfit]

    def select(self) -> dict[str, list[Candidate]] | None:
        return self._groups.select(self.candidates, self._is_fit)


def named(groups: Mapping[str, Sequence[Member]]) -> dict[str, Member]:
    """The members of the groups as training-01, training-02, ..., testing-01, ..."""
    return {
        f"{group}-{number:02}": member
        for group, members in groups.items()
        for number, member in enumerate(members, start=1)
    }


def choose_for_study(
    scenarios: Sequence[Scenario], sizes: Mapping[str, int], actions: int
) -> list[Scenario]:
    """Balanced groups of the earliest scenarios that have a key.

    A test of the next action loses its explanations, since they would give the answer away.
    """
    candidates = [
        Candidate(one.episode_seed, one.key, rank, one)
        for rank, one in enumerate(scenarios)
        if one.key
    ]
    steps = max((len(one.branches["factual"]) for one in scenarios), default=1)
    groups = Groups(sizes, steps, actions)
    if (chosen := groups.select(candidates)) is None:
        raise groups.too_few(f"{len(candidates)} of {len(scenarios)} scenarios have an answer key")

    def renamed(name: str, one: Scenario) -> Scenario:
        is_secret = name.startswith("testing") and one.asks_next_action
        kept = {role: view for role, view in one.views.items() if role == "plain" or not is_secret}
        return replace(one, id=name, views=kept)

    return [renamed(name, candidate.subject) for name, candidate in named(chosen).items()]
