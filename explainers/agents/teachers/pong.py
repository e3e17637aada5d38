"""A Pong player that follows the ball, and returns it steeply off an end of its paddle.

Places are in the console's units: a pixel of its 210 by 160 picture, counted down and to the right.
Times are in its frames, four to a step.
"""

import itertools
from typing import Any

import numpy as np
from ale_py import Action
from scipy.special import ndtr

from explainers.tasks.pixels.atari import FRAME_SKIP
from explainers.tasks.pixels.task import PixelTask

# Addresses in memory. The ball's y is 0 while it is out of play.
BALL_X, BALL_Y, BALL_DOWN_SPEED, BALL_LEFT_SPEED, PADDLE_Y = 49, 54, 56, 58, 60

TOP_WALL, BOTTOM_WALL, MIDDLE, PADDLE_X = 44, 207, 120, 188
PADDLE_RANGE = 38, 203
# The ball's y less the paddle's: where it is hit at all, and where it goes off steeply.
REACH, TOP_END, BOTTOM_END, PADDLE_CENTRE = (-3.5, 16.5), (-3.5, 0.5), (12.5, 16.5), 6
# How far the paddle has moved, so many frames after a press of one step began.
PRESS = (0, 2, 4, 6, 8, 10, 12, 16), (0, 2.5, 8.5, 15, 19, 21, 22, 23)
STRIDE = PRESS[1][-1]

MOVES = np.array([0, -1, 1])
"""Stay, up and down."""
PLANNED_STEPS = 3
PLANS = np.array(list(itertools.product(MOVES, repeat=PLANNED_STEPS)))
FORESIGHT = 16
AIM_ERROR = 1.5
"""It plans as if it saw the ball no better than this, as an agent does that sees pixels."""
FIRE_COST = 8.0


class PongTeacher:
    reads = "the console's memory"

    def __init__(self, task: PixelTask) -> None:
        self._moves = np.array(task.action_of)
        # Of the two buttons for each move, always the one without fire.
        self._fires = np.array(
            [task.action_of.index(move) < i for i, move in enumerate(self._moves)]
        )

    def scores(self, env: Any) -> Any:
        console = env.unwrapped.ale
        memory = console.getRAM()
        x, y, paddle = memory[[BALL_X, BALL_Y, PADDLE_Y]].tolist()
        down, left = memory[[BALL_DOWN_SPEED, BALL_LEFT_SPEED]].view(np.int8).tolist()
        drift = _drift(console, paddle)
        if not y:
            scores = _following(MIDDLE - PADDLE_CENTRE, paddle + drift)
        elif left >= 0:
            scores = _following(_bounced(y + down * FORESIGHT) - PADDLE_CENTRE, paddle + drift)
        elif (frames := max((x - PADDLE_X) / left, 1)) > PLANNED_STEPS * FRAME_SKIP:
            ahead = _bounced(y + down * min(frames, FORESIGHT))
            scores = _following(
                ahead - (0 if ahead >= MIDDLE else 2 * PADDLE_CENTRE), paddle + drift
            )
        else:
            scores = _returning(_bounced(y + down * frames), frames, paddle, drift)
        return scores[self._moves] - FIRE_COST * self._fires


def _drift(console: Any, paddle: int) -> int:
    """How much further the paddle will glide. It covers half of that in two frames."""
    now = console.cloneState()
    for _ in range(2):
        console.act(Action.NOOP)
    later = int(console.getRAM()[PADDLE_Y])
    console.restoreState(now)
    return 2 * (later - paddle)


def _bounced(y: float) -> float:
    return min(max(y, 2 * TOP_WALL - y), 2 * BOTTOM_WALL - y)


def _following(wanted: float, paddle: float) -> Any:
    """Scores for moving the paddle to `wanted`. When in doubt, it stays."""
    misses = np.abs(wanted - np.clip(paddle + STRIDE * MOVES, *PADDLE_RANGE))
    return -(misses + 3 * np.abs(MOVES)) / 3


def _returning(ball: float, frames: float, paddle: int, drift: int) -> Any:
    """Scores by the best plan that starts with each move, for a ball that arrives in `frames`.

    A steep ball towards the farther wall outruns the opponent, so it counts twice.
    """
    pressed = np.interp(frames - FRAME_SKIP * np.arange(PLANNED_STEPS), *PRESS)
    glided = paddle + drift * (1 - 0.5 ** (frames / 2))
    offsets = ball - np.clip(glided + PLANS @ pressed, *PADDLE_RANGE)
    worth = sum(
        ndtr((high - offsets) / AIM_ERROR) - ndtr((low - offsets) / AIM_ERROR)
        for low, high in (REACH, TOP_END if ball >= MIDDLE else BOTTOM_END)
    )
    worth -= 0.02 * np.abs(offsets - PADDLE_CENTRE) + 0.03 * np.abs(PLANS).sum(axis=1)
    return 8 * worth.reshape(len(MOVES), -1).max(axis=1)
