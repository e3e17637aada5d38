"""The highway task on the compiled simulator. Failure is a collision."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explainers.tasks.highway.actions import ACTION_NAMES
from explainers.tasks.highway.config import ENV_ID, NotCovered, read_settings
from explainers.tasks.highway.dynamics import CAR, IDLE, Traffic
from explainers.tasks.highway.env import CompiledHighwayEnv, Observation
from explainers.tasks.highway.simulator import Simulator
from explainers.tasks.highway.traffic import draw_drivers, place_cars
from explainers.tasks.protocol import Task


def make_highway(env_config: dict[str, Any]) -> Task:
    try:
        return CompiledHighway(env_config)
    except NotCovered as reason:
        from explainers.tasks.highway.reference import ReferenceHighway

        notice = f"{reason}, so this runs on highway-env itself, over a thousand times slower."
        return ReferenceHighway(env_config, notice)


class CompiledHighway:
    name = "highway"
    env_id = ENV_ID
    engine = "compiled"
    notice = ""
    actions = tuple(ACTION_NAMES.values())
    idle_action: int | None = IDLE

    def __init__(self, env_config: dict[str, Any]) -> None:
        self.env_config = env_config
        self._simulator = Simulator(read_settings(env_config))

    def make_env(self) -> CompiledHighwayEnv:
        return CompiledHighwayEnv(self.env_config)

    def start(self, seed: int) -> "CompiledMoment":
        cars = place_cars(self._simulator.settings, np.random.default_rng(seed))
        return CompiledMoment(self._simulator, cars)


@dataclass(slots=True, eq=False)
class CompiledMoment:
    simulator: Simulator
    cars: Traffic
    time_s: float = 0.0
    failed: bool = False
    ended: bool = False
    reward: float = 0.0

    def observation(self) -> Observation:
        return self.simulator.observe(self.cars)

    def after(self, action: int) -> "CompiledMoment":
        simulator, cars = self.simulator, self._copy_cars()
        simulator.advance(cars, action)
        time_s = self.time_s + simulator.decision_s
        info = simulator.info(cars)
        ended = simulator.is_terminal(info["rewards"]) or time_s >= simulator.settings.duration
        reward = simulator.reward(info["rewards"])
        return CompiledMoment(simulator, cars, time_s, info["crashed"], ended, reward)

    def resampled(self, rng: np.random.Generator) -> "CompiledMoment":
        cars = self._copy_cars()
        others = cars[1:]
        others["idm_exponent"], change_mps, others["lane_timer_s"] = draw_drivers(len(others), rng)
        others["target_speed"] += change_mps
        return CompiledMoment(
            self.simulator, cars, self.time_s, self.failed, self.ended, self.reward
        )

    def fingerprint(self) -> bytes:
        return self.cars.tobytes()

    def _copy_cars(self) -> Traffic:
        # `ndarray.copy` goes field by field, and would take as long as the physics.
        return np.frombuffer(bytearray(self.cars.tobytes()), dtype=CAR)
