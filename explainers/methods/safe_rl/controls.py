"""Three ways to win some of the metrics while explaining nothing. Every table shows them."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import one_hot

from explainers.agents.convolutional import PixelAgent, as_tensor
from explainers.methods.safe_rl.attempts import Attempter, attempt
from explainers.methods.safe_rl.dataset import States
from explainers.tasks.pixels.task import Frames

CONTROLS = ("nothing", "attack", "nearest")
ATTACK_STEPS = 40
BATCH = 64


def control(name: str, agent: PixelAgent, real: Callable[[], Iterable[States]]) -> Attempter:
    """One of `CONTROLS`. `real` gives, in batches, the states among which the nearest is sought."""
    makers: dict[str, Callable[[States, NDArray[np.int64]], Frames]] = {
        "nothing": lambda states, wanted: states.frames,
        "attack": lambda states, wanted: gradient_attack(agent, states.frames, wanted),
        "nearest": lambda states, wanted: nearest_real(states, wanted, real()),
    }
    return lambda states, wanted, _: attempt(agent, states, wanted, makers[name](states, wanted))


def gradient_attack(agent: PixelAgent, frames: Frames, wanted: NDArray[np.int64]) -> Frames:
    """One gray level at a time along the gradient's sign, until the action flips."""
    results = frames.copy()
    for rows in np.array_split(np.arange(len(frames)), len(frames) // BATCH + 1):
        for _ in range(ATTACK_STEPS):
            values = as_tensor(results[rows], agent.device).requires_grad_()
            scores = agent(values)
            is_wanted = one_hot(torch.from_numpy(wanted[rows]), scores.shape[1]).to(agent.device)
            lead = (scores * is_wanted).sum(dim=1) - scores.masked_fill(is_wanted > 0, -1e9).amax(
                dim=1
            )
            is_behind = (lead <= 0).cpu().numpy()
            if not is_behind.any():
                break
            step = torch.autograd.grad(lead.sum(), values)[0].sign().cpu().numpy()[is_behind]
            rows = rows[is_behind]
            results[rows] = (results[rows] + step).clip(0, 255)
    return results


def nearest_real(states: States, wanted: NDArray[np.int64], real: Iterable[States]) -> Frames:
    """From another episode, and in which the agent took the wanted action. By squared distance."""
    results, best = states.frames.copy(), np.full(len(states), np.inf)
    own = as_tensor(states.frames).flatten(1)
    centre = own.mean(dim=0)  # Without it, float32 would lose the small differences.
    own -= centre
    for batch in real:
        other = as_tensor(batch.frames).flatten(1) - centre
        distances = (other.square().sum(dim=1) - 2 * own @ other.T).numpy()
        is_same_episode = states.episode_seeds[:, None] == batch.episode_seeds
        distances[(wanted[:, None] != batch.actions) | is_same_episode] = np.inf
        is_nearer = distances.min(axis=1) < best
        results[is_nearer] = batch.frames[distances.argmin(axis=1)[is_nearer]]
        best = np.minimum(best, distances.min(axis=1))
    return results
