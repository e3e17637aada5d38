"""A Space Invaders player that dodges bombs, and shoots the columns off from the left.

It also shoots the command ship, when that is near and no alien is in the way.

Places are in pixels of the console's picture, and times in steps.
"""

from typing import Any

import numpy as np

from explainers.tasks.pixels.task import PixelTask

# Addresses in memory. Each row of aliens is a byte with a bit for each column, the lowest first.
DESCENT, ALIEN_COUNT, ALIEN_ROWS, HEADINGS, ALIENS_X, CANNON_X = 16, 17, slice(18, 24), 24, 26, 28
BOMB_Y, BOMB_X, SHIP_X = slice(81, 83), slice(83, 85), 30
IS_FLYING_RIGHT, IS_MARCHING_RIGHT, DESCENT_BITS, NO_SHIP = 0x01, 0x02, 0x1F, 180

COLUMN_GAP, ROW_GAP, LOWEST_ROW_Y = 16, 18, 131
CANNON_RANGE, CANNON_SPEED, MUZZLE_X, MUZZLE_Y = (35, 117), 2, 5, 175
MARCH_RANGE = 23, 130
SHIP_Y, SHIP_SPEED, SHIP_CENTRE, CLEAR_LANE = 19, 1, -1.5, 8
SHOT_SPEED, BOMB_SPEED = 8, 4
BOMB_THREATENS_Y = 138, 196
"""It hits from 166 on. Dodging early leaves an imitator room for error."""
MARCH_SPEEDS = (1, 2, 3, 4, 7, 8, 21, 22), (5, 2.3, 1.6, 0.8, 0.75, 0.36, 0.36, 0.125)
"""By the number of aliens left."""

MOVES = np.array([0, 1, -1])
"""Stay, right and left."""
BUTTON_MOVES, BUTTON_FIRES = np.array([0, 0, 1, 2, 1, 2]), np.array([0, 1, 0, 0, 1, 1])
FORESIGHT = 12
CLEARANCE, DANGER_COST = 8, 4.0
"""A bomb hits within 4 pixels. Each pixel less than `CLEARANCE` costs this much."""
AIM, SLACK = 4.0, 2.0
SHIP_DETOUR = 40


class SpaceInvadersTeacher:
    reads = "the console's memory"

    def __init__(self, task: PixelTask) -> None:
        pass

    def scores(self, env: Any) -> Any:
        memory = env.unwrapped.ale.getRAM()
        cannon = int(memory[CANNON_X])
        targets = _targets(memory)
        moves, fire = -DANGER_COST * _danger(memory, cannon), -5.0
        if (ship := _ship(memory, targets)) is not None:
            targets = np.array([ship])
        if len(targets):
            leftmost = targets[np.argmax(targets > CANNON_RANGE[0] - AIM)]
            wanted = np.clip(leftmost, *CANNON_RANGE) - cannon
            moves += np.clip(MOVES * wanted - SLACK * np.abs(MOVES), -4, 4)
            fire = max(1.5 * (AIM - np.abs(targets - cannon).min()), fire)
        return moves[BUTTON_MOVES] + fire * BUTTON_FIRES


def _targets(memory: Any) -> Any:
    """For each column's lowest alien: from where a shot fired now would hit it."""
    alive = np.unpackbits(memory[ALIEN_ROWS, None], axis=1, count=6, bitorder="little")
    columns = np.flatnonzero(alive.any(axis=0))
    if not len(columns):
        return columns
    lowest = LOWEST_ROW_Y + 2 * int(memory[DESCENT] & DESCENT_BITS)
    heights = lowest - ROW_GAP * alive.argmax(axis=0)[columns]
    speed = np.interp(memory[ALIEN_COUNT], *MARCH_SPEEDS)
    lead = speed * (MUZZLE_Y - heights) / SHOT_SPEED
    heading = 1 if memory[HEADINGS] & IS_MARCHING_RIGHT else -1
    places = int(memory[ALIENS_X]) + COLUMN_GAP * columns
    room = MARCH_RANGE[1] - places[-1] if heading > 0 else places[0] - MARCH_RANGE[0]
    return places + heading * np.minimum(lead, 2 * room - lead)


def _ship(memory: Any, columns: Any) -> float | None:
    """From where a shot fired now would hit the command ship, if no column is in its way."""
    heading = 1 if memory[HEADINGS] & IS_FLYING_RIGHT else -1
    lead = SHIP_SPEED * (MUZZLE_Y - SHIP_Y) / SHOT_SPEED
    place = int(memory[SHIP_X]) + SHIP_CENTRE + heading * lead
    is_in_reach = memory[SHIP_X] != NO_SHIP and CANNON_RANGE[0] <= place <= CANNON_RANGE[1]
    is_near = abs(place - int(memory[CANNON_X])) < SHIP_DETOUR
    is_clear = np.abs(columns - place).min(initial=np.inf) > CLEAR_LANE
    return place if is_in_reach and is_near and is_clear else None


def _danger(memory: Any, cannon: int) -> Any:
    """For each move, by how many pixels the best escape that starts with it is too close."""
    steps = np.arange(1, FORESIGHT + 1)
    # (first move, later move, steps): it makes one move, and then keeps to another.
    travel = MOVES[:, None, None] + MOVES[:, None] * (steps - 1)
    muzzle = np.clip(cannon + CANNON_SPEED * travel, *CANNON_RANGE) + MUZZLE_X
    danger = np.zeros(travel.shape)
    for x, half_y in zip(memory[BOMB_X].tolist(), memory[BOMB_Y].tolist(), strict=True):
        y = 2 * half_y + BOMB_SPEED * steps
        is_level = (BOMB_THREATENS_Y[0] <= y) & (y <= BOMB_THREATENS_Y[1])
        danger = np.maximum(danger, is_level * (CLEARANCE - np.abs(muzzle - x)))
    return danger.max(axis=2).min(axis=1)
