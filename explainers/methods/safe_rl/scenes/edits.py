"""An edit of the traffic in four frames, and whether it could have happened."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.core.words import Phrase, phrase
from explainers.rendering.observations.narration import moved_car
from explainers.tasks.highway.dynamics import CAR_LENGTH_M, CAR_WIDTH_M
from explainers.tasks.pixels.layouts import RoadLayout, in_view
from explainers.tasks.pixels.task import STACK, Frames, Poses, Road, Tracks

CLEARANCE_M = np.array([CAR_LENGTH_M + 1.5, CAR_WIDTH_M + 0.5])  # Centre to centre: along, across.
MOMENTS_PER_FRAME = 4


@dataclass(frozen=True, eq=False)
class Edit:
    """A car taken out, a track put in, or both, which is a move."""

    car: int | None = None
    track: Tracks | None = None

    def size_m(self, scene: Poses) -> float:
        """How far a car is moved. To add or remove one is more than any move."""
        if self.car is None or self.track is None:
            return 100.0
        return float(np.linalg.norm(self.track[-1, :2] - scene[-1, self.car, :2]))

    def in_words(self, layout: RoadLayout, scene: Poses) -> Phrase:
        if self.car is None:
            assert self.track is not None
            return phrase("road.extra_car", place=layout.place(scene, self.track))
        was = layout.place(scene, scene[:, self.car])
        if self.track is None:
            return phrase("road.no_car", place=was)
        return moved_car(was, layout.place(scene, self.track))


def possible_edits(road: Road, layout: RoadLayout, scene: Poses) -> list[Edit]:
    """Each alone. A car that is put in can be seen whole in the newest frame."""
    seen = np.flatnonzero(in_view(road, scene, margin_m=-CAR_LENGTH_M / 2).any(axis=0))[1:]
    edits = [Edit(car=int(car)) for car in seen]
    for car in (None, *map(int, seen)):
        tracks = layout.new_tracks(scene) if car is None else layout.moved_tracks(scene, car)
        beside_ego = np.concatenate([scene[-1, :1], tracks[:, -1]])
        edits += [Edit(car, track) for track in tracks[in_view(road, beside_ego)[1:]]]
    return edits


def apply(scene: Poses, edit: Edit) -> Poses:
    """A track that is put in becomes the last car, so that no other car's number changes."""
    track = np.full((STACK, 3), np.nan) if edit.track is None else edit.track
    edited = np.concatenate([scene, track[:, None]], axis=1)
    if edit.car is not None:
        edited[:, edit.car] = np.nan
    return edited


def fitting(scene: Poses, edits: Sequence[Edit]) -> list[Edit]:
    """Those whose car is still there, and whose track touches no car in or between the frames."""
    edits = [edit for edit in edits if edit.car is None or not np.isnan(scene[-1, edit.car, 0])]
    if not edits:
        return []
    nowhere = np.full((STACK, 3), np.nan)
    touching = touches(np.stack([nowhere if e.track is None else e.track for e in edits]), scene)
    for row, edit in enumerate(edits):
        if edit.car is not None:
            touching[row, edit.car] = False
    return [edit for edit, row in zip(edits, touching, strict=True) if not row.any()]


def touches(tracks: Tracks, scene: Poses) -> NDArray[np.bool_]:
    """(tracks, cars): whether either is ever within the other's clearance."""
    own, others = _between(tracks.swapaxes(0, 1))[:, :, None], _between(scene)[:, None]
    gap = others[..., 0] - own[..., 0]

    def is_within(direction: Any) -> Any:
        local = gap * direction.conj()
        return (abs(local.real) < CLEARANCE_M[0]) & (abs(local.imag) < CLEARANCE_M[1])

    return (is_within(own[..., 1]) | is_within(others[..., 1])).any(axis=0)


def draw(road: Road, scenes: Poses, empty_road: Frames) -> Frames:
    """(scenes, 4, cars, 3) that share the ego car's track, and so `empty_road`."""
    frames = np.tile(empty_road, (len(scenes), 1, 1))
    road.camera.paint_cars(frames, scenes.reshape(-1, *scenes.shape[2:]))
    return frames.reshape(len(scenes), *empty_road.shape)


def _between(scene: Poses) -> Any:
    """(moments, cars, 2) as complex numbers: the position, and the direction of length 1."""
    values = np.stack([scene[..., 0] + 1j * scene[..., 1], np.exp(1j * scene[..., 2])], axis=-1)
    times = np.linspace(0, STACK - 1, (STACK - 1) * MOMENTS_PER_FRAME + 1)
    weights = np.maximum(1 - abs(times[:, None] - np.arange(STACK)), 0)
    moments = np.einsum("tf,fcv->tcv", weights, values)
    with np.errstate(invalid="ignore"):
        moments[..., 1] /= abs(moments[..., 1])
    return moments
