"""A summer's weather. It is drawn for every day at once, so that no action can change it."""

from typing import NamedTuple

import numpy as np

SEASON_DAYS = 120
MONTHLY_MEAN_C = (16.0, 20.0, 24.0, 23.0, 19.0)  # On days 0, 30, 60, 90 and 120.
SPELL_C = 2.5
SPELL_PERSISTENCE = 0.7
RAIN_CHANCE = 0.11
MEAN_RAIN_L = 11.0  # On one square metre.


class Day(NamedTuple):
    mean_c: float
    swing_c: float
    """From the mean to the day's high, and to its low."""
    rain_l: float
    rot_draw: float
    """Ripe fruit rots if this is below the day's chance of rot."""


Season = tuple[Day, ...]


def draw_season(rng: np.random.Generator, past: Season = ()) -> Season:
    """Days 0 to `SEASON_DAYS`. Those in `past` are kept, and a warm or cool spell carries on."""
    days = range(len(past), SEASON_DAYS + 1)
    normal_c = np.interp(np.arange(SEASON_DAYS + 1), range(0, SEASON_DAYS + 1, 30), MONTHLY_MEAN_C)
    shocks = rng.normal(0, SPELL_C * (1 - SPELL_PERSISTENCE**2) ** 0.5, len(days))
    swings = rng.uniform(3, 7, len(days))
    rains = (rng.random(len(days)) < RAIN_CHANCE) * rng.gamma(3, MEAN_RAIN_L / 3, len(days))
    rot_draws = rng.random(len(days))

    spell_c = past[-1].mean_c - normal_c[len(past) - 1] if past else 0.0
    means = []
    for normal, shock in zip(normal_c[len(past) :].tolist(), shocks.tolist(), strict=True):
        spell_c = SPELL_PERSISTENCE * spell_c + shock
        means.append(float(normal + spell_c))
    return (*past, *map(Day, means, swings.tolist(), rains.tolist(), rot_draws.tolist()))
