"""Where the scene, the gauge and the timeline's rows go in a panel."""

import math
from dataclasses import dataclass
from functools import cache

from explainers.rendering.footage import TALL_SCENE

TITLE_HEIGHT = 52
WIDTH, HEIGHT = 360, TITLE_HEIGHT + TALL_SCENE[1]
SCENE_CORNER = (6, TITLE_HEIGHT)
GAUGE_HEIGHT = 44
MAX_ROW_HEIGHT = 88

Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class PanelPlaces:
    gauge: Box
    rows: list[Box]
    """One for each decision, then one for the outcome."""


@cache
def layout(scene_size: tuple[int, int], decisions: int) -> PanelPlaces:
    """The timeline runs beside a tall scene, or under a wide one, in two columns if it is long."""
    if scene_size == TALL_SCENE:
        left, top, columns = SCENE_CORNER[0] + scene_size[0] + 4, TITLE_HEIGHT, 1
    else:
        left, top, columns = 2, TITLE_HEIGHT + scene_size[1] + 4, 1 if decisions <= 5 else 2
    gauge = (left, top, WIDTH - 2, top + GAUGE_HEIGHT)
    per_column = math.ceil((decisions + 1) / columns)
    width = (WIDTH - 2 - left) // columns
    height = min(MAX_ROW_HEIGHT, (HEIGHT - gauge[3]) // per_column)
    cells = (divmod(row, per_column) for row in range(decisions + 1))
    corners = ((left + column * width, gauge[3] + row * height) for column, row in cells)
    return PanelPlaces(gauge, [(x, y, x + width, y + height) for x, y in corners])
