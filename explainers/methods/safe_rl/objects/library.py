"""What the generator draws with: the empty ground, and objects from its training frames."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2, vq

from explainers.core.errors import ExplainerError
from explainers.methods.safe_rl.dataset import States
from explainers.methods.safe_rl.objects.finding import find_objects, first_figure
from explainers.methods.safe_rl.objects.games import GAMES, Game, figures_touch
from explainers.methods.safe_rl.objects.views import Views, views_of
from explainers.tasks.pixels.gray_levels import road_levels
from explainers.tasks.pixels.roundabout import Roundabout
from explainers.tasks.pixels.task import STACK, Frames, PixelTask

GROUND_STATES = 300
MAX_SHARE = 0.05  # Of a frame. Anything larger is a change of scenery, not an object.
MAX_GROWTH = 2.5  # Of its box between frames. More than a turn explains means two were confused.
MAX_CAR_SIZE = 1.8  # Of the typical box. A larger one holds two cars that touch.
MAX_FIGURE_SIZE = 2.5  # The same for a game's figure, which blurs as it moves.
MAX_STEP_PX = 20
GROUND_QUANTILE = 0.02


class NothingMoves(ExplainerError):
    """The frames hold no object to draw with."""


@dataclass(frozen=True)
class Library:
    """Rows and columns are the ground's, so an object is only ever put where it really was."""

    ground: Frames
    """(rows, columns)"""
    origin: NDArray[np.int64]
    """The row and column at which `ground` begins."""
    pixels: NDArray[np.int16]
    """(pixels, 4): frame, row, column and gray level, one object after another."""
    starts: NDArray[np.int64]
    """(objects + 1,): where each begins in `pixels`."""
    boxes: NDArray[np.float32]
    """(objects, 4 frames, 4 sides); NaN where absent."""
    figures: NDArray[np.int64] | None = None
    """(objects,): in a game, the number in view of the figure that each one takes the place of.
    Without these, as on a road and in the generators of release 0.1.0, objects are added freely."""

    def parts(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if part is not None}

    def game(self, task: PixelTask) -> Game | None:
        return None if self.figures is None else GAMES[task.name]

    def checked(self, task: PixelTask) -> "Library":
        """Compiled loops check no index, so a damaged file must not reach them."""
        starts, pixels, frames = self.starts, self.pixels, self.pixels[:, 0]
        shapes = self.ground.ndim, self.origin.shape, pixels.shape[1:], self.boxes.shape
        in_view = range(first_figure(task, self.game(task)), first_figure(task, None))
        kinds = [part.dtype for part in self.parts().values()]
        if (
            shapes != (2, (2,), (4,), (len(starts) - 1, STACK, 4))
            or starts.ndim != 1
            or not self.ground.size
            or kinds != ["u1", "i8", "i2", "i8", "f4", "i8"][: len(kinds)]
            or (np.diff(starts, prepend=0, append=len(pixels)) < 0).any()
            or not np.isin(frames, range(STACK)).all()
            or (
                self.figures is not None
                and (self.figures.shape != starts[1:].shape or {*self.figures} - {*in_view})
            )
        ):
            raise ValueError("its objects do not fit together")
        return self


def build_library(task: PixelTask, states: States, count: int) -> Library:
    """Objects that differ as much as possible in where they are and how they move: up to `count`,
    or in a game that many of each figure."""
    game, some = GAMES.get(task.name), views_of(task, states[:: len(states) // GROUND_STATES + 1])
    ground, origin = _empty_field(some) if game else _usual_ground(task, some)
    if some.cars is None:
        objects, numbers = _cut_out(task, views_of(task, states), ground, game, count)
    else:
        objects, numbers = _drawn_cars(task, states, count), None
    boxes = np.full((len(objects), STACK, 4), np.nan, dtype=np.float32)
    for number, frame in np.ndindex(boxes.shape[:2]):
        if len(places := objects[number][objects[number][:, 0] == frame, 1:3]):
            boxes[number, frame] = *places.min(axis=0), *places.max(axis=0) + 1
    pixels, starts = np.concatenate(objects).astype(np.int16), np.cumsum([0, *map(len, objects)])
    return Library(ground, origin, pixels, starts, boxes, numbers if game else None)


def _cut_out(
    task: PixelTask, views: Views, ground: Frames, game: Game | None, count: int
) -> tuple[list[Any], Any]:
    """The pixels of objects found in the frames, and the number that each had in its view."""
    found = find_objects(task, views, ground, game)
    in_view = found.boxes[:, :-1]
    if game:
        figures = enumerate(game.figures, first_figure(task, game))
        is_apart = ~figures_touch(in_view[:, first_figure(task, game) :])[:, None]
        kinds = [_whole_figure(in_view, n) & is_apart for n, figure in figures if figure.is_moved]
    else:
        kinds = [_whole(in_view, task)]
    if not np.any(kinds):
        raise NothingMoves(
            f"Nothing moves in the {len(views):,} training states. Collect more --states, or use "
            "--preset paper-small, which draws freely."
        )
    boxes = in_view + np.tile(views.corners, 2)[:, None].astype(np.float32)
    centres = (boxes[..., :2] + boxes[..., 2:]) / 2
    chosen = np.concatenate(
        [np.argwhere(kind)[_spread(centres[kind], count)] for kind in kinds if kind.any()]
    )
    objects = [
        _pixels(views.frames[state], found.labels[state] == number, views.corners[state])
        for state, number in chosen
    ]
    return objects, np.ascontiguousarray(chosen[:, 1])


def _drawn_cars(task: PixelTask, states: States, count: int) -> list[Any]:
    """The pixels of cars on paths that were really driven, the agent's own among them.

    They are drawn, not cut out, because most are out of view in some frame of their own state.
    """
    assert isinstance(task.road, Roundabout)
    assert states.poses is not None
    camera = task.road.camera
    places = camera.pixels(states.poses[:, -1])
    is_seen = ((places >= 0) & (places < camera.observation_shape)).all(axis=-1)
    tracks, objects = states.poses.swapaxes(1, 2)[is_seen], []
    for track in tracks[_spread(tracks[..., :2].copy(), count)]:
        if not all(map(task.road.is_on_a_lane, track)):
            continue
        twice = np.stack([track, track], axis=1)  # The camera follows the first, under the second.
        frames = camera.paint_cars(np.zeros((STACK, *task.size), dtype=np.uint8), twice)
        objects.append(_pixels(frames, frames > 0, task.road.corners(twice)))
    return objects


def _pixels(frames: Frames, mask: NDArray[np.bool_], corners: NDArray[np.int64]) -> Any:
    """(pixels, 4): the frame, the row and column on the ground, and the gray level of each."""
    frame, row, column = np.nonzero(mask)
    place = np.stack([row, column], axis=1) + corners[frame]
    return np.column_stack([frame, place, frames[mask]])


def _empty_field(views: Views) -> tuple[Frames, NDArray[np.int64]]:
    """Nearly the darkest level of each pixel. The commonest would keep a paddle where it rests."""
    ground = np.quantile(views.frames[:, -1], GROUND_QUANTILE, axis=0, method="higher")
    return ground.astype(np.uint8), np.zeros(2, dtype=np.int64)


def _whole_figure(boxes: Any, number: int) -> NDArray[np.bool_]:
    """(states, objects): where this figure is in all four frames, has not run into another, and has
    not been put back to its start."""
    areas = (boxes[:, number, :, 2:] - boxes[:, number, :, :2]).prod(axis=-1)
    is_whole = np.zeros(boxes.shape[:2], dtype=np.bool_)
    if not np.isnan(areas).all():
        is_smooth = (abs(np.diff(boxes[:, number], axis=1)) < MAX_STEP_PX).all(axis=(1, 2))
        is_whole[:, number] = is_smooth & (areas < MAX_FIGURE_SIZE * np.nanmedian(areas)).all(1)
    return is_whole


def _usual_ground(task: PixelTask, views: Views) -> tuple[Frames, NDArray[np.int64]]:
    """The commonest level of each pixel. On a road, only asphalt and paint are counted."""
    corners, frames = views.corners.reshape(-1, 2), views.frames.reshape(-1, *task.size)
    origin, counted = corners.min(axis=0), road_levels(task) | (task.road is None)
    levels = np.intersect1d(np.flatnonzero(counted), frames)
    counts = np.zeros((*(corners.max(axis=0) - origin + task.size), len(levels) + 1), np.uint16)
    slots = np.full(256, len(levels))
    slots[levels] = np.arange(len(levels))
    rows, columns = np.indices(task.size)
    for frame, (top, left) in zip(frames, corners - origin, strict=True):
        counts[rows + top, columns + left, slots[frame]] += 1
    return levels[counts[..., :-1].argmax(axis=-1)].astype(np.uint8), origin


def _whole(boxes: Any, task: PixelTask) -> NDArray[np.bool_]:
    """Clear of the edge in the newest frame, of steady size, and not come from nowhere."""
    sides = boxes[..., 2:] - boxes[..., :2]
    area, is_there = sides.prod(axis=-1), ~np.isnan(boxes[..., 0])
    room = np.minimum(boxes[..., :2], task.size - boxes[..., 2:])
    is_clear = room.min(axis=-1) > 0
    is_steady = ~is_clear | (abs(np.log(area / area[..., -1:])) < np.log(MAX_GROWTH))
    stride = np.multiply(task.road.stride_m, task.road.camera.scaling) if task.road else np.inf
    could_enter = (room[..., 1:, 1] < np.broadcast_to(stride, 2)[1]) | ~is_there[..., 1:]
    is_small = area[..., -1] < MAX_SHARE * np.prod(task.size)
    is_typical = area[..., -1] < MAX_CAR_SIZE * np.nanmedian(area[..., -1]) if task.road else True
    follows = (is_there[..., : STACK - 1] | could_enter).all(axis=-1)
    return is_clear[..., -1] & is_small & is_typical & is_steady.all(axis=-1) & follows


def _spread(centres: Any, count: int) -> list[int]:
    """The objects nearest the centres of clusters, so that common ones outnumber oddities."""
    for frame in range(STACK - 2, -1, -1):
        centres[:, frame] = np.where(
            np.isnan(centres[:, frame]), centres[:, frame + 1], centres[:, frame]
        )
    # Where it is now matters more than where it came from.
    points = (centres * np.array([0.3, 0.1, 0.1, 1.0])[:, None]).reshape(len(centres), -1)
    points, first = np.unique(points, axis=0, return_index=True)
    if len(points) <= count:
        return sorted(first.tolist())
    start = points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    with warnings.catch_warnings(action="ignore"):  # An empty cluster only means one object fewer.
        means, _ = kmeans2(points, start, minit="matrix", iter=5)
    return sorted(set(first[vq(means, points)[0]].tolist()))
