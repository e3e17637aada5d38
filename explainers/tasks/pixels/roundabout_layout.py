"""Where cars can drive on the roundabout."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from explainers.core.words import Phrase, phrase
from explainers.tasks.pixels.roundabout import Roundabout
from explainers.tasks.pixels.task import STACK, PixelTask, Poses, Tracks

SPEEDS_MPS = (10.0, 16.0)
SPACING_M = 4.0
MAX_MOVE_M = 12.0
MAX_MOVES = 8
APPROACH_M = 40.0  # Of the long straight roads, only the end at the roundabout is used.
JOIN_M = 3.0  # A lane leads into another if its end is this near the other's start.
SIDES = (
    "ahead",
    "ahead_right",
    "right",
    "behind_right",
    "behind",
    "behind_left",
    "left",
    "ahead_left",
)


class RoundaboutLayout:
    def __init__(self, task: PixelTask) -> None:
        assert isinstance(task.road, Roundabout)
        self._graph, self._frame_s = task.road.network.graph, task.frame_s
        lanes = task.road.network.lanes_list()
        self._ring_m = max(getattr(lane, "radius", 0) for lane in lanes) + lanes[0].width / 2
        self._tracks = np.array(
            [track for lane in self._lanes() for track in self._ending_on(*lane)]
        )

    def new_tracks(self, scene: Poses) -> Tracks:
        return self._tracks

    def moved_tracks(self, scene: Poses, car: int) -> Tracks:
        """The tracks that stay nearest to its own through all four frames."""
        apart = np.linalg.norm(self._tracks[..., :2] - scene[:, car, :2], axis=-1)
        near = np.flatnonzero((apart.max(axis=1) <= MAX_MOVE_M) & (apart[:, -1] >= SPACING_M / 2))
        return self._tracks[near[np.argsort(apart[near].mean(axis=1))][:MAX_MOVES]]

    def place(self, scene: Poses, track: Tracks) -> Phrase:
        (x, y, _), (ego_x, ego_y, ego_heading) = track[-1], scene[-1, 0]
        seen = complex(x - ego_x, y - ego_y) * np.exp(-1j * ego_heading)
        side = SIDES[round(np.angle(seen) / np.pi * 4) % len(SIDES)]
        return phrase(
            "roundabout_places.place",
            metres=f"{abs(seen):.0f}",
            side=phrase(f"roundabout_places.{side}"),
            part=self._part_of_the_road(track[-1]),
        )

    def own_place(self, scene: Poses) -> Phrase:
        return self._part_of_the_road(scene[-1, 0])

    def _part_of_the_road(self, pose: Any) -> Phrase:
        """The heading is NaN for a place that is not a car."""
        x, y, heading = pose
        outwards = x * np.cos(heading) + y * np.sin(heading)
        outside = "leaving" if outwards > 0 else "nearing" if outwards <= 0 else "outside"
        return phrase(f"roundabout_places.{'inside' if np.hypot(x, y) < self._ring_m else outside}")

    def _lanes(self) -> Iterator[tuple[str, str, Any]]:
        for start, ends in self._graph.items():
            yield from ((start, end, lane) for end, lanes in ends.items() for lane in lanes)

    def _ending_on(self, start: str, _: str, lane: Any) -> Iterator[list[Any]]:
        for along in np.arange(SPACING_M / 2, lane.length, SPACING_M):
            if np.linalg.norm(lane.position(along, 0)) < self._ring_m + APPROACH_M:
                for speed in SPEEDS_MPS:
                    yield from self._pasts(start, lane, along, speed * self._frame_s, STACK)

    def _pasts(
        self, start: str, lane: Any, along: float, step_m: float, frames: int
    ) -> Iterator[list[Any]]:
        """Each way to have come to `along` on the lane: its poses, oldest first."""
        if frames == 0:
            yield []
        elif along >= 0:
            pose = [*lane.position(along, 0), lane.heading_at(along)]
            for past in self._pasts(start, lane, along - step_m, step_m, frames - 1):
                yield [*past, pose]
        else:
            for earlier, end, before in self._lanes():
                gap = np.linalg.norm(before.position(before.length, 0) - lane.position(0, 0))
                is_same_ring = getattr(before, "radius", None) in (
                    None,
                    getattr(lane, "radius", None),
                )
                is_exit = not hasattr(lane, "radius")
                if end == start and gap < JOIN_M * (1 + is_exit) and (is_same_ring or is_exit):
                    yield from self._pasts(
                        earlier, before, along + gap + before.length, step_m, frames
                    )
