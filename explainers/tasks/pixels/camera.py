"""highway-env's gray observation: its settings, and its cars drawn straight into an array."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from explainers.core.errors import ExplainerError
from explainers.core.settings import checked
from explainers.tasks.highway.dynamics import CAR_LENGTH_M, CAR_WIDTH_M

HEADINGS = 1440  # A quarter of a degree apart.
UNTURNED_RAD = math.radians(2)  # highway-env draws a car that is turned less than this as straight.
EGO, OTHER, WRECK = range(3)
CLEAR = -1
ASPHALT, PAINT = (100, 100, 100), (255, 255, 255)


class Camera(BaseModel):
    """The names are highway-env's own. It gives a shape as width, then height."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    type: Literal["GrayscaleObservation"] = "GrayscaleObservation"
    observation_shape: tuple[int, int]
    stack_size: Literal[4] = 4
    weights: tuple[float, float, float] = (0.2989, 0.5870, 0.1140)
    scaling: float = Field(gt=0.5, le=12)
    centering_position: tuple[float, float]

    @property
    def size(self) -> tuple[int, int]:
        return self.observation_shape[1], self.observation_shape[0]

    @property
    def reach_m(self) -> tuple[float, float]:
        """From the picture's top left corner to the ego car, along x and y."""
        (x, y), (width, height) = self.centering_position, self.observation_shape
        return x * width / self.scaling, y * height / self.scaling

    def gray(self, colour: Any) -> Any:
        return np.dot(colour, self.weights).clip(0, 255).astype(np.uint8)

    def pixels(self, poses: NDArray[np.float64]) -> NDArray[np.float64]:
        """(..., cars, 3) to (..., cars, 2): the column and row of each car's centre, unrounded."""
        return (poses[..., :2] - poses[..., :1, :2] + self.reach_m) * self.scaling

    def corners(self, poses: NDArray[np.float64]) -> NDArray[np.int64]:
        """(..., cars, 3) to (..., 2): the row and column of the picture's corner in the world."""
        return np.ceil((poses[..., 0, :2] - self.reach_m) * self.scaling).astype(np.int64)[
            ..., ::-1
        ]

    def ego_pixels(self, poses: NDArray[np.float64]) -> NDArray[np.bool_]:
        """(..., cars, 3) to (..., height, width): what the ego car covers."""
        alone = np.ascontiguousarray(poses[..., :1, :]).reshape(-1, 1, 3)
        drawn = self.paint_cars(np.zeros((len(alone), *self.size), dtype=np.uint8), alone)
        return drawn.reshape(*poses.shape[:-2], *self.size) > 0

    def paint_cars(
        self, frames: NDArray[np.uint8], poses: NDArray[np.float64], wrecked: Any = None
    ) -> NDArray[np.uint8]:
        """Onto `frames` (frames, height, width), in place. `wrecked` has a flag for each car."""
        wrecked = np.zeros(poses.shape[1], dtype=np.int64) if wrecked is None else wrecked
        _paint(frames, poses, wrecked, sprites(self), self.scaling, *self.reach_m)
        return frames


def read_camera(config: Mapping[str, Any], ours: Camera, theirs: Mapping[str, Any]) -> Camera:
    """`ours`, unless `config` has an observation. Then what it omits is as in highway-env."""
    if "observation" not in config:
        return ours
    if not isinstance(config["observation"], dict):
        raise ExplainerError("`observation` must hold settings by name, such as `scaling: 2`.")
    outer = {name: config.get(name, default) for name, default in theirs.items()}
    given = {name: value for name, value in config["observation"].items() if value is not None}
    camera = checked(Camera, outer | given)
    if not all(16 <= side <= 1024 for side in camera.size):
        raise ExplainerError("Each side of observation_shape must be from 16 to 1,024 pixels.")
    if not all(0 <= share <= 1 for share in camera.centering_position):
        raise ExplainerError("centering_position must keep the agent's car in view: 0 to 1.")
    return camera


@cache
def sprites(camera: Camera) -> NDArray[np.int16]:
    """(kinds, headings, side, side) gray levels or `CLEAR`, drawn once by highway-env itself."""
    import pygame
    from highway_env.road.graphics import WorldSurface
    from highway_env.vehicle.controller import ControlledVehicle
    from highway_env.vehicle.graphics import VehicleGraphics

    half = math.ceil(math.hypot(CAR_LENGTH_M, CAR_WIDTH_M) * camera.scaling) + 2
    size = (2 * half, 2 * half)
    surface = WorldSurface(size, 0, pygame.Surface(size))
    surface.scaling = camera.scaling
    car: Any = ControlledVehicle(None, [(half + 0.5) / camera.scaling] * 2)
    table = np.empty((3, HEADINGS, *size), dtype=np.int16)
    colours = VehicleGraphics.EGO_COLOR, VehicleGraphics.BLUE, VehicleGraphics.RED
    for kind, step in np.ndindex(3, HEADINGS):
        car.color, car.heading = colours[kind], math.remainder(step / HEADINGS * math.tau, math.tau)
        if step and abs(car.heading) <= UNTURNED_RAD:  # Only just past the limit, by rounding.
            car.heading = math.copysign(UNTURNED_RAD + 1e-9, car.heading)
        surface.fill((0, 0, 0))
        VehicleGraphics.display(car, surface, offscreen=True)
        rgb = pygame.surfarray.array3d(surface).swapaxes(0, 1)
        table[kind, step] = np.where(rgb.any(axis=2), camera.gray(rgb).astype(np.int16), CLEAR)
    return table


@njit(cache=True)
def _paint(
    frames: Any, poses: Any, wrecked: Any, table: Any, scale: float, left_m: float, top_m: float
) -> None:
    (_, height, width), side = frames.shape, table.shape[2]
    for frame in range(len(frames)):
        origin_x, origin_y = poses[frame, 0, 0] - left_m, poses[frame, 0, 1] - top_m
        for car in range(poses.shape[1]):
            x, y, heading = poses[frame, car]
            if math.isnan(x):
                continue
            left = int((x - origin_x) * scale) - side // 2
            top = int((y - origin_y) * scale) - side // 2
            kind = WRECK if wrecked[car] else OTHER if car else EGO
            turn = round(heading / math.tau * HEADINGS) if abs(heading) > UNTURNED_RAD else 0
            sprite = table[kind, turn % HEADINGS]
            for row in range(max(top, 0), min(top + side, height)):
                for column in range(max(left, 0), min(left + side, width)):
                    level = sprite[row - top, column - left]
                    if level != CLEAR:
                        frames[frame, row, column] = level
