"""Find the ball and the paddles in a gray frame of Pong, and put them into words."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from explainers.core.words import Phrase, phrase
from explainers.tasks.pixels.gray_levels import VISIBLE_LEVELS
from explainers.tasks.pixels.task import Frames

# In a frame of 84 by 84.
FIELD = slice(14, 77)  # The rows between the walls.
OWN_COLUMNS, OPPONENT_COLUMNS = slice(73, 76), slice(8, 11)
BACKGROUND, PADDLE = 87, 148
GLOW = 24
"""How much brighter than usual a paddle can be. Anything above that in its columns is the ball."""
LEAST_MOTION_PX = 0.5

Place = tuple[float, float]
"""A row and a column."""


@dataclass(frozen=True)
class Court:
    """What one frame shows. A paddle is the row of its middle, or None if it is out of sight."""

    balls: list[Place]
    """There is none between two points. A counterfactual may have more than one."""
    own_paddle: float | None
    opponent: float | None


def read_court(frame: Frames) -> Court:
    field = frame[FIELD].astype(int)
    light = np.where(field >= BACKGROUND + VISIBLE_LEVELS, field - BACKGROUND, 0)
    paddles = []
    for columns in (OWN_COLUMNS, OPPONENT_COLUMNS):
        rows = np.flatnonzero(abs(field[:, columns.start + 1] - PADDLE - GLOW / 2) <= GLOW / 2 + 1)
        paddles.append(FIELD.start + float(np.median(rows)) if len(rows) else None)
        light[:, columns] *= field[:, columns] > PADDLE + GLOW
    patches, count = ndimage.label(light, np.ones((3, 3)))
    middles = ndimage.center_of_mass(light, patches, range(1, count + 1))
    return Court([(FIELD.start + row, column) for row, column in middles], *paddles)


def around_whole_paddles(boxes: list[tuple[slice, slice]]) -> list[tuple[slice, slice]]:
    """The boxes, with those along one paddle made one. A move changes only its ends."""
    for columns in (OWN_COLUMNS, OPPONENT_COLUMNS):
        own = [b for b in boxes if columns.start <= b[1].start and b[1].stop <= columns.stop]
        if own:
            rows = slice(min(b[0].start for b in own), max(b[0].stop for b in own))
            boxes = [*(box for box in boxes if box not in own), (rows, columns)]
    return boxes


def court_in_words(frame: Frames) -> list[Phrase]:
    """The ball, the agent's paddle and the opponent's, as three clauses."""
    court = read_court(frame)
    return [
        _balls(court.balls),
        _paddle("own_paddle", court.own_paddle),
        _paddle("opponent", court.opponent),
    ]


def flight_in_words(frames: Frames) -> Phrase | None:
    """Where the ball goes between the last two frames, if each has one."""
    before, now = (read_court(frame).balls for frame in frames[-2:])
    if len(before) != 1 or len(now) != 1:
        return None
    down, across = np.subtract(now[0], before[0])
    if abs(across) < LEAST_MOTION_PX:
        return None
    slope = "level" if abs(down) < LEAST_MOTION_PX else "falling" if down > 0 else "rising"
    key = "pong_text.coming" if across > 0 else "pong_text.going"
    return phrase(key, slope=phrase(f"pong_text.{slope}"))


def _balls(balls: list[Place]) -> Phrase:
    if len(balls) != 1:
        return phrase("pong_text.balls", count=len(balls)) if balls else phrase("pong_text.no_ball")
    [(row, column)], (left, right) = balls, (OPPONENT_COLUMNS.start + 1, OWN_COLUMNS.start + 1)
    across = round(100 * (column - left) / (right - left))
    if not 0 <= across <= 100:
        return phrase(
            f"pong_text.past_{'own_paddle' if across > 0 else 'opponent'}", up=_height(row)
        )
    return phrase("pong_text.ball", across=across, up=_height(row))


def _paddle(name: str, row: float | None) -> Phrase:
    if row is None:
        return phrase(f"pong_text.no_{name}")
    return phrase(f"pong_text.{name}", up=_height(row))


def _height(row: float) -> int:
    """From 0 at the bottom wall to 100 at the top one."""
    return round(100 * (FIELD.stop - 1 - row) / (FIELD.stop - 1 - FIELD.start))
