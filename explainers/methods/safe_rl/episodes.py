"""Play a pixel task, and keep what the agent saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explainers.agents.convolutional import PixelAgent
from explainers.tasks.pixels.task import STACK, Frames, PixelTask, Poses

MAX_FRAMES = 1_000  # So that a set of states comes from many episodes, even of a long game.


@dataclass(frozen=True)
class Episode:
    seed: int
    frames: Frames
    """(steps, height, width): each frame once. The last, on which nobody acts, is left out."""
    poses: Poses | None
    """(steps, cars, 3), on a road."""
    buttons: tuple[int, ...]
    """What the environment's `step` was given after each frame."""
    opening: int = 0
    """How many of the first buttons were random."""

    @property
    def steps(self) -> range:
        """Those after the opening whose stack is full. Earlier ones are padded with black."""
        return range(max(STACK - 1, self.opening), len(self.frames))

    def stacks(self) -> Frames:
        return self.frames[stack_rows(np.array(self.steps, dtype=np.int64))]


def stack_rows(newest: Any) -> Any:
    """(states,) rows of newest frames to (states, 4) rows of their stacks."""
    return newest[:, None] + np.arange(1 - STACK, 1)


def play_episode(
    env: Any, agent: PixelAgent, seed: int, exploration: float = 0.0, opening: int = 0
) -> Episode:
    """The first `opening` actions are random, and then the share `exploration` of them."""
    rng = np.random.default_rng(seed)
    (stack, info), ended, frames, poses = env.reset(seed=seed), False, list[Any](), []
    buttons = list[int]()
    while not ended and len(frames) < MAX_FRAMES:
        frames.append(np.array(stack[-1]))
        poses.append(info.get("poses"))
        explores = rng.random() < exploration or len(buttons) < opening
        button = rng.integers(env.action_space.n) if explores else agent.buttons(stack[None])[0]
        buttons.append(int(button))
        stack, _, terminated, truncated, info = env.step(buttons[-1])
        ended = terminated or truncated
    all_poses = None if poses[0] is None else np.stack(poses)
    return Episode(seed, np.stack(frames), all_poses, tuple(buttons), opening)


def without_effect(task: PixelTask, env: Any, seed: int, before: Sequence[int]) -> list[int]:
    """On a road, the actions that after these buttons come to carrying on, itself too."""
    if task.road is None:
        return []
    egos = []
    for action in range(len(task.actions)):
        env.reset(seed=seed)
        infos = [env.step(button)[4] for button in (*before, task.action_of.index(action))]
        egos.append(infos[-1]["poses"][0])
    idle = egos[[action.key for action in task.actions].index("idle")]
    return [action for action, ego in enumerate(egos) if np.allclose(ego, idle, rtol=0, atol=1e-6)]
