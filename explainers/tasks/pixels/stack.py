"""A road's environment, seen as its last four frames."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from explainers.tasks.pixels.task import STACK, Frames, Poses, Road


class RoadFrames(gymnasium.Wrapper[Frames, Any, Any, Any]):
    """highway-env's `GrayscaleObservation`, with rows before columns."""

    def __init__(self, env: Any, road: Road, traffic: Callable[[Any], tuple[Poses, Any]]) -> None:
        """`traffic` reads from `env` each car's pose, and whether it has crashed."""
        super().__init__(env)
        self.road, self._traffic = road, traffic
        self._frames = np.zeros((STACK, *road.camera.size), dtype=np.uint8)
        self.observation_space = gymnasium.spaces.Box(0, 255, self._frames.shape, dtype=np.uint8)

    def reset(self, **arguments: Any) -> tuple[Frames, dict[str, Any]]:
        _, info = self.env.reset(**arguments)
        self._frames = np.zeros_like(self._frames)
        return self._observe(info), info

    def step(self, action: Any) -> tuple[Frames, Any, bool, bool, dict[str, Any]]:
        _, reward, terminated, truncated, info = self.env.step(int(action))
        return self._observe(info), reward, terminated, truncated, info

    def _observe(self, info: dict[str, Any]) -> Frames:
        poses, crashed = self._traffic(self.env)
        info["poses"] = poses
        self._frames = with_new_frame(self._frames, self.road, poses, crashed)
        return self._frames


def with_new_frame(frames: Frames, road: Road, poses: Poses, crashed: Any) -> Frames:
    """The stack without its oldest frame, and with a picture of this traffic as its newest."""
    newest = road.without_cars(poses[None])
    road.camera.paint_cars(newest, poses[None], crashed)
    return np.concatenate([frames[1:], newest])
