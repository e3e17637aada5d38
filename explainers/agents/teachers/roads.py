"""Teachers for the roads. They look a few seconds ahead in the compiled simulator.

A teacher imagines only the cars in the picture, and gives their drivers nothing that the picture
does not show: each holds its speed and its lane, and on the ring may leave by any exit. It speeds
up unless that would bring it too near one of them. It never takes `idle`: that does the same as
`faster` at top speed, and only one of the two can be learnt as the answer to a clear road.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explainers.core.errors import ExplainerError
from explainers.tasks.highway import dynamics as highway
from explainers.tasks.highway.dynamics import (
    FASTER,
    IDLE,
    LEFT,
    RIGHT,
    SLOWER,
    Car,
    Traffic,
    compiled,
)
from explainers.tasks.highway.env import CompiledRoadEnv
from explainers.tasks.highway.traffic import copy_of, poses_of
from explainers.tasks.pixels.layouts import in_view
from explainers.tasks.pixels.task import PixelTask
from explainers.tasks.roundabout import dynamics as roundabout
from explainers.tasks.roundabout.lanes import lane_number
from explainers.tasks.roundabout.traffic import EXITS

TICKS_PER_S = 5
USUAL_EXPONENT = 4.0
FAR_AWAY_M = 1e5
ONCOMING_COSINE = -0.5  # A car that faces the ego is on the other side of the road.
CLEAR_ROAD_LEAD, MAX_LEAD = 4.0, 6.0  # In scores: of speeding up over slowing down, and of any.
Path = NDArray[np.float64]
"""(ticks, cars, 6): the first fields of each car."""
X, Y, COS, SIN = 0, 1, 4, 5


class Caution(NamedTuple):
    """The ego is too near another car if it passes the same spot soon after it, or soon before."""

    along_m: float
    across_m: float
    """Half the length and the width of that spot."""
    ticks_after: int
    ticks_before: int
    power: float
    """The higher, the more a collision outweighs a close pass."""
    discount: float
    """For each tick further ahead."""


class _RoadTeacher:
    reads = "the simulator's state"
    plans: Mapping[int, Sequence[int]]
    """For each action that it takes, what it would do in the seconds after."""
    reluctance: Mapping[int, float]
    """The risk that an action must save to be preferred to speeding up."""
    caution: Caution
    advance: Any

    def __init__(self, task: PixelTask) -> None:
        if task.road is None or not isinstance(task.make_env().unwrapped, CompiledRoadEnv):
            raise ExplainerError(
                "The teacher reads the compiled simulator, which does not cover this configuration."
            )
        self._view = task.road

    def scores(self, env: Any) -> NDArray[np.float64]:
        cars, (speeds, lanes, *_) = env.unwrapped.cars, env.unwrapped.simulator.road

        def path(start: Traffic, plan: Sequence[int]) -> Path:
            moving, path = copy_of(start), np.empty((len(plan) * TICKS_PER_S, len(start), 6))
            fields = moving.view(np.float64).reshape(len(moving), -1)[:, :6]
            for tick in range(len(path)):
                action = IDLE if tick % TICKS_PER_S else plan[tick // TICKS_PER_S]
                self.advance(moving, action, speeds, lanes, 1, 1 / TICKS_PER_S)
                path[tick] = fields
            return path

        worlds = self.imagine(_as_they_look(cars[in_view(self._view, poses_of(cars), 0.0)]))
        carrying_on = [IDLE] * (1 + len(self.plans[FASTER]))
        others = np.concatenate([path(world, carrying_on)[:, 1:] for world in worlds], axis=1)
        costs = np.full(SLOWER + 1, np.inf)
        for first, rest in self.plans.items():
            if self.can_take(first, cars[0], lanes):
                risk = _risk(path(cars[:1], (first, *rest)), others, self.caution)
                costs[first] = self.reluctance[first] + risk
        leads = (costs.min() - costs) / self.reluctance[SLOWER] * CLEAR_ROAD_LEAD
        scores = np.maximum(leads, -MAX_LEAD)
        return np.where(np.isinf(costs), -2 * MAX_LEAD, scores)

    def can_take(self, action: int, ego: Car, lanes: Any) -> bool:
        return True

    def imagine(self, cars: Traffic) -> list[Traffic]:
        """Each way that this traffic may go on."""
        return [cars]


def _as_they_look(cars: Traffic) -> Traffic:
    """In place. The ego is put out of the way, so that nobody is counted on to brake for it."""
    cars["x"][0] = cars["y"][0] = FAR_AWAY_M
    cars["target_speed"], cars["idm_exponent"] = cars["speed"], USUAL_EXPONENT
    cars["lane_timer_s"] = -math.inf
    return cars


@compiled
def _risk(ego: Path, others: Path, caution: Caution) -> float:
    """The discounted sum over time of how near the nearest car is: 0 if clear, 1 on the spot."""
    risk, lag, lead = 0.0, caution.ticks_after, caution.ticks_before
    for tick in range(len(others)):
        worst = 0.0
        for own in range(max(tick - lead + 1, 0), min(tick + lag, len(ego))):
            apart = (own - tick) / (lag if own > tick else -lead)
            cos, sin = ego[own, 0, COS], ego[own, 0, SIN]
            for i in range(others.shape[1]):
                if others[tick, i, COS] * cos + others[tick, i, SIN] * sin < ONCOMING_COSINE:
                    continue
                dx, dy = others[tick, i, X] - ego[own, 0, X], others[tick, i, Y] - ego[own, 0, Y]
                along = (dx * cos + dy * sin) / caution.along_m
                across = (dy * cos - dx * sin) / caution.across_m
                worst = max(worst, min(2 - 2 * (along**2 + across**2), 1.0) * (1 - apart))
        risk += worst**caution.power * caution.discount**tick
    return risk


class HighwayTeacher(_RoadTeacher):
    """Overtakes where a lane is free, on the right if both are, and otherwise slows down.

    It judges an action by whether it could still brake after it.
    """

    plans = dict.fromkeys((FASTER, RIGHT, LEFT, SLOWER), (SLOWER, SLOWER))
    reluctance = {FASTER: 0.0, RIGHT: 0.15, LEFT: 0.2, SLOWER: 0.25}
    caution = Caution(
        along_m=8.0, across_m=3.6, ticks_after=2, ticks_before=2, power=2.0, discount=0.93
    )
    advance = staticmethod(highway.advance)

    def can_take(self, action: int, ego: Car, lanes: Any) -> bool:
        """Steering off the road does nothing, and would serve it as a way to hold its speed."""
        return 0 <= ego["target_lane"] + (action == RIGHT) - (action == LEFT) < lanes


class RoundaboutTeacher(_RoadTeacher):
    """Gives way and keeps its distance. Only the ring has a second lane, so it stays in its own."""

    plans = {FASTER: (FASTER, IDLE), SLOWER: (SLOWER, IDLE)}
    reluctance = {FASTER: 0.0, SLOWER: 0.5}
    # Wide, because a car in the other lane of the ring may cut across.
    caution = Caution(
        along_m=7.0, across_m=6.0, ticks_after=7, ticks_before=5, power=1.0, discount=0.95
    )
    advance = staticmethod(roundabout.advance)

    def imagine(self, cars: Traffic) -> list[Traffic]:
        worlds = [copy_of(cars) for _ in EXITS]
        for world, lane in zip(worlds, EXITS, strict=True):
            world["exit"] = lane_number(*lane)
        return worlds
