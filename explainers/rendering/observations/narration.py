"""What the clips show, in words, for those who cannot see them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from explainers.core.words import Phrase, joined, phrase
from explainers.rendering.observations import pong
from explainers.rendering.observations.clip import moment
from explainers.rendering.observations.pictures import Box, changed_boxes
from explainers.tasks.pixels.gray_levels import road_levels
from explainers.tasks.pixels.layouts import in_view, layout_of
from explainers.tasks.pixels.task import STACK, Frames, PixelTask, Poses

MAX_PLACES = 6


def moved_car(was: Phrase, now: Phrase) -> Phrase:
    """A car's move between two places. If only the distance differs, the rest is said once."""
    if is_same_but_for_distance(was, now):
        was = phrase("road.metres", metres=was.values["metres"])
    return phrase("road.car_instead", place=now, before=was)


def is_same_but_for_distance(first: Phrase, second: Phrase) -> bool:
    return Phrase(first.key, {**first.values, "metres": second.values.get("metres")}) == second


class Narrator:
    def __init__(self, task: PixelTask) -> None:
        self._task, self._layout = task, layout_of(task) if task.road else None
        self._is_pong = task.name == "pong"

    def scene(self, frames: Frames, poses: Poses | None) -> Iterator[Phrase]:
        """A paragraph on the setting and, on a road or in Pong, one on each frame."""
        if self._layout is None or self._task.road is None or poses is None:
            yield phrase("game_text.setting", seconds=f"{round(self._task.frame_s, 2):g}")
            yield from self._rally(frames) if self._is_pong else ()
            return
        yield phrase("road_text.setting")
        for step in range(STACK):
            so_far = poses[: step + 1]
            seen = np.flatnonzero(in_view(self._task.road, poses[step], margin_m=0))[1:]
            places = [self._layout.place(so_far, so_far[:, car]) for car in seen]
            cars = [phrase("road.car", place=place) for place in places]
            yield phrase(
                "road_text.scene" if cars else "road_text.scene_alone",
                when=moment(self._task, step),
                place=self._layout.own_place(so_far),
                cars=cars and joined("general.semicolon", cars),
            )

    def changes(self, original: Frames, changed: Frames, poses: Poses | None) -> list[Phrase]:
        """A sentence for each change in the newest frame that differs."""
        for step in reversed(range(STACK)):
            before, after = original[: step + 1], changed[: step + 1]
            if not (boxes := changed_boxes(before[-1], after[-1])):
                continue
            if poses is not None:
                parts = self._traffic_changes(before[-1], after[-1], boxes, poses[: step + 1])
            else:
                places = dict.fromkeys(self._part_of_the_screen(*_middle(box)) for box in boxes)
                parts = self._rally_changes(before, after) if self._is_pong else []
                parts = parts or [phrase("game_text.change", place=phrase(key)) for key in places]
            when = moment(self._task, step, now="states_text.now")
            further = (phrase("states.difference", change=part) for part in parts[1:MAX_PLACES])
            return [phrase("states_text.difference", when=when, changes=parts[0]), *further]
        return [phrase("states_text.no_difference")]

    def salient(self, saliency: Any, poses: Poses | None) -> Phrase:
        row, column = np.unravel_index(saliency.argmax(), saliency.shape)
        return phrase("states_text.looked", place=self._place(int(row), int(column), poses))

    def _rally(self, frames: Frames) -> Iterator[Phrase]:
        yield phrase("pong_text.setting")
        for step, frame in enumerate(frames):
            flight = pong.flight_in_words(frames) if step == STACK - 1 else None
            clauses = filter(None, [*pong.court_in_words(frame), flight])
            things = joined("general.semicolon", clauses)
            yield phrase("pong_text.scene", when=moment(self._task, step), things=things)

    def _rally_changes(self, before: Frames, after: Frames) -> list[Phrase]:
        was, now = (
            [*pong.court_in_words(own[-1]), pong.flight_in_words(own) if len(own) > 1 else None]
            for own in (before, after)
        )
        return [new for old, new in zip(was, now, strict=True) if new and new != old]

    def _traffic_changes(
        self, before: Frames, after: Frames, boxes: list[Box], poses: Poses
    ) -> list[Phrase]:
        """Cars that are missing, extra or moved. Two far ends of one move are put together."""
        is_road, parts, missing, extra = road_levels(self._task), [], [], []
        for box in boxes:
            was, now = (int((~is_road[frame[box]]).sum()) for frame in (before, after))
            place = self._place(*_middle(box), poses)
            if now > 2 * was:
                extra.append(place)
            elif was > 2 * now:
                missing.append(place)
            else:
                parts.append(phrase("road_text.car_moved", place=place))
        for place in missing:
            if twin := next((own for own in extra if is_same_but_for_distance(place, own)), None):
                extra.remove(twin)
            parts.append(moved_car(place, twin) if twin else phrase("road.no_car", place=place))
        return parts + [phrase("road.extra_car", place=place) for place in extra]

    def _place(self, row: float, column: float, poses: Poses | None) -> Phrase:
        if self._layout is None or self._task.road is None or poses is None:
            return phrase(self._part_of_the_screen(row, column))
        camera = self._task.road.camera
        position = poses[-1, 0, :2] - camera.reach_m + np.array([column, row]) / camera.scaling
        return self._layout.place(poses, np.array([[*position, np.nan]]))

    def _part_of_the_screen(self, row: float, column: float) -> str:
        height, width = self._task.size
        down = ("top", "middle", "bottom")[int(3 * row / height)]
        return f"game_text.{down}_{('left', 'centre', 'right')[int(3 * column / width)]}"


def _middle(box: Box) -> tuple[float, float]:
    rows, columns = box
    return (rows.start + rows.stop) / 2, (columns.start + columns.stop) / 2
