"""Measure and word the sequences that are given to the user."""

from collections.abc import Container, Iterable
from itertools import islice

import numpy as np

from explainers.agents.evaluation import play
from explainers.agents.interface import Agent
from explainers.methods.acter import properties
from explainers.methods.acter.baselines import BASELINES, q_values_of
from explainers.methods.acter.explanation import BaselineResult, Counterfactual
from explainers.methods.acter.failures import Failure
from explainers.methods.acter.judge import Judge
from explainers.tasks.actions import Actions
from explainers.tasks.futures import Branch
from explainers.tasks.protocol import Task

AGENT_FOLLOW_UP_STEPS = 3
DETERMINISM_WORLDS = 20


class Reporter:
    def __init__(
        self,
        task: Task,
        agent: Agent,
        failure: Failure,
        judge: Judge,
        worlds: int,
        rng: np.random.Generator,
    ) -> None:
        self._task, self._agent, self._failure, self._judge = task, agent, failure, judge
        # A few worlds might agree by chance, and pass for a deterministic environment.
        self._witnesses = properties.draw_worlds(judge.root, max(worlds, DETERMINISM_WORLDS), rng)
        self._worlds = self._witnesses[:worlds]

    def confirm(self, actions: Actions) -> None:
        end = self._judge.root.follow(actions).moment
        self._task.confirm(self._failure.episode_seed, self._failure.prefix + actions, end)

    def describe(
        self, sequences: Iterable[Actions], front: Container[Actions]
    ) -> tuple[Counterfactual, ...]:
        def rank(fix: Counterfactual) -> tuple[object, ...]:
            certainty = 1.0 if fix.certainty == "deterministic" else fix.certainty
            return (
                not fix.on_front,
                fix.sparsity,
                -certainty,
                fix.recency,
                fix.proximity,
                fix.actions,
            )

        return tuple(sorted((self._describe(a, a in front) for a in sequences), key=rank))

    def baseline(self, name: str, front: Container[Actions]) -> BaselineResult:
        judge = self._judge
        states = [judge.root.follow(judge.factual[:step]) for step in range(len(judge.factual))]
        step = BASELINES[name](q_values_of(self._agent), states)
        if step is None:
            return BaselineResult(None, ())
        valid = (edit for edit in judge.single_edits(step) if judge.invalidity(edit) == 0)
        return BaselineResult(step + 1, self.describe(valid, front))

    def _describe(self, actions: Actions, on_front: bool) -> Counterfactual:
        self.confirm(actions)
        root, label = self._judge.root, self._task.actions.label
        effort, end = self._judge.effort(actions), root.follow(actions)
        ends_episode = end.moment.ended
        is_fixed = properties.goes_the_same(root, self._witnesses, actions)
        changes = (
            f"at decision {step}, “{label(new)}” instead of “{label(old)}”"
            for step, (old, new) in enumerate(zip(self._judge.factual, actions, strict=True), 1)
            if old != new
        )
        return Counterfactual(
            actions,
            proximity=effort.proximity,
            sparsity=effort.sparsity,
            certainty="deterministic" if is_fixed else properties.certainty(self._worlds, actions),
            recency=effort.recency,
            on_front=on_front,
            agent_survives=self._agent_survives(end),
            ends_episode=ends_episode,
            summary="; ".join(changes) + " (the episode then ends)" * ends_episode,
        )

    def _agent_survives(self, end: Branch) -> bool:
        steps = islice(play(self._task, self._agent, end.moment), AGENT_FOLLOW_UP_STEPS)
        return not any(moment.is_lost for _, moment in steps)
