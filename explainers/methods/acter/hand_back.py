"""The hand-back search: change one decision, then let the agent take over again.

The paper replays the other actions as they were. That suits a car with a decision a second, but
not an agent that corrects itself at every step, nor a world with much chance in it. Here a change
is a fix only if it is the agent's choice that was at fault, and not its luck.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from explainers.agents.interface import Agent
from explainers.methods.acter.failures import Failure
from explainers.methods.acter.lasting import Sequel, take_over
from explainers.methods.acter.properties import Certainty
from explainers.methods.acter.settings import ActerSettings
from explainers.tasks.actions import Action, find_action
from explainers.tasks.protocol import Task

Change = tuple[int, Action]
"""A decision's index, and the action to take there."""

TRIAL_WORLDS = 20
DOOMED_SHARE = 0.1  # The agent's own decision is doomed if it is safe in no more of the worlds.
GLANCE_WORLDS, MOST_WORLDS = 4, 120
# Wald's sequential test, on the worlds in which only one of two actions is safe: an even chance
# against 4 to 1. A change that is no better passes it at most once in 500.
WIN, LOSS = math.log(0.8 / 0.5), math.log(0.2 / 0.5)
PROVEN, DISPROVEN = math.log(500), math.log(0.2)
FRESH = 10**6  # Worlds from this number on have had no part in choosing a fix.


@dataclass(frozen=True)
class Verdict:
    right: tuple[Change, ...]
    """Every valid fix: it lasts where the agent's own decision was doomed, or is proven safer."""
    lasting: tuple[Change, ...]
    """Those of them that last in this very episode."""
    postponing: tuple[Change, ...]
    """Changes that get past the failure, only to fail later. The longest respite comes first."""
    is_bad_luck: bool
    """The agent's decisions were often safe, and no other was shown to be safer."""


class HandBack:
    def __init__(self, task: Task, agent: Agent, failure: Failure, settings: ActerSettings) -> None:
        self._task, self._agent, self._failure, self._settings = task, agent, failure, settings
        *self._before, self._end = accumulate(
            failure.factual, task.after, initial=failure.start(task)
        )
        self._played: dict[tuple[Change, int | None], Sequel] = {}

    def verdict(self) -> Verdict:
        changes = self._changes()
        sequels = {change: self.sequel(change) for change in changes}
        right = [change for change in changes if self._is_right(change)]
        lasting = [change for change in right if sequels[change].is_safe]
        shown = len(self._failure.factual)
        later = [
            change
            for change, sequel in sequels.items()
            if not sequel.is_safe and change[0] + 1 + len(sequel.actions) > shown
        ]
        later.sort(key=lambda change: -sequels[change].end.number)
        is_bad_luck = not right and not all(map(self._is_doomed, range(shown)))
        postponing = () if right or is_bad_luck else tuple(later)
        return Verdict(tuple(right), tuple(lasting), postponing, is_bad_luck)

    def sequel(self, change: Change, world: int | None = None) -> Sequel:
        """What follows a change: in the episode itself, or in one of the resampled worlds."""
        if (change, world) not in self._played:
            step, action = change
            moment = self._before[step]
            if world is not None:
                rng = np.random.default_rng([self._failure.episode_seed, step, world])
                moment = self._task.resampled(moment, rng)
            # In another world the agent's own decision may have another name.
            is_own = action == self._failure.factual[step]
            moment = moment if is_own else self._task.after(moment, action)
            self._played[change, world] = take_over(
                self._task, self._agent, moment, self._end.number
            )
        return self._played[change, world]

    def best_first(self, changes: tuple[Change, ...]) -> list[Change]:
        """The surest at a glance, then those that reach the task's goal, then the latest."""

        def rank(change: Change) -> tuple[float, ...]:
            worlds = range(0 if self._is_deterministic or len(changes) == 1 else GLANCE_WORLDS)
            safe = sum(self.sequel(change, world).is_safe for world in worlds)
            return -safe, -self.sequel(change).end.is_won, -change[0]

        return sorted(changes, key=rank)

    def certainty(self, change: Change) -> Certainty:
        """The share of fresh worlds in which the fix lasts."""
        if self._is_deterministic and self._goes_the_same(change, GLANCE_WORLDS):
            return "deterministic"
        worlds = range(FRESH, FRESH + self._settings.worlds)
        return sum(self.sequel(change, world).is_safe for world in worlds) / len(worlds)

    def _changes(self) -> list[Change]:
        space, settings = self._task.actions, self._settings
        forbidden = {find_action(space, name) for name in settings.forbid}
        return [
            (step, action)
            for step, taken in enumerate(self._failure.factual)
            for action in space.around(taken)
            if action != taken and action not in forbidden and step + 1 not in settings.lock
        ]

    def _is_right(self, change: Change) -> bool:
        lasts = self.sequel(change).is_safe
        if self._is_deterministic:
            return lasts
        return (lasts and self._is_doomed(change[0])) or self._is_safer(change)

    def _is_doomed(self, step: int) -> bool:
        if self._is_deterministic:
            return True
        safe = accumulate(self._is_own_safe(step, world) for world in range(TRIAL_WORLDS))
        return all(count <= DOOMED_SHARE * TRIAL_WORLDS for count in safe)

    def _is_safer(self, change: Change) -> bool:
        """Than the agent's own decision, in the same worlds."""
        evidence, safe = 0.0, 0
        for world in range(MOST_WORLDS):
            is_safe = self.sequel(change, world).is_safe
            safe += is_safe
            if world + 1 >= GLANCE_WORLDS and safe < (world + 1) / 4:
                return False
            if is_safe != self._is_own_safe(change[0], world):
                evidence += WIN if is_safe else LOSS
            if not DISPROVEN < evidence < PROVEN:
                break
        return evidence >= PROVEN

    def _is_own_safe(self, step: int, world: int) -> bool:
        return self.sequel((step, self._failure.factual[step]), world).is_safe

    @cached_property
    def _is_deterministic(self) -> bool:
        return self._goes_the_same((0, self._failure.factual[0]), TRIAL_WORLDS)

    def _goes_the_same(self, change: Change, worlds: int) -> bool:
        end = self.sequel(change).end
        return all(
            other.number == end.number
            and data_equivalence(other.observation, end.observation, exact=True)
            for other in (self.sequel(change, world).end for world in range(worlds))
        )
