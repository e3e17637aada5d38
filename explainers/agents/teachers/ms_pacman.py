"""A Ms Pac-Man player that heads for the most food that it can reach before a ghost does.

The maze is a grid of cells, with a dot in each at first. Distances are in cells.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse.csgraph import shortest_path

from explainers.tasks.pixels.task import PixelTask

# Addresses in memory.
GHOST_STATES, GHOST_X, GHOST_Y = slice(1, 5), slice(6, 10), slice(12, 16)
PLAYER_X, PLAYER_Y, FRIGHT_LEFT, PILLS_LEFT = 10, 16, 116, 117
IS_EDIBLE = 0x80

# The cells' places in memory's units, and how far the picture is from those.
COLUMN_X, ROW_Y = np.r_[18:83:8, 94:159:8], np.arange(2, 159, 12)
PICTURE_X, PICTURE_Y = -9, 5
WALL_SAMPLE = 1, 40
"""A pixel that is wall in every maze. The dots have its colour too."""
CELLS = len(ROW_Y) * len(COLUMN_X)
PILL_CELLS = np.ravel_multi_index(([1, 1, 12, 12], [0, 17, 0, 17]), (len(ROW_Y), len(COLUMN_X)))
PILL_BITS = np.array([0x20, 0x08, 0x10, 0x04])

BUTTON_STEPS = {1: -len(COLUMN_X), 2: 1, 3: -1, 4: len(COLUMN_X)}
"""Up, right, left and down, and how each changes the cell's number. It uses no other button."""
BUTTONS, NEVER, MAX_LEAD = 9, -100.0, 20.0
DISCOUNT, PILL_WORTH, GHOST_WORTH = 0.75, 3.0, 60.0
HEAD_START = 1
"""A cell is safe if the player gets there more than this before any ghost."""
ROOM, TRAP_COST = 8, 8.0
"""A way with less than `ROOM` cells of safe running is a trap."""
SHARPNESS = 3.0
MIN_FRIGHT = 6


class MsPacmanTeacher:
    reads = "the console's memory, and the maze from its screen"

    def __init__(self, task: PixelTask) -> None:
        pass

    def scores(self, env: Any) -> Any:
        console = env.unwrapped.ale
        memory = console.getRAM().astype(int)
        distances, food = _read_maze(console.getScreen())
        here = _cell(memory[PLAYER_X], memory[PLAYER_Y])
        ghosts = _cell(memory[GHOST_X], memory[GHOST_Y])
        is_prey = (memory[GHOST_STATES] & IS_EDIBLE > 0) & (memory[FRIGHT_LEFT] % 64 > MIN_FRIGHT)
        food[PILL_CELLS] = PILL_WORTH * (memory[PILLS_LEFT] & PILL_BITS > 0)
        food[ghosts[is_prey]] += GHOST_WORTH
        own = distances[here]
        threat = distances[ghosts[~is_prey]].min(axis=0, initial=np.inf)
        worth = food * DISCOUNT**own
        scores = np.full(BUTTONS, NEVER)
        for button, step in BUTTON_STEPS.items():
            if 0 <= here + step < CELLS and own[here + step] == 1:
                is_safe = (distances[here + step] < own) & (own + HEAD_START < threat)
                # Only a ghost makes a trap. A way that is merely short is none.
                is_cut = ((distances[here + step] < own) & ~is_safe & (own <= ROOM)).any()
                room = min(own[is_safe].max(initial=0) / ROOM, 1) if is_cut else 1
                gain = np.log(worth[is_safe].sum() + 1e-5)
                scores[button] = SHARPNESS * (gain - TRAP_COST * (1 - room))
        return np.maximum(scores - scores.max(), -MAX_LEAD)


def _cell(x: Any, y: Any) -> Any:
    """The number of the cell that is nearest to each place."""
    column = np.abs(np.subtract.outer(x, COLUMN_X)).argmin(axis=-1)
    return np.abs(np.subtract.outer(y, ROW_Y)).argmin(axis=-1) * len(COLUMN_X) + column


def _read_maze(screen: Any) -> tuple[Any, Any]:
    """The distance between each two cells, and 1 for each cell with a dot."""
    rows, columns, wall = ROW_Y[:, None] + PICTURE_Y, COLUMN_X + PICTURE_X, screen[WALL_SAMPLE]

    def is_open(x: Any) -> Any:
        return (screen[rows - 4, x] != wall) & (screen[rows + 5, x] != wall)

    free, between = is_open(columns), is_open((columns[1:] + columns[:-1]) // 2)
    free.flat[PILL_CELLS] = True  # A pill has the walls' colour, and nearly their height.
    across, down = free[:, 1:] & free[:, :-1] & between, free[1:] & free[:-1]
    dots = free & (screen[rows, columns] == wall)
    return _distances(across.tobytes(), down.tobytes()), dots.ravel().astype(float)


@lru_cache(maxsize=16)
def _distances(across: bytes, down: bytes) -> Any:
    """Given which cells lead to the one on their right, and which to the one below."""
    cells, links = np.arange(CELLS).reshape(len(ROW_Y), -1), np.zeros((CELLS, CELLS))
    links[cells[:, :-1].ravel(), cells[:, 1:].ravel()] = np.frombuffer(across, bool)
    links[cells[:-1].ravel(), cells[1:].ravel()] = np.frombuffer(down, bool)
    return shortest_path(links, directed=False)
