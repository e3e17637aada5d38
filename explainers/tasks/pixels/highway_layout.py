"""Where cars can drive on the highway."""

import numpy as np

from explainers.core.words import Phrase, phrase
from explainers.tasks.highway.dynamics import CAR_LENGTH_M, LANE_WIDTH_M
from explainers.tasks.pixels.highway import Highway
from explainers.tasks.pixels.task import STACK, PixelTask, Poses, Tracks

SPEEDS_MPS = (18.0, 21.0, 24.0)  # Drivers want 21 to 24, and go slower behind one another.
SPACING_M = 3.0
MOVES_M = (3.0, 6.0, 10.0, 15.0, 21.0)


class HighwayLayout:
    def __init__(self, task: PixelTask) -> None:
        assert isinstance(task.road, Highway)
        camera = task.road.camera
        self._lanes_m = np.arange(task.road.settings.lanes_count) * LANE_WIDTH_M
        self._ago_s = np.arange(STACK - 1, -1, -1) * task.frame_s
        behind_m, view_m = camera.reach_m[0], camera.size[1] / camera.scaling
        self._ahead_m = np.arange(CAR_LENGTH_M / 2, view_m - CAR_LENGTH_M / 2, SPACING_M) - behind_m

    def new_tracks(self, scene: Poses) -> Tracks:
        grid = np.meshgrid(self._ahead_m, self._lanes_m, SPEEDS_MPS, self._ago_s, indexing="ij")
        ahead, y, speed, ago = (values.reshape(-1, STACK) for values in grid)
        return np.stack([scene[-1, 0, 0] + ahead - speed * ago, y, np.zeros_like(y)], axis=-1)

    def moved_tracks(self, scene: Poses, car: int) -> Tracks:
        steps = [(sign * metres, 0.0, 0.0) for metres in MOVES_M for sign in (1, -1)]
        steps += [(0.0, sign * LANE_WIDTH_M, 0.0) for sign in (1, -1)]
        tracks = scene[:, car] + np.array(steps)[:, None]
        on_road = (tracks[..., 1] > -0.5) & (tracks[..., 1] < self._lanes_m[-1] + 0.5)
        return tracks[on_road.all(axis=1)]

    def place(self, scene: Poses, track: Tracks) -> Phrase:
        (x, y, _), (ego_x, ego_y, _) = track[-1], scene[-1, 0]
        lanes = round(y / LANE_WIDTH_M) - round(ego_y / LANE_WIDTH_M)
        side = "right" if lanes > 0 else "left"
        lane = phrase(f"highway_places.lanes_{side}", count=abs(lanes))
        if not -0.5 <= y / LANE_WIDTH_M <= len(self._lanes_m) - 0.5:
            lane = phrase(f"highway_places.verge_{side}")
        elif abs(lanes) < 2:
            lane = phrase(f"highway_places.lane_{side}" if lanes else "highway_places.own_lane")
        if abs(x - ego_x) < 1:
            return phrase("highway_places.alongside", lane=lane)
        along = "ahead" if x > ego_x else "behind"
        return phrase(f"highway_places.{along}", metres=f"{abs(x - ego_x):.0f}", lane=lane)

    def own_place(self, scene: Poses) -> Phrase:
        lane = round(scene[-1, 0, 1] / LANE_WIDTH_M) + 1
        return phrase("highway_places_text.lane", number=lane, count=len(self._lanes_m))
