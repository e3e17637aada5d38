"""Find the objects in four frames, from their pixels: whatever is not ground, followed in time."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from explainers.methods.safe_rl.objects.games import Game, split_figures
from explainers.methods.safe_rl.objects.views import KNOWN_CARS, Views
from explainers.tasks.pixels.camera import ASPHALT, PAINT
from explainers.tasks.pixels.task import STACK, Frames, PixelTask

GROUND, EGO = -1, -2
"""Labels of pixels. Those of objects count from 0."""
GROUND_LEVELS = 8  # In a game, a pixel this near its usual level is ground.
GAME_STRIDE_PX = 10.0
MAX_PIECES = 64  # In one frame. Any more are left as they are.
TOP, LEFT, BOTTOM, RIGHT = range(4)

# Nothing in these loops allocates, and counting references would cost more than their work.
compiled = njit(cache=True, error_model="numpy", forceinline=True, _nrt=False)


@dataclass(frozen=True)
class Found:
    labels: NDArray[np.int16]
    """Like the frames."""
    boxes: NDArray[np.float32]
    """(states, objects + 1, 4 frames, 4 sides) in a frame's pixels; NaN where absent. The last
    is the ego's, and a game's figures come just before it."""


def most_in_view(task: PixelTask) -> int:
    """Any further objects are left as they are."""
    return 12 if task.road else MAX_PIECES


def first_figure(task: PixelTask, game: Game | None) -> int:
    """The number of a game's first figure among the objects in view."""
    return most_in_view(task) - (len(game.figures) if game else 0)


def find_objects(task: PixelTask, views: Views, ground: Frames, game: Game | None = None) -> Found:
    """`ground` is the level of each pixel with nothing on it, which only a game needs."""
    known: list[Any] = []  # A mask for each object that need not be followed.
    if task.road:
        asphalt, paint = task.road.camera.gray([ASPHALT, PAINT])
        is_object = (views.frames != asphalt) & (views.frames != paint)
        stride = [metres * task.road.camera.scaling for metres in task.road.stride_m]
        if views.cars is not None:
            known = [views.cars == car for car in range(KNOWN_CARS)]
            is_object &= views.cars < 0
    else:
        contrast = views.frames.astype(np.int16) - ground
        is_object = abs(contrast) >= (game.faintest if game else GROUND_LEVELS)
        stride = [GAME_STRIDE_PX, GAME_STRIDE_PX]
        if game:
            known, is_object = split_figures(game, contrast, is_object)
    others = most_in_view(task) - len(known)
    most, labels = most_in_view(task), np.full(views.frames.shape, GROUND, dtype=np.int16)
    boxes = np.full((len(views), most + 1, STACK, 4), np.nan, dtype=np.float32)
    pieces = np.empty((MAX_PIECES, 4), dtype=np.float32)
    owners, waiting = np.empty(MAX_PIECES, np.int16), np.empty(math.prod(task.size), np.int64)
    for state, frame in product(range(len(views)), range(STACK - 1, -1, -1)):
        own, ego_box = labels[state, frame], boxes[state, most, frame]
        pieces[:], owners[:] = np.nan, GROUND
        count = _split(
            is_object[state, frame], views.ego[state, frame], own, ego_box, pieces, waiting
        )
        _follow(pieces[:count], boxes[state, :others], views.corners[state], frame, *stride, owners)
        _relabel(own, owners)
    for number, mask in enumerate(known, others):
        labels[mask], boxes[:, number] = number, _boxes_of(mask)
    return Found(labels, boxes)


def _boxes_of(mask: Any) -> Any:
    """(..., height, width) to (..., 4 sides); NaN where it is empty."""
    lines = mask.any(axis=-1), mask.any(axis=-2)
    low = [line.argmax(axis=-1) for line in lines]
    high = [line.shape[-1] - line[..., ::-1].argmax(axis=-1) for line in lines]
    return np.where(lines[0].any(axis=-1, keepdims=True), np.stack(low + high, axis=-1), np.nan)


@compiled
def _split(is_object: Any, ego: Any, labels: Any, ego_box: Any, boxes: Any, waiting: Any) -> int:
    """Number the connected pieces of one frame in `labels`, fill in their boxes and count them."""
    (height, width), count = labels.shape, 0
    for row in range(height):
        for column in range(width):
            if ego[row, column]:
                labels[row, column] = EGO
                _widen(ego_box, row, column)
            elif is_object[row, column] and labels[row, column] == GROUND and count < len(boxes):
                labels[row, column], waiting[0], left = count, row * width + column, 1
                while left:
                    left -= 1
                    y, x = divmod(waiting[left], width)
                    _widen(boxes[count], y, x)
                    for v in range(max(y - 1, 0), min(y + 2, height)):
                        for u in range(max(x - 1, 0), min(x + 2, width)):
                            if is_object[v, u] and not ego[v, u] and labels[v, u] == GROUND:
                                labels[v, u], waiting[left] = count, v * width + u
                                left += 1
                count += 1
    return count


@compiled
def _follow(
    pieces: Any, boxes: Any, corners: Any, frame: int, down: float, across: float, owners: Any
) -> None:
    """Pair pieces with the objects of the next frame, nearest first. The rest are new objects."""
    known = 0
    while known < len(boxes) and _is_seen(boxes[known]):
        known += 1
    unused = known
    for _ in range(len(pieces)):
        nearest, piece, owner = math.inf, 0, GROUND
        for p in range(len(pieces)):
            if owners[p] == GROUND and nearest > 1:
                nearest, piece = 1.0, p
            for k in range(known if owners[p] == GROUND else 0):
                later = boxes[k, frame + 1]
                y = (pieces[p, TOP] + pieces[p, BOTTOM] - later[TOP] - later[BOTTOM]) / 2
                x = (pieces[p, LEFT] + pieces[p, RIGHT] - later[LEFT] - later[RIGHT]) / 2
                y += corners[frame, 0] - corners[frame + 1, 0]
                x += corners[frame, 1] - corners[frame + 1, 1]
                distance = (y / down) ** 2 + (x / across) ** 2
                if distance < nearest and math.isnan(boxes[k, frame, TOP]):
                    nearest, piece, owner = distance, p, k
        if owner == GROUND:
            if unused == len(boxes):
                return
            owner, unused = unused, unused + 1
        owners[piece] = owner
        for side in range(4):
            boxes[owner, frame, side] = pieces[piece, side]


@compiled
def _relabel(labels: Any, owners: Any) -> None:
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            if labels[row, column] >= 0:
                labels[row, column] = owners[labels[row, column]]


@compiled
def _is_seen(boxes: Any) -> bool:
    seen = False
    for frame in range(STACK):
        seen = seen or not math.isnan(boxes[frame, TOP])
    return seen


@compiled
def _widen(box: Any, row: int, column: int) -> None:
    if math.isnan(box[TOP]):
        box[TOP], box[LEFT], box[BOTTOM], box[RIGHT] = row, column, row + 1, column + 1
    box[TOP], box[BOTTOM] = min(box[TOP], row), max(box[BOTTOM], row + 1)
    box[LEFT], box[RIGHT] = min(box[LEFT], column), max(box[RIGHT], column + 1)
