"""highway-env's Kinematics observation: a row for the ego, then one for each near car."""

import math
from typing import Any, get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray

from explainers.tasks.highway.config import Feature, ObservationSettings
from explainers.tasks.highway.dynamics import (
    CAR_LENGTH_M,
    LANE_WIDTH_M,
    MAX_SPEED_MPS,
    Car,
    Traffic,
)

FEATURES: tuple[Feature, ...] = get_args(Feature)
DEFAULT_FEATURES = FEATURES[:5]
PERCEPTION_M = 5 * MAX_SPEED_MPS
REAR_VIEW_M = 2 * CAR_LENGTH_M

COLUMN = np.dtype(
    [("feature", "i8"), ("relative", "i8"), ("middle", "f8"), ("reach", "f8"), ("limit", "f8")]
)


class Kinematics:
    def __init__(self, settings: ObservationSettings, lanes: int) -> None:
        self._columns = _columns(settings, lanes)
        self._rear_view_m = math.inf if settings.see_behind else REAR_VIEW_M
        self.shape = (settings.vehicles_count, len(self._columns))

    def __call__(self, cars: Traffic) -> NDArray[np.float32]:
        observation = np.zeros(self.shape, dtype=np.float32)
        _observe(cars, self._columns, self._rear_view_m, observation)
        return observation


def _columns(settings: ObservationSettings, lanes: int) -> NDArray[np.void]:
    ranges: dict[Feature, tuple[float, float]] = settings.features_range or {
        "x": (-PERCEPTION_M, PERCEPTION_M),
        "y": (-LANE_WIDTH_M * lanes, LANE_WIDTH_M * lanes),
        "vx": (-2 * MAX_SPEED_MPS, 2 * MAX_SPEED_MPS),
        "vy": (-2 * MAX_SPEED_MPS, 2 * MAX_SPEED_MPS),
    }
    columns = []
    for name in settings.features or DEFAULT_FEATURES:
        scaled = settings.normalize and name in ranges
        low, high = ranges[name] if scaled else (-1.0, 1.0)
        relative = not settings.absolute and name in ("x", "y", "vx", "vy")
        limit = 1.0 if scaled and settings.clip else math.inf
        columns.append((FEATURES.index(name), relative, (low + high) / 2, (high - low) / 2, limit))
    return np.array(columns, dtype=COLUMN)


@njit(cache=True, error_model="numpy")
def _observe(cars: Traffic, columns: Any, rear_view_m: float, observation: Any) -> None:
    ego = cars[0]
    distances = np.full(len(cars), math.inf)
    distances[0] = -1.0
    for i in range(1, len(cars)):
        dx, dy = cars[i].x - ego.x, cars[i].y - ego.y
        if math.sqrt(dx * dx + dy * dy) < PERCEPTION_M and dx > -rear_view_m:
            distances[i] = abs(dx)

    origin = _features(ego)
    for row in range(len(observation)):
        nearest = 0
        for i in range(len(cars)):
            if distances[i] < distances[nearest]:
                nearest = i
        if distances[nearest] == math.inf:
            return
        distances[nearest] = math.inf
        values = _features(cars[nearest])
        for k in range(len(columns)):
            column = columns[k]
            value = values[column.feature]
            if row > 0 and column.relative:
                value -= origin[column.feature]
            value = (value - column.middle) / column.reach
            observation[row, k] = min(max(value, -column.limit), column.limit)


@njit(cache=True, error_model="numpy")
def _features(car: Car) -> tuple[float, ...]:
    """In the order of `FEATURES`."""
    vx, vy = car.speed * car.cos_heading, car.speed * car.sin_heading
    lane_offset_m = car.y - car.lane * LANE_WIDTH_M
    lane_angle = (car.heading + math.pi) % (2 * math.pi) - math.pi
    return (
        1.0, car.x, car.y, vx, vy, car.heading, car.cos_heading, car.sin_heading,
        0.0, 0.0, car.x, lane_offset_m, lane_angle,
    )  # fmt: skip
