"""Where the cars start, and where they are."""

import math

import numpy as np
from numpy.typing import NDArray

from explainers.tasks.general.road_drivers import IDM_EXPONENT_RANGE
from explainers.tasks.highway.config import HighwaySettings
from explainers.tasks.highway.dynamics import (
    CAR,
    LANE_CHANGE_PERIOD_S,
    LANE_WIDTH_M,
    SPEED_LIMIT_MPS,
    Traffic,
)

EGO_START_SPEED_MPS = 25.0


def place_cars(settings: HighwaySettings, rng: np.random.Generator) -> Traffic:
    """Draw from `rng` in highway-env's order, so that a seed gives the same episode there."""
    lanes = settings.lanes_count
    cars = np.zeros(1 + settings.vehicles_count, dtype=CAR)

    lane = rng.integers(lanes) if settings.initial_lane_id is None else settings.initial_lane_id
    gap_m = _gap_m(EGO_START_SPEED_MPS, settings.ego_spacing, lanes)
    x = 3 * gap_m + gap_m * rng.uniform(0.9, 1.1)
    drawn = [(lane, EGO_START_SPEED_MPS, x, 0.0)]
    for _ in range(settings.vehicles_count):
        lane = rng.integers(lanes)
        speed = rng.uniform(0.7 * SPEED_LIMIT_MPS, 0.8 * SPEED_LIMIT_MPS)
        x += _gap_m(speed, 1 / settings.vehicles_density, lanes) * rng.uniform(0.9, 1.1)
        drawn.append((lane, speed, x, rng.uniform(*IDM_EXPONENT_RANGE)))

    cars["lane"], cars["speed"], cars["x"], cars["idm_exponent"] = zip(*drawn, strict=True)
    cars["y"] = cars["lane"] * LANE_WIDTH_M
    cars["cos_heading"] = 1.0
    cars["target_lane"] = cars["lane"]
    cars["target_speed"] = cars["speed"]
    cars["target_speed"][0] = nearest_notch(settings.action.target_speeds, EGO_START_SPEED_MPS)
    cars["lane_timer_s"] = (cars["x"] + cars["y"]) * math.pi % LANE_CHANGE_PERIOD_S
    return cars


def poses_of(cars: Traffic) -> NDArray[np.float64]:
    """(cars, 3): x, y and heading, which are the first fields of a car on either road."""
    return cars.view(np.float64).reshape(len(cars), -1)[:, :3].copy()


def copy_of(cars: Traffic) -> Traffic:
    # `ndarray.copy` goes field by field, and would take as long as the physics.
    return np.frombuffer(bytearray(cars.tobytes()), dtype=cars.dtype)


def _gap_m(speed: float, spacing: float, lanes: int) -> float:
    return spacing * (12 + speed) * math.exp(-lanes / 8)


def nearest_notch(speeds: list[float], speed: float) -> float:
    top = len(speeds) - 1
    notch = round((speed - speeds[0]) / (speeds[top] - speeds[0]) * top)
    return speeds[min(max(notch, 0), top)]
