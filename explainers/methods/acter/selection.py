"""Choose a study's training and test failures so that no constant answer does well."""

import math
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import hstack, identity

from explainers.core.errors import ExplainerError
from explainers.methods.acter.answer_keys import AnswerKey, answer_key
from explainers.methods.acter.failures import Failure, edited
from explainers.methods.acter.properties import certainty, draw_worlds
from explainers.methods.acter.settings import ActerSettings
from explainers.tasks.futures import tree, without_effect
from explainers.tasks.protocol import Task

MAX_TENTHS_PER_STEP = 3
MAX_TENTHS_PER_ACTION = 4
UNCERTAINTY_WEIGHT = 5.0  # A fix that fails in a fifth of the worlds costs one confusing decision.


@dataclass(frozen=True)
class Candidate:
    failure: Failure
    key: AnswerKey
    drawbacks: float
    """Lower is better: decisions without effect confuse people, and a lucky fix teaches little."""

    @staticmethod
    def from_json(task: Task, row: dict[str, Any]) -> "Candidate":
        key = AnswerKey(row["key"]["step"], tuple(map(task.actions.coerce, row["key"]["actions"])))
        return Candidate(Failure.from_json(task, row["failure"]), key, row["drawbacks"])


def as_candidate(task: Task, failure: Failure, settings: ActerSettings) -> Candidate | None:
    if len(failure.factual) < settings.horizon:
        return None
    root = tree(task, failure.start(task))
    key = answer_key(root, failure.factual, settings.lookahead)
    if key is None:
        return None
    worlds = draw_worlds(root, settings.worlds, np.random.default_rng(failure.episode_seed))
    doubt = 1 - certainty(worlds, edited(failure.factual, key.step, key.actions[0]))
    confusing = sum(without_effect(root, failure.factual))
    return Candidate(failure, key, confusing + UNCERTAINTY_WEIGHT * doubt)


def check_can_balance(sizes: Mapping[str, int], steps: int, actions: Sized | None) -> None:
    """Refuse before playing what no number of episodes could give."""
    for name, size in sizes.items():
        if actions is None:
            raise ExplainerError(f"{name.capitalize()} scenarios need actions that can be listed.")
        by_action = len(actions) * _cap(size, MAX_TENTHS_PER_ACTION)
        if min(steps * _cap(size, MAX_TENTHS_PER_STEP), by_action) < size:
            raise ExplainerError(
                f"With {steps} decisions and {len(actions)} actions, {size} {name} scenarios "
                "cannot have balanced answers. Ask for no such groups, and pick them yourself."
            )


class Pool:
    """Candidates as they are found, and how many places in balanced groups they can fill."""

    def __init__(self, sizes: Mapping[str, int], is_fit: Callable[[Candidate], bool]) -> None:
        self._sizes, self._is_fit = sizes, cache(is_fit)
        self._candidates: list[Candidate] = []
        self._fit: set[Candidate] = set()
        self.places, self.filled = sum(sizes.values()), 0

    @property
    def is_full(self) -> bool:
        return self.filled == self.places

    def add(self, found: Sequence[Candidate]) -> None:
        self._candidates += found
        while found and self._candidates:
            # Each place is worth more than all the asking that sticking to known ones saves.
            costs = [-self.places - 1 - (one in self._fit) for one in self._candidates]
            chosen = _solve(self._candidates, list(self._sizes.values()), costs, must_fill=False)
            assert chosen is not None
            placed = {self._candidates[i] for i in np.flatnonzero(chosen.any(axis=0))}
            self._fit |= set(filter(self._is_fit, placed))
            if not (unfit := placed - self._fit):
                self.filled = len(placed)
                return
            self._candidates = [one for one in self._candidates if one not in unfit]

    def select(self) -> dict[str, list[Candidate]]:
        return select_balanced(self._candidates, self._sizes, self._is_fit)


def select_balanced(
    candidates: Sequence[Candidate],
    sizes: Mapping[str, int],
    is_fit: Callable[[Candidate], bool] = lambda candidate: True,
) -> dict[str, list[Candidate]]:
    """Disjoint groups of the given sizes, with the fewest drawbacks in all.

    Within a group, one step is the key to at most 3 in 10 and one action to at most 4 in 10,
    rounded up. `is_fit` may be slow: it is asked only about those who would be chosen.
    """
    is_fit, left = cache(is_fit), list(candidates)
    while (
        left
        and (chosen := _solve(left, [*sizes.values()], [c.drawbacks for c in left])) is not None
    ):
        groups = [[left[i] for i in np.flatnonzero(row)] for row in chosen]
        unfit = [candidate for group in groups for candidate in group if not is_fit(candidate)]
        if not unfit:
            return dict(zip(sizes, groups, strict=True))
        left = [candidate for candidate in left if candidate not in unfit]
    wanted = " and ".join(f"{size} {name}" for name, size in sizes.items())
    raise ExplainerError(
        f"{len(left)} failures have exactly one lasting fix, which is too few to choose "
        f"{wanted} scenarios with balanced answers. Play more episodes, or ask for fewer."
    )


def _cap(size: int, tenths: int) -> int:
    return math.ceil(size * tenths / 10)


def _solve(
    candidates: Sequence[Candidate],
    sizes: list[int],
    costs: Sequence[float],
    must_fill: bool = True,
) -> np.ndarray | None:
    """An integer programme, with a variable for each group and candidate."""
    keys = [candidate.key for candidate in candidates]
    steps = sorted({key.step for key in keys})
    actions = sorted({action for key in keys for action in key.actions}, key=str)
    by_step = np.array([[key.step == step for key in keys] for step in steps])
    by_action = np.array([[action in key.actions for key in keys] for action in actions])

    def within_each_group(rows: np.ndarray, tenths: int) -> LinearConstraint:
        caps = [_cap(size, tenths) for size in sizes]
        return LinearConstraint(np.kron(np.eye(len(sizes)), rows), ub=np.repeat(caps, len(rows)))

    least = sizes if must_fill else 0
    result = milp(
        np.tile(costs, len(sizes)),
        integrality=1,
        bounds=Bounds(0, 1),
        constraints=[
            LinearConstraint(np.kron(np.eye(len(sizes)), np.ones(len(keys))), least, sizes),
            LinearConstraint(hstack([identity(len(keys))] * len(sizes)), ub=1),
            within_each_group(by_step, MAX_TENTHS_PER_STEP),
            within_each_group(by_action, MAX_TENTHS_PER_ACTION),
        ],
    )
    return result.x.reshape(len(sizes), -1) > 0.5 if result.success else None
