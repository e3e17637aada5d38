"""Where cars can drive on each road, and how a place there is put into words."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from explainers.core.errors import ExplainerError
from explainers.core.words import Phrase
from explainers.tasks.highway.dynamics import CAR_WIDTH_M
from explainers.tasks.pixels.highway_layout import HighwayLayout
from explainers.tasks.pixels.roundabout_layout import RoundaboutLayout
from explainers.tasks.pixels.task import PixelTask, Poses, Road, Tracks


class RoadLayout(Protocol):
    """Where cars can drive on a road. A scene is `Poses` of shape (4, cars, 3)."""

    def new_tracks(self, scene: Poses) -> Tracks:
        """Cars that follow their lane at a steady speed that traffic there has."""

    def moved_tracks(self, scene: Poses, car: int) -> Tracks:
        """The car a little further on or back, or in the next lane."""

    def place(self, scene: Poses, track: Tracks) -> Phrase:
        """Where it is in the newest frame, seen from the ego car: "18 m ahead in its lane"."""

    def own_place(self, scene: Poses) -> Phrase:
        """Where the ego car is in the newest frame."""


LAYOUTS: dict[str, Callable[[PixelTask], RoadLayout]] = {
    "highway": HighwayLayout,
    "roundabout": RoundaboutLayout,
}


def layout_of(task: PixelTask) -> RoadLayout:
    if task.name not in LAYOUTS:
        raise ExplainerError(
            f"Scenes can be edited on {' and '.join(LAYOUTS)}, not on {task.name}."
        )
    return LAYOUTS[task.name](task)


def in_view(road: Road, poses: Poses, margin_m: float = CAR_WIDTH_M / 2) -> NDArray[np.bool_]:
    pixels, margin = road.camera.pixels(poses), margin_m * road.camera.scaling
    return ((pixels >= margin) & (pixels <= np.array(road.camera.size[::-1]) - margin)).all(axis=-1)
