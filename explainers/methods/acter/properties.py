"""The properties of a counterfactual sequence (Gajcin and Dusparic, section 3.2).

Validity, the fifth, is the `Judge`'s to decide.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from explainers.tasks.actions import Actions, ActionSpace
from explainers.tasks.futures import Branch

Certainty = float | Literal["deterministic"]


class Effort(NamedTuple):
    """What a change costs, known without simulating. Each only grows as more is changed."""

    proximity: float
    sparsity: int
    recency: float


def effort(space: ActionSpace, factual: Actions, actions: Actions) -> Effort:
    """`actions` may be only the beginning of a sequence, the rest being unchanged.

    The i-th last action weighs 2i / (k(k+1)) in recency. The paper's Equation 8 has lost the i.
    """
    k = len(factual)
    changed = [step for step, action in enumerate(actions) if action != factual[step]]
    distance = sum(space.distance(factual[step], actions[step]) for step in changed)
    age = sum(k - step for step in changed)
    # Rounded, so that the order of a sum cannot break a tie.
    return Effort(round(distance / k, 12), len(changed), 2 * age / (k * (k + 1)))


def draw_worlds(root: Branch, count: int, rng: np.random.Generator) -> list[Branch]:
    meter = root.meter
    return [Branch(meter, meter.task.resampled(root.moment, rng)) for _ in range(count)]


def certainty(worlds: Sequence[Branch], actions: Actions) -> float:
    return sum(not world.follow(actions).is_lost for world in worlds) / len(worlds)


def goes_the_same(root: Branch, worlds: Sequence[Branch], actions: Actions) -> bool:
    """Whether resampling changes nothing at all that can be observed along `actions`."""
    paths = (actions[:steps] for steps in range(len(actions), 0, -1))
    return all(_look_alike(root.follow(p), world.follow(p)) for p in paths for world in worlds)


def _look_alike(first: Branch, second: Branch) -> bool:
    if (first.is_lost, first.moment.reward) != (second.is_lost, second.moment.reward):
        return False
    return data_equivalence(first.moment.observation, second.moment.observation, exact=True)
