"""`roundabout-v0` as gray frames: on the compiled simulator, if that covers the configuration."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import gymnasium
import numpy as np
from numba import njit
from numpy.typing import NDArray

from explainers.core.errors import ExplainerError
from explainers.tasks.general.road_actions import ACTION_NAMES
from explainers.tasks.highway.config import NotCovered
from explainers.tasks.pixels.camera import ASPHALT, PAINT, Camera, read_camera
from explainers.tasks.pixels.highway import (
    STRIPE_LENGTH_M,
    STRIPE_SPACING_M,
    STRIPE_WIDTH_M,
    traffic_of,
)
from explainers.tasks.pixels.stack import RoadFrames
from explainers.tasks.pixels.task import Frames, PixelTask, Poses
from explainers.tasks.roundabout.config import ENV_ID, read_settings
from explainers.tasks.roundabout.lanes import network
from explainers.tasks.roundabout.simulator import CompiledRoundaboutEnv
from explainers.tasks.roundabout.varied import VariedRoundaboutEnv
from explainers.tasks.screens import allow_drawing

CAMERA = Camera(observation_shape=(96, 96), scaling=1.5, centering_position=(0.505, 0.755))
PHYSICS_HZ = 5  # With our camera, as on highway-fast-v0.
MAX_SPEED_MPS = 20.0
HIGHWAY_ENV_VIEW = {"scaling": 5.5, "centering_position": (0.5, 0.6)}


class Roundabout:
    def __init__(self, camera: Camera, frame_s: float) -> None:
        self.camera = camera
        self._asphalt, self._paint = camera.gray(ASPHALT), camera.gray(PAINT)
        self.stride_m = MAX_SPEED_MPS * frame_s, MAX_SPEED_MPS * frame_s

    @property
    def network(self) -> Any:
        """highway-env's `RoadNetwork`."""
        return network()

    def is_on_a_lane(self, pose: Poses) -> bool:
        """Whether a car's centre is between some lane's lines. Drivers overshoot at the exits."""
        return any(lane.distance(pose[:2]) <= lane.width / 2 for lane in network().lanes_list())

    def corners(self, poses: Poses) -> NDArray[np.int64]:
        return self.camera.corners(poses)

    def without_cars(self, poses: Poses) -> Frames:
        camera = self.camera
        frames = np.full((len(poses), *camera.size), self._asphalt, dtype=np.uint8)
        origins = np.ascontiguousarray(poses[:, 0, :2] - camera.reach_m, dtype=np.float64)
        _paint_stripes(frames, origins, _stripes(), self._paint, camera.scaling)
        return frames


def make_roundabout(env_config: dict[str, Any]) -> PixelTask:
    if "observation" not in env_config:
        env_config = {"simulation_frequency": PHYSICS_HZ, **env_config}
    camera = read_camera(env_config, CAMERA, HIGHWAY_ENV_VIEW)
    traffic = {name: value for name, value in env_config.items() if name != "observation"}
    try:
        frame_s, make_frames = 1 / read_settings(traffic).policy_frequency, _compiled_frames
    except NotCovered:
        world = _highway_env(traffic)
        frame_s, make_frames = 1 / world.config["policy_frequency"], highway_env_frames
    road = Roundabout(camera, frame_s)
    return PixelTask(
        name="roundabout",
        env_config={**env_config, "observation": camera.model_dump(mode="json")},
        size=camera.size,
        actions=tuple(ACTION_NAMES.values()),
        action_of=tuple(range(len(ACTION_NAMES))),
        make_env=partial(make_frames, traffic, road),
        frame_s=frame_s,
        road=road,
    )


def _compiled_frames(
    config: Mapping[str, Any], road: Roundabout, training: bool = False
) -> RoadFrames:
    env_class = VariedRoundaboutEnv if training else CompiledRoundaboutEnv
    return RoadFrames(env_class(config), road, lambda env: traffic_of(env.cars))


def highway_env_frames(
    config: Mapping[str, Any], road: Roundabout, training: bool = False
) -> RoadFrames:
    """The same frames, of the traffic in highway-env itself."""
    return RoadFrames(_highway_env(config), road, _traffic)


def _traffic(world: Any) -> tuple[Poses, Any]:
    cars = world.road.vehicles
    poses = np.array([[*car.position, car.heading] for car in cars])
    return poses, np.array([int(car.crashed) for car in cars])


def _highway_env(config: Mapping[str, Any]) -> Any:
    allow_drawing()
    from highway_env.envs import RoundaboutEnv

    unused = {"type": "AttributesObservation", "attributes": ["time"]}  # The cheapest there is.
    try:
        world = RoundaboutEnv({**config, "observation": unused})
    except Exception as error:  # highway-env checks nothing, so any error can come of a setting.
        raise ExplainerError(f"{ENV_ID} cannot run with {config}: {error!r}") from error
    if world.action_space != gymnasium.spaces.Discrete(len(ACTION_NAMES)):
        raise ExplainerError("The roundabout needs all five of highway-env's DiscreteMetaAction.")
    return world


@cache
def _stripes() -> NDArray[np.float64]:
    """(stripes, 4): x and y in metres of each end of the straight pieces that make up the lines."""
    lanes, ends = network().lanes_list(), []
    from highway_env.road.lane import LineType

    lengths = {LineType.STRIPED: STRIPE_LENGTH_M, LineType.CONTINUOUS: STRIPE_SPACING_M}
    for lane in lanes:
        for side, kind in enumerate(lane.line_types):
            for start in np.arange(0, lane.length, STRIPE_SPACING_M) if kind in lengths else ():
                end = min(start + lengths[kind], lane.length)
                across = (side - 0.5) * lane.width_at(start)
                if end - start > STRIPE_LENGTH_M / 2:
                    ends.append([*lane.position(start, across), *lane.position(end, across)])
    return np.array(ends)


@njit(cache=True, error_model="numpy", _nrt=False)
def _paint_stripes(frames: Any, origins: Any, stripes: Any, level: int, scale: float) -> None:
    """Bresenham's lines. A stripe's ends are rounded in each frame, as highway-env rounds them,
    so that a crop of one large picture would differ from its frames by a pixel here and there."""
    (_, height, width), thickness = frames.shape, max(int(STRIPE_WIDTH_M * scale), 1)
    for frame in range(len(frames)):
        left_m, top_m = origins[frame, 0], origins[frame, 1]
        for k in range(len(stripes)):
            x, y = int((stripes[k, 0] - left_m) * scale), int((stripes[k, 1] - top_m) * scale)
            end_x = int((stripes[k, 2] - left_m) * scale)
            end_y = int((stripes[k, 3] - top_m) * scale)
            if max(x, end_x) < -thickness or min(x, end_x) >= width + thickness:
                continue
            if max(y, end_y) < -thickness or min(y, end_y) >= height + thickness:
                continue
            dx, dy = abs(end_x - x), abs(end_y - y)
            error = dx // 2 if dx > dy else -(dy // 2)
            for _ in range(max(dx, dy) + 1):
                for shift in range(-((thickness - 1) // 2), thickness // 2 + 1):
                    row, column = (y + shift, x) if dx > dy else (y, x + shift)
                    if 0 <= row < height and 0 <= column < width:
                        frames[frame, row, column] = level
                steps_x, steps_y = error > -dx, error < dy
                error += dx * steps_y - dy * steps_x
                x += steps_x * (1 if x < end_x else -1)
                y += steps_y * (1 if y < end_y else -1)
