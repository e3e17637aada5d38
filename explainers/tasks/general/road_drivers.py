"""What the agent cannot see of the other drivers, and so what is resampled."""

import numpy as np
from numpy.typing import NDArray

IDM_EXPONENT_RANGE = (3.5, 4.5)
WANTED_SPEED_NOISE_MPS = 1.0
LANE_TIMER_RANGE_S = (0.0, 1.0)


def draw_drivers(count: int, rng: np.random.Generator) -> tuple[NDArray[np.float64], ...]:
    """Each driver's exponent, change of wanted speed, and lane-change timer.

    highway-env draws no random number after a reset, so reseeding it would resample nothing.
    """
    return (
        rng.uniform(*IDM_EXPONENT_RANGE, size=count),
        rng.uniform(-WANTED_SPEED_NOISE_MPS, WANTED_SPEED_NOISE_MPS, size=count),
        rng.uniform(*LANE_TIMER_RANGE_S, size=count),
    )
