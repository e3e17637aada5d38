"""The edits among which the generator's attention chooses: erase an object in view, or paste one.

They are numbered in that order. Pasting a game's figure also erases it where it was, which moves
it. An edit touches about 1% of the pixels, so the loops that weigh every paste visit those alone.
"""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.methods.safe_rl.objects.finding import (
    BOTTOM,
    GROUND,
    LEFT,
    RIGHT,
    TOP,
    Found,
    compiled,
    first_figure,
)
from explainers.methods.safe_rl.objects.games import figures_touch
from explainers.methods.safe_rl.objects.library import Library
from explainers.methods.safe_rl.objects.views import Views
from explainers.tasks.pixels.task import STACK, Frames, PixelTask

MOMENTS_PER_FRAME = 4
CLEARANCE = 0.25  # Around a pasted object, as a share of its own height and width.
CHANGE, UNSALIENT = range(2)


@dataclass(frozen=True)
class Options:
    boxes: NDArray[np.float32]
    """(states, edits, 4 frames, 4 sides) in a frame's pixels; NaN where absent."""
    allowed: NDArray[np.bool_]
    """(states, edits). A paste must be in view, and touch nothing in or between the frames."""
    sums: NDArray[np.float32]
    """(states, edits, 2): the size of its change, and of the part outside what is salient."""


def list_options(
    task: PixelTask, library: Library, views: Views, found: Found, saliency: Any
) -> Options:
    """`saliency` is (states, height, width)."""
    pasted = library.boxes - np.tile(views.corners, 2)[:, None].astype(np.float32)
    boxes, in_view = np.concatenate([found.boxes[:, :-1], pasted], axis=1), found.boxes.shape[1] - 1
    allowed = np.zeros(boxes.shape[:2], dtype=np.bool_)
    sums = np.zeros((*boxes.shape[:2], 2), dtype=np.float32)
    replaced = replaced_by(library)
    for i in range(len(views)):
        picture = views.frames[i], views.corners[i], found.labels[i]
        present = np.flatnonzero(~np.isnan(found.boxes[i]).all(axis=(1, 2)))
        _mark_clear(pasted[i], replaced, found.boxes[i], present, *task.size, allowed[i, in_view:])
        bare = _bare_ground(library, views, i)
        _sum_erasures(views.frames[i], found.labels[i], bare, saliency[i], sums[i])
        own = allowed[i, in_view:], sums[i, in_view:]
        _sum_pastes(*picture, library.pixels, library.starts, replaced, saliency[i], *own)
    allowed[:, :in_view] = sums[:, :in_view, CHANGE] > 0
    if game := library.game(task):
        sums[:, in_view:] += sums[:, replaced]
        first = first_figure(task, game)
        touches = figures_touch(found.boxes[:, first:in_view])
        for number, figure in enumerate(game.figures, first):
            # One that was overlooked, or taken for a part of another, would be there twice.
            is_lost = np.isnan(found.boxes[:, number]).any(axis=(1, 2))
            stays = is_lost if figure.contrast else touches
            allowed[:, number] = False
            if figure.own_contrast:  # It is then among the other objects, and must not be erased.
                allowed[is_lost] = False
            allowed[np.ix_(stays, in_view + np.flatnonzero(replaced == number))] = False
    return Options(boxes, allowed, sums)


def replaced_by(library: Library) -> NDArray[np.int64]:
    """(objects,): the label of the figure that each takes the place of, or else of the ground."""
    return np.full(len(library.boxes), GROUND) if library.figures is None else library.figures


def still_possible(library: Library, options: Options, made: NDArray[np.int64]) -> Any:
    """(states, edits): those that can go into one picture with the edit `made` of each state."""
    in_view, replaced = options.boxes.shape[1] - len(library.boxes), replaced_by(library)
    possible = np.ones_like(options.allowed)
    for i, choice in enumerate(made):
        if choice >= in_view:
            pasted, own = options.boxes[i, in_view:], replaced[choice - in_view]
            _bar_meeting(pasted, choice - in_view, possible[i, in_view:])
            possible[i, in_view:] &= (replaced != own) | (own == GROUND)
        possible[i, choice] = False
    return possible


def edited(library: Library, views: Views, found: Found, choices: NDArray[np.int64]) -> Frames:
    """`choices` is (states, n), and the result (states, n, 4, height, width)."""
    results = np.repeat(views.frames[:, None], choices.shape[1], axis=1)
    in_view, replaced = found.boxes.shape[1] - 1, replaced_by(library)
    bare = cache(partial(_bare_ground, library, views))
    for (i, n), choice in np.ndenumerate(choices):
        picture = results[i, n], views.corners[i], found.labels[i]
        erased = choice if choice < in_view else replaced[choice - in_view]
        if erased != GROUND:
            np.copyto(results[i, n], bare(i), where=found.labels[i] == erased)
        if choice >= in_view:
            start, end = library.starts[choice - in_view : choice - in_view + 2]
            _paste(*picture, library.pixels[start:end], erased)
    return results


def _bare_ground(library: Library, views: Views, state: int) -> Frames:
    """(4, height, width): what would be seen in a state if nothing were on the ground."""
    if views.road is not None:
        return views.road[state]
    (height, width), corners = views.frames.shape[2:], views.corners[state] - library.origin
    crops = (
        library.ground.take(top + np.arange(height), axis=0, mode="clip").take(
            left + np.arange(width), axis=1, mode="clip"
        )
        for top, left in corners
    )
    return np.stack(list(crops))


@compiled
def _paste(frames: Any, corners: Any, labels: Any, pixels: Any, replaced: int) -> None:
    for pixel in range(len(pixels)):
        frame, row, column = _place(pixels, pixel, corners)
        if _is_free(labels, frame, row, column, replaced):
            frames[frame, row, column] = pixels[pixel, 3]


@compiled
def _sum_erasures(frames: Any, labels: Any, bare: Any, saliency: Any, sums: Any) -> None:
    for frame in range(STACK):
        for row in range(frames.shape[1]):
            for column in range(frames.shape[2]):
                number = labels[frame, row, column]
                if number >= 0:
                    level = bare[frame, row, column]
                    _add(sums, number, level, frames, saliency, frame, row, column)


@compiled
def _sum_pastes(
    frames: Any,
    corners: Any,
    labels: Any,
    pixels: Any,
    starts: Any,
    replaced: Any,
    saliency: Any,
    allowed: Any,
    sums: Any,
) -> None:
    for number in range(len(allowed)):
        for pixel in range(starts[number], starts[number + 1] if allowed[number] else 0):
            frame, row, column = _place(pixels, pixel, corners)
            if _is_free(labels, frame, row, column, replaced[number]):
                _add(sums, number, pixels[pixel, 3], frames, saliency, frame, row, column)


@compiled
def _mark_clear(
    pasted: Any, replaced: Any, others: Any, present: Any, height: int, width: int, allowed: Any
) -> None:
    for number in range(len(pasted)):
        top, left, bottom, right = pasted[number, STACK - 1]
        allowed[number] = top >= 0 and left >= 0 and bottom <= height and right <= width
        for other in present:
            if allowed[number] and other != replaced[number]:
                allowed[number] = not _meet(pasted, number, others, other)


@compiled
def _bar_meeting(pasted: Any, other: int, allowed: Any) -> None:
    for number in range(len(pasted)):
        allowed[number] = not _meet(pasted, number, pasted, other)


@compiled
def _meet(pasted: Any, number: int, others: Any, other: int) -> bool:
    """NaN compares as false, so what is absent meets nothing."""
    for moment in range((STACK - 1) * MOMENTS_PER_FRAME + 1):
        meets = True
        for low, high in ((TOP, BOTTOM), (LEFT, RIGHT)):
            own_low, own_high = _at(pasted, number, moment, low), _at(pasted, number, moment, high)
            room = CLEARANCE * (own_high - own_low)
            meets = meets and own_low - room < _at(others, other, moment, high)
            meets = meets and own_high + room > _at(others, other, moment, low)
            if not meets:
                break
        if meets:
            return True
    return False


@compiled
def _at(boxes: Any, number: int, moment: int, side: int) -> float:
    frame, part = moment // MOMENTS_PER_FRAME, moment % MOMENTS_PER_FRAME / MOMENTS_PER_FRAME
    now = boxes[number, frame, side]
    return now + part * (boxes[number, frame + 1, side] - now) if part else now


@compiled
def _add(
    sums: Any,
    number: int,
    level: int,
    frames: Any,
    saliency: Any,
    frame: int,
    row: int,
    column: int,
) -> None:
    change = (np.float32(level) - np.float32(frames[frame, row, column])) * np.float32(1 / 255)
    sums[number, CHANGE] += abs(change)
    sums[number, UNSALIENT] += abs(change) * (1 - saliency[row, column])


@compiled
def _place(pixels: Any, pixel: int, corners: Any) -> tuple[int, int, int]:
    frame = pixels[pixel, 0]
    return frame, pixels[pixel, 1] - corners[frame, 0], pixels[pixel, 2] - corners[frame, 1]


@compiled
def _is_free(labels: Any, frame: int, row: int, column: int, replaced: int) -> bool:
    is_inside = 0 <= row < labels.shape[1] and 0 <= column < labels.shape[2]
    return is_inside and (
        labels[frame, row, column] == GROUND or labels[frame, row, column] == replaced
    )
