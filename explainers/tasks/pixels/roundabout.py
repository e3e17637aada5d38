"""`roundabout-v0` as gray frames. It runs on highway-env itself."""

from functools import cached_property, partial
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from explainers.core.errors import ExplainerError
from explainers.tasks.general.road_actions import ACTION_NAMES
from explainers.tasks.pixels.camera import ASPHALT, PAINT, Camera, read_camera
from explainers.tasks.pixels.stack import RoadFrames
from explainers.tasks.pixels.task import Frames, PixelTask, Poses
from explainers.tasks.screens import allow_drawing

ENV_ID = "roundabout-v0"
CAMERA = Camera(observation_shape=(96, 96), scaling=1.5, centering_position=(0.505, 0.755))
PHYSICS_HZ = 5  # With our camera. As on highway-fast-v0, it takes a third of the time.
MAX_SPEED_MPS = 20.0
HIGHWAY_ENV_VIEW = {"scaling": 5.5, "centering_position": (0.5, 0.6)}


class Roundabout:
    def __init__(self, camera: Camera, network: Any, frame_s: float) -> None:
        self.camera, self.network = camera, network
        self.stride_m = MAX_SPEED_MPS * frame_s, MAX_SPEED_MPS * frame_s

    def corners(self, poses: Poses) -> NDArray[np.int64]:
        return self.camera.corners(poses)

    def without_cars(self, poses: Poses) -> Frames:
        return np.stack([self._around(ego[:2]) for ego in poses[:, 0]])

    @cached_property
    def _stripes(self) -> Any:
        """(stripes, 2 ends, x and y) in metres. highway-env works them out anew for each frame,
        which takes longer than its physics."""
        from highway_env.road.graphics import LaneGraphics
        from highway_env.road.lane import LineType

        spacing, ends = LaneGraphics.STRIPE_SPACING, []
        lengths = {LineType.STRIPED: LaneGraphics.STRIPE_LENGTH, LineType.CONTINUOUS: spacing}
        for lane in self.network.lanes_list():
            for side, kind in enumerate(lane.line_types):
                for start in np.arange(0, lane.length, spacing) if kind in lengths else ():
                    end = min(start + lengths[kind], lane.length)
                    across = (side - 0.5) * lane.width_at(start)
                    if end - start > LaneGraphics.STRIPE_LENGTH / 2:
                        ends.append([lane.position(start, across), lane.position(end, across)])
        return np.array(ends)

    def _around(self, ego_position: Any) -> Frames:
        import pygame
        from highway_env.road.graphics import LaneGraphics

        camera = self.camera
        surface = pygame.Surface(camera.observation_shape)
        surface.fill(ASPHALT)
        ends = ((self._stripes - (ego_position - camera.reach_m)) * camera.scaling).astype(int)
        in_view = ((ends.max(axis=1) >= -2) & (ends.min(axis=1) <= surface.get_size())).all(axis=1)
        thickness = max(int(LaneGraphics.STRIPE_WIDTH * camera.scaling), 1)
        for start, end in ends[in_view].tolist():
            pygame.draw.line(surface, PAINT, start, end, thickness)
        return camera.gray(pygame.surfarray.array3d(surface)).T


def make_roundabout(env_config: dict[str, Any]) -> PixelTask:
    if "observation" not in env_config:
        env_config = {"simulation_frequency": PHYSICS_HZ, **env_config}
    camera = read_camera(env_config, CAMERA, HIGHWAY_ENV_VIEW)
    traffic = {name: value for name, value in env_config.items() if name != "observation"}
    env = _make_frames(traffic, camera)
    if env.action_space != gymnasium.spaces.Discrete(len(ACTION_NAMES)):
        raise ExplainerError("The roundabout needs all five of highway-env's DiscreteMetaAction.")
    return PixelTask(
        name="roundabout",
        env_config={**env_config, "observation": camera.model_dump(mode="json")},
        size=camera.size,
        actions=tuple(ACTION_NAMES.values()),
        action_of=tuple(range(len(ACTION_NAMES))),
        make_env=partial(_make_frames, traffic, camera),
        frame_s=_frame_s(env.unwrapped),
        road=env.road,
    )


def _make_frames(config: dict[str, Any], camera: Camera, training: bool = False) -> RoadFrames:
    world = _make_env(config)
    return RoadFrames(world, Roundabout(camera, world.road.network, _frame_s(world)), _traffic)


def _frame_s(world: Any) -> float:
    return 1 / world.config["policy_frequency"]


def _traffic(world: Any) -> tuple[Poses, Any]:
    cars = world.road.vehicles
    poses = np.array([[*car.position, car.heading] for car in cars])
    return poses, np.array([int(car.crashed) for car in cars])


def _make_env(config: dict[str, Any]) -> Any:
    allow_drawing()
    from highway_env.envs import RoundaboutEnv

    if unknown := sorted(set(config) - set(RoundaboutEnv.default_config())):
        raise ExplainerError(f"{ENV_ID} has no setting {unknown[0]!r}.")
    unused = {"type": "AttributesObservation", "attributes": ["time"]}  # The cheapest there is.
    try:
        return RoundaboutEnv({**config, "observation": unused})
    except Exception as error:  # highway-env checks nothing, so any error can come of a setting.
        raise ExplainerError(f"{ENV_ID} cannot run with {config}: {error!r}") from error
