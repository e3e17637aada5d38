"""The figures of each game: things of which a picture has only one, such as Pong's ball.

The generator moves a figure and never adds one. Whatever else is on the field it can only erase.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

EVERY_COLUMN = slice(None)
TOUCHING_PX, NEAR_PX = 3, 4
RESTING_MARKS = 2  # More for the contrast at rest, of which a frame has only a pixel or two.
MIN_MARKS = 8  # The blurred edge of something else gives a few by chance.
WITHIN_A_FRAME = np.pad(np.ones((1, 1, 3, 3)), [(1, 1), (1, 1), (0, 0), (0, 0)])
"""Pixels are connected to their eight neighbours, and to none in another frame or state."""


@dataclass(frozen=True)
class Figure:
    name: str
    rows: slice
    columns: slice
    contrast: tuple[int, int] | None
    """The range of gray levels above the ground of a pixel that it covers fully. With None, the
    figure is whatever the earlier figures leave in its rows and columns, and it can be absent."""
    is_moved: bool = True
    own_contrast: range | None = None
    """For a figure that others can resemble, the contrasts that it alone often has, the first at
    rest. It is looked for near the place where the four frames have the most of those."""


@dataclass(frozen=True)
class Game:
    field: slice
    """The rows that may change. The score and the spare lives lie outside them."""
    figures: tuple[Figure, ...]
    smallest_px: int = 1
    """Smaller things, such as pellets, count as ground."""
    faintest: int = 8
    """So does a pixel that is fewer gray levels than this from it."""


COURT, MAZE = slice(13, 78), slice(1, 68)
GAMES = {
    "pong": Game(
        COURT,
        (
            Figure("paddle", COURT, slice(73, 76), (58, 78)),
            # It follows the ball by a fixed rule, so it would be out of place anywhere else.
            Figure("opponent", COURT, slice(8, 11), (58, 63), is_moved=False),
            Figure("ball", COURT, EVERY_COLUMN, None),
        ),
        faintest=1,
    ),
    "space-invaders": Game(
        slice(8, 78), (Figure("cannon", slice(74, 78), EVERY_COLUMN, (96, 100)),)
    ),
    "ms-pacman": Game(
        MAZE,
        (Figure("Ms Pac-Man", MAZE, EVERY_COLUMN, (90, 150), own_contrast=range(135, 145)),),
        smallest_px=10,
        faintest=2,
    ),
}


def split_figures(game: Game, contrast: Any, is_object: Any) -> tuple[list[Any], Any]:
    """A mask for each figure, and one for the other objects on the field.

    `contrast` is each pixel's level less the ground's. All are (states, 4, height, width).
    """
    rest, masks = np.zeros_like(is_object), []
    rest[..., game.field, :] = is_object[..., game.field, :]
    for figure in game.figures:
        area, mask = (..., figure.rows, figure.columns), np.zeros_like(rest)
        mask[area] = _pixels_of(figure, contrast[area], rest[area])
        rest &= ~mask
        masks.append(mask)
    if game.smallest_px > 1:
        pieces, _ = ndimage.label(rest, WITHIN_A_FRAME)
        rest[rest] = np.bincount(pieces[rest])[pieces[rest]] >= game.smallest_px
    return masks, rest


def figures_touch(boxes: Any) -> NDArray[np.bool_]:
    """(states, figures, 4 frames, 4 sides) to (states,): whether two come so near in some frame
    that a part of one may have been taken for the other."""
    one, other = boxes[:, :, None], boxes[:, None]
    gaps = np.maximum(one[..., :2] - other[..., 2:], other[..., :2] - one[..., 2:])
    is_near = (gaps <= TOUCHING_PX).all(axis=-1).any(axis=-1)
    return (is_near & ~np.eye(boxes.shape[1], dtype=np.bool_)).any(axis=(1, 2))


def _pixels_of(figure: Figure, contrast: Any, is_object: Any) -> NDArray[np.bool_]:
    """In each frame, the connected piece that has the most pixels of the figure's own contrast."""
    if figure.contrast is None:
        return is_object
    lowest, highest = figure.contrast
    pieces, _ = ndimage.label(is_object & (contrast <= highest), WITHIN_A_FRAME)
    is_typical, mask = (pieces > 0) & (contrast >= lowest), np.zeros_like(is_object)
    if own := figure.own_contrast:
        is_typical &= _near_most(np.isin(contrast, own) + RESTING_MARKS * (contrast == own[0]))
    for frame in np.ndindex(pieces.shape[:2]):
        if len(votes := pieces[frame][is_typical[frame]]):
            mask[frame] = pieces[frame] == np.bincount(votes).argmax()
    return mask


def _near_most(marks: Any) -> Any:
    """(states, 1, height, width): the surroundings of the place where each state has most marks."""
    density = ndimage.gaussian_filter(marks.sum(axis=1, keepdims=True, dtype=float), 2, axes=(2, 3))
    is_peak = density == density.max(axis=(2, 3), keepdims=True)
    is_near = ndimage.maximum_filter(is_peak, 2 * NEAR_PX + 1, axes=(2, 3))
    return is_near & ((marks * is_near).sum(axis=(1, 2, 3), keepdims=True) >= MIN_MARKS)
