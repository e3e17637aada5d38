"""The roundabout with varied traffic, for training.

Its own five cars always start alike, so an agent could learn when to go from the map alone.
"""

from typing import Any

import numpy as np

from explainers.tasks.general.road_drivers import IDM_EXPONENT_RANGE
from explainers.tasks.highway.dynamics import Traffic
from explainers.tasks.roundabout.dynamics import put_on_lane
from explainers.tasks.roundabout.lanes import lane_number, lanes
from explainers.tasks.roundabout.simulator import CompiledRoundaboutEnv, RoundaboutSimulator
from explainers.tasks.roundabout.traffic import EGO_EXIT, EXITS

USUAL_SHARE = 0.3  # Of episodes, which keep the road's own traffic.
LATER_START_SHARE = 0.4  # Of the others, in which the ego starts on the ring.
KEPT_SHARE = 0.5  # Of the road's own cars.
MOST_ADDED = 5
CLEAR_M = 9.0  # No car starts nearer than this to another.
EGO_STRETCHES = (("se", "ex"), ("ex", "ee"), ("ee", "nx"))
RING = (*EGO_STRETCHES, ("nx", "ne"), ("ne", "wx"), ("wx", "we"), ("we", "sx"), ("sx", "se"))
# Where a car may be added: the stretches, its range of speeds in m/s, and how likely that is.
PLACES = (
    (RING, (9.0, 18.0), 0.35),
    ((("eer", "ees"), ("ner", "nes"), ("wer", "wes")), (12.0, 19.0), 0.35),
    ((("nx", "nxs"), ("nxs", "nxr")), (4.0, 16.0), 0.3),
)
FARTHEST_OUT_M = 40.0  # Along the way out, beyond which the ego would never catch up.


class VariedRoundaboutSimulator(RoundaboutSimulator):
    def start(self, rng: np.random.Generator) -> Traffic:
        cars = super().start(rng)
        if rng.random() < USUAL_SHARE:
            return cars
        if rng.random() < LATER_START_SHARE:
            _put_somewhere(cars, 0, lane_number(*_one_of(EGO_STRETCHES, rng), 1), rng)
        kept = [car for car in range(1, len(cars)) if rng.random() < KEPT_SHARE]
        cars = cars[[0, *kept, *[1] * rng.integers(MOST_ADDED + 1)]]
        for car in range(1 + len(kept), len(cars)):
            _draw_car(cars, car, rng)
        places = cars["x"] + 1j * cars["y"]
        is_too_near = np.tril(abs(places[:, None] - places) < CLEAR_M, -1).any(axis=1)
        return cars[~is_too_near]


class VariedRoundaboutEnv(CompiledRoundaboutEnv):
    make_simulator = VariedRoundaboutSimulator


def _draw_car(cars: Traffic, car: int, rng: np.random.Generator) -> None:
    stretches, speeds, _ = PLACES[rng.choice(len(PLACES), p=[place[2] for place in PLACES])]
    leftmost = lane_number(*_one_of(stretches, rng))
    _put_somewhere(cars, car, int(rng.integers(leftmost, lanes()[leftmost]["rightmost"] + 1)), rng)
    cars["speed"][car] = cars["target_speed"][car] = rng.uniform(*speeds)
    cars["idm_exponent"][car] = rng.uniform(*IDM_EXPONENT_RANGE)
    cars["exit"][car] = lane_number(*_one_of((*EXITS, EGO_EXIT), rng))


def _put_somewhere(cars: Traffic, car: int, lane: int, rng: np.random.Generator) -> None:
    length_m = FARTHEST_OUT_M if lane == lane_number("nxs", "nxr") else lanes()[lane]["length"]
    put_on_lane(cars, car, lanes(), lane, rng.uniform(0, length_m))


def _one_of(options: tuple[Any, ...], rng: np.random.Generator) -> Any:
    return options[rng.integers(len(options))]
