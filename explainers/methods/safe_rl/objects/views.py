"""What the generator is given of a state: its frames, and where on the ground they were taken."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.methods.safe_rl.dataset import States
from explainers.tasks.highway.dynamics import CAR_LENGTH_M
from explainers.tasks.pixels.gray_levels import road_levels
from explainers.tasks.pixels.task import STACK, Frames, PixelTask, Poses

KNOWN_CARS = 8


@dataclass(frozen=True)
class Views:
    """Frames, with what the agent knows of itself: where it is, and which car is its own."""

    frames: Frames
    corners: NDArray[np.int64]
    """(states, 4, 2): the row and column of each frame's corner on the ground."""
    ego: NDArray[np.bool_]
    """Like `frames`. These pixels are never changed."""
    cars: NDArray[np.int8] | None = None
    """Like `frames`: which other car each pixel is part of, or -1. It is given where cars move
    more than their length in any direction between frames, as on the roundabout. The pixels alone
    then cannot tell a car from the one behind it."""
    road: Frames | None = None
    """Given with `cars`: the frames without any. A curved line's pixels differ in every view."""

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: Any) -> "Views":
        parts: Any = (None if part is None else part[rows] for part in vars(self).values())
        return Views(*parts)

    def showing(self, frames: Frames) -> "Views":
        """The same views after an edit that has led to these frames."""
        cars = None if self.cars is None else np.where(frames == self.frames, self.cars, -1)
        return replace(self, frames=frames, cars=cars)


def views_of(task: PixelTask, states: States) -> Views:
    if task.road is None or states.poses is None:
        corners = np.zeros((len(states), STACK, 2), dtype=np.int64)
        return Views(states.frames, corners, np.zeros(states.frames.shape, dtype=np.bool_))
    ego = task.road.camera.ego_pixels(states.poses)
    views = Views(states.frames, np.ascontiguousarray(task.road.corners(states.poses)), ego)
    if min(task.road.stride_m) < CAR_LENGTH_M:
        return views
    centres = task.road.camera.pixels(states.poses)[..., 1:, ::-1]
    cars = _number_cars(~road_levels(task)[states.frames] & ~ego, centres)
    road = task.road.without_cars(np.concatenate(states.poses)).reshape(states.frames.shape)
    return replace(views, cars=cars, road=road)


def _number_cars(is_car: NDArray[np.bool_], centres: Poses) -> NDArray[np.int8]:
    """Give each pixel to the car whose centre is nearest, and count the cars in view from 0."""
    cars = np.full(is_car.shape, -1, dtype=np.int8)
    for state in range(len(cars)):
        frame, *place = np.unravel_index(np.flatnonzero(is_car[state]), is_car.shape[1:])
        apart = np.linalg.norm(centres[state, frame] - np.transpose(place)[:, None], axis=-1)
        if apart.size:
            nearest = np.nan_to_num(apart, nan=np.inf).argmin(axis=1)
            numbers = np.unique(nearest, return_inverse=True)[1]
            cars[state][is_car[state]] = np.where(numbers < KNOWN_CARS, numbers, -1)
    return cars
