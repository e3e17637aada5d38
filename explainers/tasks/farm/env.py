"""The farm as a Gymnasium environment: `gymnasium.make(ENV_ID, config={...})`."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from explainers.core.errors import ExplainerError
from explainers.tasks.farm import plant
from explainers.tasks.farm.actions import HARVEST_VALUE, AnyLitres, WholeLitres

# Gymnasium imports the module before the colon, which is why that module registers the name.
ENV_ID = "explainers.tasks.farm.env:Tomato-v0"
gymnasium.register("Tomato-v0", entry_point=f"{__name__}:FarmEnv")


def actions_for(config: Mapping[str, Any]) -> WholeLitres | AnyLitres:
    watering = config.get("watering", "discrete")
    if set(config) - {"watering"} or watering not in ("discrete", "continuous"):
        raise ExplainerError(
            f"The farm's one setting is `watering: discrete` or `continuous`, not {dict(config)}."
        )
    return WholeLitres() if watering == "discrete" else AnyLitres()


class FarmEnv(gymnasium.Env[Any, Any]):
    metadata = {"render_modes": []}

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        self._actions = actions_for(config or {})
        self.plot: plant.Plot | None = None
        self.observation_space = spaces.Box(-np.inf, np.inf, (plant.OBSERVATION_SIZE,), np.float32)
        self.action_space = (
            spaces.Discrete(len(self._actions.all))
            if self._actions.all
            else spaces.Box(plant.MIN_WATERING_L, HARVEST_VALUE, (1,), np.float32)
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.plot = plant.sow(self.np_random)
        return plant.observe(self.plot), plant.info(self.plot)

    def step(self, action: Any) -> Any:
        if self.plot is None:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        self.plot, result = plant.tend(
            self.plot, self._actions.litres(self._actions.coerce(action))
        )
        return result
