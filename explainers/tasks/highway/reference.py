"""The highway task on highway-env itself: the judge, and the engine for any configuration."""

import copy
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import gymnasium
import highway_env  # noqa: F401  Importing it registers its environments.
import numpy as np

from explainers.errors import ExplainerError
from explainers.tasks.highway.actions import ACTION_NAMES
from explainers.tasks.highway.config import ENV_ID
from explainers.tasks.highway.traffic import draw_drivers


class ReferenceHighway:
    name = "highway"
    env_id = ENV_ID
    engine = "highway-env"

    def __init__(self, env_config: dict[str, Any], notice: str = "") -> None:
        self.env_config = env_config
        self.notice = notice
        env: Any = self.make_env().unwrapped
        if type(env.action_type).__name__ != "DiscreteMetaAction":
            raise ExplainerError("The highway task needs actions of type DiscreteMetaAction.")
        self.actions = tuple(ACTION_NAMES[name] for name in env.action_type.actions.values())
        self.idle_action: int | None = env.action_type.actions_indexes["IDLE"]

    def make_env(self) -> gymnasium.Env[Any, Any]:
        try:
            env = _make(self.env_config)
            env.reset(seed=0)
            env.step(env.action_space.sample())  # Many bad values show only in a step.
        except Exception as error:  # highway-env checks nothing, so it can fail in any way.
            raise ExplainerError(
                f"highway-env cannot run this configuration: {type(error).__name__}: {error}"
            ) from error
        return env

    def start(self, seed: int) -> "ReferenceMoment":
        return start_reference(self.env_config, seed)


def start_reference(env_config: dict[str, Any], seed: int) -> "ReferenceMoment":
    env = _make(env_config).unwrapped
    observation, _ = env.reset(seed=seed)
    return ReferenceMoment(env, observation)


def _make(env_config: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    return gymnasium.make(ENV_ID, config=copy.deepcopy(env_config), disable_env_checker=True)


@dataclass(eq=False)
class ReferenceMoment:
    env: Any
    seen: Any
    failed: bool = False
    ended: bool = False
    reward: float = 0.0

    @classmethod
    def by_stepping(cls, env: Any, action: int) -> "ReferenceMoment":
        seen, reward, terminated, truncated, info = env.step(action)
        return cls(env, seen, bool(info["crashed"]), bool(terminated or truncated), float(reward))

    def observation(self) -> Any:
        return self.seen

    def after(self, action: int) -> "ReferenceMoment":
        return self.by_stepping(copy.deepcopy(self.env), action)

    def resampled(self, rng: np.random.Generator) -> "ReferenceMoment":
        moment = copy.deepcopy(self)
        others = [car for car in moment.env.road.vehicles if car is not moment.env.vehicle]
        drivers = draw_drivers(len(others), rng)
        for car, exponent, change_mps, timer_s in zip(others, *drivers, strict=True):
            car.DELTA, car.timer = exponent, timer_s
            car.target_speed = getattr(car, "target_speed", car.speed) + change_mps
        return moment

    def fingerprint(self) -> Hashable:
        names = ("heading", "speed", "crashed", "target_lane_index", "target_speed", "timer")
        return tuple(
            (*car.position, car.impact is None, *(getattr(car, name, None) for name in names))
            for car in self.env.road.vehicles
        )
