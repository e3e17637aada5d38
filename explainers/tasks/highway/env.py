"""The compiled simulator as a Gymnasium environment."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from explainers.core.errors import ExplainerError
from explainers.tasks.highway.dynamics import Traffic
from explainers.tasks.highway.simulator import HighwaySimulator, Simulator

Observation = NDArray[np.float32]
ACTION_COUNT = 5


class CompiledRoadEnv(gymnasium.Env[Observation, Any]):
    """One of highway-env's roads on its compiled simulator, without rendering.

    `config` is highway-env's own. One that is not covered raises `NotCovered`.
    """

    metadata = {"render_modes": []}
    make_simulator: Callable[[Mapping[str, Any]], Simulator]

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        self.cars: Traffic = None
        self.config: dict[str, Any] = {}
        self._configure(config or {})
        self._time_s = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if options and "config" in options:
            self._configure(options["config"])
        self.cars = self.simulator.start(self.np_random)
        self._time_s = 0.0
        return self.simulator.observe(self.cars), self.simulator.info(self.cars)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self.cars is None:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        if not 0 <= action < ACTION_COUNT:
            raise ExplainerError(f"Actions are 0 to {ACTION_COUNT - 1}, not {action!r}.")
        self._time_s += self.simulator.decision_s
        result = self.simulator.step(self.cars, int(action), self._time_s)
        result[4]["action"] = action
        return result

    def _configure(self, changes: Mapping[str, Any]) -> None:
        config = {**self.config, **changes}
        self.simulator = self.make_simulator(config)
        self.config = config
        shape = self.simulator.shape
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, shape, dtype=np.float32)
        self.action_space = gymnasium.spaces.Discrete(ACTION_COUNT)


class CompiledHighwayEnv(CompiledRoadEnv):
    """`highway-fast-v0` without rendering: the same episode, rewards and observations for a seed.

    `config` is highway-env's own. One that is not covered raises `NotCovered`.
    """

    make_simulator = HighwaySimulator
