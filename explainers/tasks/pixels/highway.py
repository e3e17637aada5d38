"""`highway-fast-v0` as gray frames, on the compiled simulator."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from explainers.tasks.general.road_actions import ACTION_NAMES
from explainers.tasks.highway.config import HighwaySettings, read_settings
from explainers.tasks.highway.dynamics import LANE_WIDTH_M
from explainers.tasks.highway.env import CompiledHighwayEnv
from explainers.tasks.highway.traffic import poses_of
from explainers.tasks.pixels.camera import ASPHALT, PAINT, Camera, read_camera
from explainers.tasks.pixels.stack import RoadFrames
from explainers.tasks.pixels.task import Frames, PixelTask, Poses

# A car is 10 by 4 pixels, and the view reaches 51 m ahead. The ego sits in the middle of a pixel,
# so that the lines do not flicker as it settles in a lane.
CAMERA = Camera(observation_shape=(128, 40), scaling=2, centering_position=(0.2, 0.5125))
HIGHWAY_ENV_VIEW = {"scaling": 5.5, "centering_position": (0.3, 0.5)}
STRIPE_SPACING_M, STRIPE_LENGTH_M, STRIPE_WIDTH_M = 4.33, 3.0, 0.3
MAX_CLOSING_MPS = 16.0


class Highway:
    def __init__(self, camera: Camera, settings: HighwaySettings) -> None:
        self.camera, self.settings = camera, settings
        self._asphalt, self._paint = camera.gray(ASPHALT), camera.gray(PAINT)
        self.stride_m = 0.95 * LANE_WIDTH_M, MAX_CLOSING_MPS / settings.policy_frequency

    def corners(self, poses: Poses) -> NDArray[np.int64]:
        return self.camera.corners(poses) * (1, 0)

    def without_cars(self, poses: Poses) -> Frames:
        camera, lanes = self.camera, self.settings.lanes_count
        frames = np.full((len(poses), *camera.size), self._asphalt, dtype=np.uint8)
        _paint_lines(frames, poses, lanes, self._paint, camera.scaling, *camera.reach_m)
        return frames


def make_highway(env_config: dict[str, Any]) -> PixelTask:
    camera = read_camera(env_config, CAMERA, HIGHWAY_ENV_VIEW)
    traffic = {name: value for name, value in env_config.items() if name != "observation"}
    road = Highway(camera, read_settings(traffic))
    return PixelTask(
        name="highway",
        env_config={**env_config, "observation": camera.model_dump(mode="json")},
        size=camera.size,
        actions=tuple(ACTION_NAMES.values()),
        action_of=tuple(range(len(ACTION_NAMES))),
        make_env=partial(_make_frames, traffic, road),
        frame_s=1 / road.settings.policy_frequency,
        road=road,
    )


def _make_frames(config: Mapping[str, Any], road: Highway, training: bool = False) -> RoadFrames:
    return RoadFrames(CompiledHighwayEnv(config), road, lambda env: traffic_of(env.cars))


def traffic_of(cars: Any) -> tuple[Poses, Any]:
    """Each of the simulator's cars: its pose, and whether it has crashed."""
    return poses_of(cars), cars["crashed"]


@njit(cache=True)
def _paint_lines(
    frames: Any, poses: Any, lanes: int, level: int, scale: float, left_m: float, top_m: float
) -> None:
    thickness, width_m = max(int(STRIPE_WIDTH_M * scale), 1), frames.shape[2] / scale
    for frame in range(len(frames)):
        origin_x, origin_y = poses[frame, 0, 0] - left_m, poses[frame, 0, 1] - top_m
        first = max(int(origin_x / STRIPE_SPACING_M) - 1, 0)
        for line in range(lanes + 1):
            y = int(((line - 0.5) * LANE_WIDTH_M - origin_y) * scale)
            rows = frames[frame, max(y - (thickness - 1) // 2, 0) : max(y + thickness // 2 + 1, 0)]
            if line in (0, lanes):
                rows[:, max(int(-origin_x * scale), 0) :] = level
                continue
            for stripe in range(first, first + int(width_m / STRIPE_SPACING_M) + 3):
                start_m = stripe * STRIPE_SPACING_M - origin_x
                start, end = int(start_m * scale), int((start_m + STRIPE_LENGTH_M) * scale)
                rows[:, max(start, 0) : max(end + 1, 0)] = level
