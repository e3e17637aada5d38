"""The compiled simulator as a Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from explainers.core.errors import ExplainerError
from explainers.tasks.highway.config import read_settings
from explainers.tasks.highway.dynamics import Traffic
from explainers.tasks.highway.simulator import Simulator
from explainers.tasks.highway.traffic import place_cars

Observation = NDArray[np.float32]
ACTION_COUNT = 5


class CompiledHighwayEnv(gymnasium.Env[Observation, Any]):
    """`highway-fast-v0` without rendering: the same episode, rewards and observations for a seed.

    `config` is highway-env's own. One that is not covered raises `NotCovered`.
    """

    metadata = {"render_modes": []}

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
        self.cars = place_cars(self._simulator.settings, self.np_random)
        self._time_s = 0.0
        return self._simulator.observe(self.cars), self._simulator.info(self.cars)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self.cars is None:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        if not 0 <= action < ACTION_COUNT:
            raise ExplainerError(f"Actions are 0 to {ACTION_COUNT - 1}, not {action!r}.")
        self._time_s += self._simulator.decision_s
        result = self._simulator.step(self.cars, int(action), self._time_s)
        result[4]["action"] = action
        return result

    def _configure(self, changes: Mapping[str, Any]) -> None:
        config = {**self.config, **changes}
        self._simulator = Simulator(read_settings(config))
        self.config = config
        shape = self._simulator.observe.shape
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, shape, dtype=np.float32)
        self.action_space = gymnasium.spaces.Discrete(ACTION_COUNT)
