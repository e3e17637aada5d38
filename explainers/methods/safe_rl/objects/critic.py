"""The object generator's critic, which looks up the patches around an edit in real frames.

A trained critic stays at chance here, because every object that it is shown is a real one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.methods.safe_rl.realism import PATCH, distinct_patches
from explainers.tasks.pixels.task import Frames

MAX_PIXELS = 4_000  # Of a batch of edits. With more changed, evenly spaced ones are judged.


class PatchCritic:
    def __init__(self, real: Frames) -> None:
        self._factors = np.random.default_rng(0).integers(2**63, size=PATCH**2, dtype=np.uint64)
        self._known = np.sort(self._keys(distinct_patches(real)))

    def __call__(self, originals: Frames, results: Frames) -> NDArray[np.float32]:
        """For each edit, the share of its changed pixels whose patch is in no real frame.

        `results` is (states, edits, 4, height, width), and what is returned (states * edits,).
        """
        changed = np.flatnonzero(results != originals[:, None])
        results = results.reshape(-1, *results.shape[2:])
        judged = changed[:: len(changed) // MAX_PIXELS + 1]
        edit, frame, row, column = np.unravel_index(judged, results.shape)
        down, across = np.indices((PATCH, PATCH)).reshape(2, -1) - PATCH // 2
        rows = (row[:, None] + down).clip(0, results.shape[2] - 1)
        columns = (column[:, None] + across).clip(0, results.shape[3] - 1)
        keys = self._keys(results[edit[:, None], frame[:, None], rows, columns])
        is_new = self._known.take(np.searchsorted(self._known, keys), mode="clip") != keys
        counts = np.bincount(edit, minlength=len(results)).clip(min=1)
        return (np.bincount(edit, is_new, len(results)) / counts).astype(np.float32)

    def _keys(self, patches: Any) -> NDArray[np.uint64]:
        """A 64-bit hash of each."""
        return patches.astype(np.uint64) @ self._factors
