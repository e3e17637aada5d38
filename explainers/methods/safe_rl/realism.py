"""Whether changed pixels look like anything in real frames. The paper's metrics cannot tell."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.spatial import KDTree

from explainers.tasks.pixels.gray_levels import VISIBLE_LEVELS, changes
from explainers.tasks.pixels.task import Frames

PATCH = 5
TOLERANCE_LEVELS = 8.0
MIN_REAL_STATES, MAX_REAL_STATES = 200, 500
MAX_PIXELS = 1_000  # Of a state. With more changed, a seeded sample of them is judged.


class Realism:
    """Of the visibly changed pixels, the share whose 5 by 5 patch is within 8 gray levels (RMS)
    of a real one. It is 0 where nothing visibly changed."""

    def __init__(self, real: Frames) -> None:
        self.real_states = min(len(real), MAX_REAL_STATES)
        self._real = KDTree(distinct_patches(real[:MAX_REAL_STATES]), leafsize=32)

    def __call__(self, originals: Frames, counterfactuals: Frames) -> NDArray[np.float64]:
        return np.array([self._of(*pair) for pair in zip(originals, counterfactuals, strict=True)])

    def _of(self, original: Frames, counterfactual: Frames) -> float:
        changed = np.argwhere(changes(original, counterfactual) >= VISIBLE_LEVELS)
        if not len(changed):
            return 0.0
        judged = np.random.default_rng(0).permutation(changed)[:MAX_PIXELS]
        patches = _patches(_padded(counterfactual), tuple(judged.T))
        distances, _ = self._real.query(
            patches, distance_upper_bound=TOLERANCE_LEVELS * PATCH + 1e-9
        )
        return float(np.isfinite(distances).mean())


def distinct_patches(states: Frames) -> NDArray[np.uint8]:
    """(patches, 25): the gray levels of each patch that occurs in these states."""
    keys, patches = [], []
    for frames in np.array_split(states, len(states) // 16 + 1):
        padded = _padded(frames)
        own = _fingerprints(padded)
        distinct, first = np.unique(own, return_index=True)
        keys.append(distinct)
        patches.append(_patches(padded, np.unravel_index(first, own.shape)))
    _, first = np.unique(np.concatenate(keys), return_index=True)
    return np.concatenate(patches)[first]


def _padded(frames: Frames) -> Frames:
    return np.pad(frames, [(0, 0)] * (frames.ndim - 2) + [(PATCH // 2, PATCH // 2)] * 2, "edge")


def _patches(padded: Frames, places: Any) -> Any:
    return sliding_window_view(padded, (PATCH, PATCH), axis=(-2, -1))[places].reshape(-1, PATCH**2)


def _fingerprints(padded: Frames) -> Any:
    """A 64-bit hash of each patch. Sorting these is many times faster than sorting patches."""
    (height, width), values = np.subtract(padded.shape[-2:], PATCH - 1), padded.astype(np.uint64)
    rows: Any = sum(values[..., i : i + width] << np.uint64(8 * i) for i in range(PATCH))
    rows *= np.uint64(0x9E3779B97F4A7C15)
    rows ^= rows >> np.uint64(29)
    factors = np.random.default_rng(0).integers(2**63, size=PATCH, dtype=np.uint64) * 2 + 1
    return sum(rows[..., i : i + height, :] * factor for i, factor in enumerate(factors))
