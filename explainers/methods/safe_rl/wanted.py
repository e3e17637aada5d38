"""Which other action each state is to be turned into. No method has a say in it."""

from itertools import count

import numpy as np
from numpy.typing import NDArray

from explainers.agents.convolutional import PixelAgent
from explainers.agents.evaluation import TEST_FIRST_SEED
from explainers.agents.pixel_evaluation import MIN_SHARE
from explainers.core.errors import ExplainerError
from explainers.methods.safe_rl.dataset import States
from explainers.methods.safe_rl.episodes import play_episode
from explainers.tasks.pixels.task import PixelTask

SHARE_STATES = 1_000


class NoOtherAction(ExplainerError):
    """The agent nearly always does the same."""


def usual_actions(task: PixelTask, agent: PixelAgent) -> list[int]:
    """Those that the agent takes in at least 2% of states. It may never take a rarer one at all."""
    shares = agent.about.get("test", {}).get("action_shares") or _measure_shares(task, agent)
    usual = [i for i, action in enumerate(task.actions) if shares.get(action.key, 0) >= MIN_SHARE]
    if len(usual) < 2:
        raise NoOtherAction(
            f"The agent {agent.name} takes one action in over 98% of states, so there is no other "
            "to ask for. Train it for longer."
        )
    return usual


def wanted_for(usual: list[int], states: States) -> NDArray[np.int64]:
    """Evenly among the others, and by the state alone: every method and run gets the same."""
    wanted = []
    for action, seed, step in zip(states.actions, states.episode_seeds, states.steps, strict=True):
        others = [other for other in usual if other != action]
        wanted.append(others[np.random.default_rng([seed, step]).integers(len(others))])
    return np.array(wanted, dtype=np.int64)


def draw_for_training(
    usual: list[int], actions: NDArray[np.int64], rng: np.random.Generator
) -> NDArray[np.int64]:
    """Evenly among the others, anew each time."""
    tickets = rng.random((len(actions), len(usual))) - (actions[:, None] == usual)
    return np.take(usual, tickets.argmax(axis=1))


def _measure_shares(task: PixelTask, agent: PixelAgent) -> dict[str, float]:
    env, taken = task.make_env(), np.zeros(len(task.actions))
    for seed in count(TEST_FIRST_SEED):
        actions = agent.actions(play_episode(env, agent, seed).stacks())
        taken += np.bincount(actions, minlength=len(taken))
        if taken.sum() >= SHARE_STATES or seed >= TEST_FIRST_SEED + SHARE_STATES:
            break
    shares = taken / max(taken.sum(), 1)
    return {action.key: share for action, share in zip(task.actions, shares, strict=True)}
