"""Play action sequences in highway-env itself, and record where every car was."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.tasks.highway.reference import ReferenceMoment, start_reference


@dataclass(frozen=True)
class Recording:
    poses: NDArray[np.float64]
    """(ticks + 1, cars, 4): x, y, heading and speed, the ego first. It stops at a crash."""
    ticks_per_decision: int
    lanes: int
    crashed_at: int | None
    """The index of the action during which the ego crashed."""
    end: ReferenceMoment


def record(
    env_config: dict[str, Any], seed: int, prefix: Sequence[int], sequences: Sequence[Sequence[int]]
) -> list[Recording]:
    """A recording of each sequence, from the state that `prefix` leads to."""
    env = start_reference(env_config, seed).env
    for action in prefix:
        env.step(action)
    return [_record(copy.deepcopy(env), actions) for actions in sequences]


def _record(env: Any, actions: Sequence[int]) -> Recording:
    poses = [_poses(env)]
    physics_step = env.road.step

    def step_and_record(dt_s: float) -> None:
        had_crashed, bounces = env.vehicle.crashed, _bounces(env)
        physics_step(dt_s)
        if not had_crashed:
            poses.append(_poses(env) - bounces)

    # highway-env shows the world once a decision; the physics steps between are what moves.
    env.road.step = step_and_record
    crashed_at = None
    for index, action in enumerate(actions):
        end = ReferenceMoment.by_stepping(env, action)
        if end.failed:
            crashed_at = index
        if end.ended:
            break
    del env.road.step
    ticks = int(env.config["simulation_frequency"] // env.config["policy_frequency"])
    return Recording(np.array(poses), ticks, env.config["lanes_count"], crashed_at, end)


def _poses(env: Any) -> NDArray[np.float64]:
    return np.array([(*car.position, car.heading, car.speed) for car in env.road.vehicles])


def _bounces(env: Any) -> NDArray[np.float64]:
    """highway-env pushes cars apart in the step that they hit, which would hide the contact."""
    pushes = [(0, 0) if car.impact is None else car.impact for car in env.road.vehicles]
    return np.pad(np.array(pushes, dtype=float), ((0, 0), (0, 2)))
