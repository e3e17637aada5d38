"""What the clips show, in words, for those who cannot see them."""

from typing import Any

import numpy as np

from explainers.core.words import Phrase, joined, phrase
from explainers.rendering.observations.clip import moment
from explainers.rendering.observations.pictures import Box, changed_boxes
from explainers.tasks.pixels.gray_levels import road_levels
from explainers.tasks.pixels.layouts import in_view, layout_of
from explainers.tasks.pixels.task import STACK, Frames, PixelTask, Poses

MAX_PLACES = 6


class Narrator:
    def __init__(self, task: PixelTask) -> None:
        self._task, self._layout = task, layout_of(task) if task.road else None

    def scene(self, poses: Poses | None) -> list[Phrase]:
        if self._layout is None or self._task.road is None or poses is None:
            return [phrase("game_text.setting", seconds=f"{self._task.frame_s:.2g}")]
        lines = [phrase("road_text.setting")]
        for step in range(STACK):
            so_far = poses[: step + 1]
            seen = np.flatnonzero(in_view(self._task.road, poses[step], margin_m=0))[1:]
            places = [self._layout.place(so_far, so_far[:, car]) for car in seen]
            cars = [phrase("road.car", place=place) for place in places]
            lines.append(
                phrase(
                    "road_text.scene" if cars else "road_text.scene_alone",
                    when=moment(self._task, step),
                    place=self._layout.own_place(so_far),
                    cars=cars and joined("general.semicolon", cars),
                )
            )
        return lines

    def change(self, original: Frames, counterfactual: Frames, poses: Poses | None) -> Phrase:
        """Read off the newest frame that differs."""
        for step in reversed(range(STACK)):
            if boxes := changed_boxes(original[step], counterfactual[step]):
                so_far = None if poses is None else poses[: step + 1]
                parts = [
                    self._patch(original[step], counterfactual[step], b, so_far) for b in boxes
                ]
                return phrase(
                    "states_text.difference",
                    when=moment(self._task, step, now="states_text.now"),
                    changes=joined("general.semicolon", parts[:MAX_PLACES]),
                )
        return phrase("states_text.no_difference")

    def salient(self, saliency: Any, poses: Poses | None) -> Phrase:
        row, column = np.unravel_index(saliency.argmax(), saliency.shape)
        return phrase("states_text.looked", place=self._place(int(row), int(column), poses))

    def _patch(self, before: Frames, after: Frames, box: Box, poses: Poses | None) -> Phrase:
        row, column = ((side.start + side.stop) / 2 for side in box)
        place = self._place(row, column, poses)
        if poses is None:
            return phrase("game_text.change", place=place)
        was, now = (int((~road_levels(self._task)[frame[box]]).sum()) for frame in (before, after))
        if now > 2 * was:
            return phrase("road.car", place=place)
        return phrase("road.no_car" if was > 2 * now else "road_text.car_moved", place=place)

    def _place(self, row: float, column: float, poses: Poses | None) -> Phrase:
        if self._layout is None or self._task.road is None or poses is None:
            height, width = self._task.size
            down = ("top", "middle", "bottom")[int(3 * row / height)]
            across = ("left", "centre", "right")[int(3 * column / width)]
            return phrase(f"game_text.{down}_{across}")
        camera = self._task.road.camera
        position = poses[-1, 0, :2] - camera.reach_m + np.array([column, row]) / camera.scaling
        return self._layout.place(poses, np.array([[*position, np.nan]]))
