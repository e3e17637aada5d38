"""Any task, observed as its last few observations, as Stable-Baselines3's VecFrameStack does."""

from dataclasses import dataclass, replace
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from explainers.tasks.actions import Action, Actions
from explainers.tasks.protocol import Moment, Task


@dataclass(frozen=True, eq=False)
class ObservationStack:
    """`count` observations joined along `axis`, oldest first."""

    count: int
    axis: int
    blank: NDArray[Any]
    """Stands for each observation from before the episode's start."""

    def first(self, observation: Any) -> NDArray[Any]:
        return np.concatenate([self.blank] * (self.count - 1) + [observation], self.axis)

    def next(self, stack: NDArray[Any], observation: Any) -> NDArray[Any]:
        _, kept = np.split(stack, [self.blank.shape[self.axis]], self.axis)
        return np.concatenate([kept, observation], self.axis)

    def newest(self, stack: NDArray[Any]) -> NDArray[Any]:
        return np.split(stack, self.count, self.axis)[-1]


class StackedTask:
    """A task whose moments have a stack as their observation, and are otherwise its own.

    The observation is the stack's whole state, so a branch from any moment has the right past.
    Failure rules see single observations, as does whoever replays `env_id`.
    """

    def __init__(self, task: Task, stack: ObservationStack) -> None:
        self.unstacked, self.stack = task, stack
        self._dtype = task.start(0).observation.dtype

    def __getattr__(self, name: str) -> Any:
        if name == "unstacked":  # Unpickling asks for attributes before there are any.
            raise AttributeError(name)
        return getattr(self.unstacked, name)

    def make_env(self) -> gymnasium.Env[Any, Any]:
        return _StackedEnv(self.unstacked.make_env(), self.stack)

    def start(self, seed: int) -> Moment:
        moment = self.unstacked.start(seed)
        return replace(moment, observation=self.stack.first(moment.observation))

    def after(self, moment: Moment, action: Action) -> Moment:
        later = self.unstacked.after(self._single(moment), action)
        return replace(later, observation=self.stack.next(moment.observation, later.observation))

    def confirm(self, seed: int, actions: Actions, reached: Moment) -> None:
        self.unstacked.confirm(seed, actions, self._single(reached))

    def check_alike(self, seed: int, first: Moment, second: Moment) -> None:
        """As `GeneralTask`'s, whose moments of straight play are not stacked."""
        self.unstacked.check_alike(seed, self._single(first), self._single(second))  # type: ignore[attr-defined]

    def _single(self, moment: Moment) -> Moment:
        if moment.observation.shape == self.stack.blank.shape:
            return moment
        newest = self.stack.newest(moment.observation)
        return replace(moment, observation=newest.astype(self._dtype))


class _StackedEnv(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: Any, stack: ObservationStack) -> None:
        super().__init__(env)
        self._stack, self._last, space = stack, stack.blank, env.observation_space
        low, high = (
            np.concatenate([widen(bound, stack.blank)] * stack.count, stack.axis)
            for widen, bound in ((np.minimum, space.low), (np.maximum, space.high))
        )
        self.observation_space = gymnasium.spaces.Box(low, high, dtype=low.dtype)

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**arguments)
        self._last = self._stack.first(observation)
        return self._last, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._last = self._stack.next(self._last, observation)
        return self._last, reward, terminated, truncated, info
