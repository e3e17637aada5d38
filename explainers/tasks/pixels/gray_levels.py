"""What the gray levels of frames mean: which are road, and which changes can be seen."""

import numpy as np
from numpy.typing import NDArray

from explainers.tasks.pixels.camera import ASPHALT, PAINT
from explainers.tasks.pixels.task import Frames, PixelTask

VISIBLE_LEVELS = 16


def changes(original: Frames, counterfactual: Frames) -> Frames:
    return np.maximum(original, counterfactual) - np.minimum(original, counterfactual)


def road_levels(task: PixelTask) -> NDArray[np.bool_]:
    """For each gray level, whether it is that of a road or its lines, wherever it appears."""
    is_road = np.zeros(256, dtype=np.bool_)
    if task.road:
        is_road[task.road.camera.gray([ASPHALT, PAINT])] = True
    return is_road
