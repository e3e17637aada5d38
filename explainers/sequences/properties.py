"""The five properties of a counterfactual sequence (Gajcin and Dusparic, section 3.2)."""

from collections.abc import Sequence

import numpy as np

from explainers.sequences.branches import Branch, plainest
from explainers.sequences.failures import Actions, Failure
from explainers.tasks.protocol import Task


def changed_steps(factual: Actions, actions: Actions) -> list[int]:
    return [step for step, (a, b) in enumerate(zip(factual, actions, strict=True)) if a != b]


def sparsity(factual: Actions, actions: Actions) -> int:
    return len(changed_steps(factual, actions))


def proximity(factual: Actions, actions: Actions) -> float:
    return sparsity(factual, actions) / len(factual)


def recency(factual: Actions, actions: Actions) -> float:
    """Lower for later changes: the i-th last action weighs 2i / (k(k+1)).

    The paper's Equation 8 has lost the i.
    """
    k = len(factual)
    return 2 * sum(k - step for step in changed_steps(factual, actions)) / (k * (k + 1))


def certainty(worlds: Sequence[Branch], actions: Actions) -> float:
    return sum(not world.follow(actions).moment.failed for world in worlds) / len(worlds)


def draw_worlds(failure: Failure, count: int, rng: np.random.Generator) -> list[Branch]:
    return [Branch(failure.start.resampled(rng)) for _ in range(count)]


class Judge:
    """Scores the candidates for one failure, all in the same resampled worlds."""

    def __init__(self, task: Task, failure: Failure, lookahead: int, worlds: list[Branch]) -> None:
        self.task = task
        self.factual = failure.factual
        self.root = Branch(failure.start)
        self.lookahead = lookahead
        self.worlds = worlds

    def plainest(self, actions: Actions) -> Actions:
        return plainest(self.task, self.root, self.factual, actions)

    def invalidity(self, actions: Actions) -> int:
        """0 if the fix lasts, 1 if it only postpones the failure, more the sooner it fails."""
        end = self.root.follow(actions)
        if end.moment.failed:
            return 2 + len(actions) - end.depth
        return 0 if end.can_survive(self.lookahead, len(self.task.actions)) else 1

    def objectives(self, actions: Actions) -> tuple[float, float, float, float]:
        """Proximity, sparsity, 1 - certainty and recency: all to be minimised."""
        return (
            proximity(self.factual, actions),
            sparsity(self.factual, actions),
            1 - certainty(self.worlds, actions),
            recency(self.factual, actions),
        )
