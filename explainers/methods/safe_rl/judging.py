"""Whether the agent takes the wanted action on frames of whole gray levels, and how surely."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from explainers.agents.convolutional import PixelAgent, shifted
from explainers.tasks.pixels.gray_levels import VISIBLE_LEVELS, changes
from explainers.tasks.pixels.task import Frames

NOISE_LEVELS = 4.0
SHIFTS = ((0, 1), (0, -1), (1, 0), (-1, 0))


def margins(scores: Any, wanted: NDArray[np.int64]) -> Any:
    """The wanted action's score less the best of the others."""
    is_wanted = np.arange(scores.shape[1]) == wanted[:, None]
    return scores[is_wanted] - np.where(is_wanted, -np.inf, scores).max(axis=1)


def visible_part(original: Frames, counterfactual: Frames) -> Frames:
    """The counterfactual with the changes that nobody would notice undone."""
    return np.where(changes(original, counterfactual) >= VISIBLE_LEVELS, counterfactual, original)


def valid_when_shifted(agent: PixelAgent, frames: Frames, wanted: NDArray[np.int64]) -> Any:
    """For each state, the share of the four one-pixel shifts after which the action holds."""
    moved = (shifted(torch.from_numpy(frames), *shift).numpy() for shift in SHIFTS)
    return np.mean([agent.actions(version) == wanted for version in moved], axis=0)


def valid_under_noise(agent: PixelAgent, frames: Frames, wanted: NDArray[np.int64]) -> Any:
    noise = np.random.default_rng(0).standard_normal(frames.shape, dtype=np.float32) * NOISE_LEVELS
    return agent.actions((frames + noise).round().clip(0, 255).astype(np.uint8)) == wanted
