"""The states that an agent has met while imitating, each with its teacher's scores."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from explainers.core.files import replacing
from explainers.tasks.pixels.task import STACK, Frames

MAX_BYTES = 2**31


@dataclass(frozen=True)
class Lesson:
    """Consecutive steps of several environments. Each array starts with (environments, steps)."""

    frames: Frames
    """Each state's newest frame, after the three that came before the first state's."""
    ages: Any
    """Steps since the episode began. Frames from before then are black."""
    scores: Any
    """The teacher's, for each of the environment's actions."""
    actions: Any
    returns: Any

    def save(self, path: Path) -> None:
        with replacing(path) as partial:
            np.savez_compressed(partial, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Lesson":
        with np.load(path) as stored:
            return cls(**stored)


class Lessons:
    """The latest lessons that fit in `MAX_BYTES`. A frame is held once, not once for each stack."""

    def __init__(self) -> None:
        self._held: list[Lesson] = []

    def add(self, lesson: Lesson) -> None:
        self._held = [*self._held, lesson][-math.ceil(MAX_BYTES / lesson.frames.nbytes) :]

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Frames, Any, Any, Any]:
        """Stacks of frames, with their scores, actions and returns.

        Later lessons are drawn more often, because earlier ones have had more turns already.
        """
        chosen = (len(self._held) * np.sqrt(rng.random(count))).astype(int)
        places = rng.integers(self._held[0].ages.shape, size=(count, 2)).tolist()
        stacks = np.zeros((count, STACK, *self._held[0].frames.shape[2:]), np.uint8)
        rows = []
        for stack, index, (env, step) in zip(stacks, chosen, places, strict=True):
            lesson = self._held[index]
            black = max(STACK - 1 - lesson.ages[env, step], 0)
            stack[black:] = lesson.frames[env, step + black : step + STACK]
            rows.append([own[env, step] for own in (lesson.scores, lesson.actions, lesson.returns)])
        scores, actions, returns = (np.array(column) for column in zip(*rows, strict=True))
        return stacks, scores, actions, returns
