"""What a method made of some states, and what the agent does on it. Nothing is filtered."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explainers.agents.convolutional import PixelAgent
from explainers.core.units import Mapper
from explainers.core.words import Phrase
from explainers.methods.safe_rl.dataset import States
from explainers.methods.safe_rl.judging import visible_part
from explainers.tasks.pixels.task import Frames


@dataclass(frozen=True)
class Attempts:
    states: States
    wanted: NDArray[np.int64]
    frames: Frames
    reached: NDArray[np.int64]
    reached_visible: NDArray[np.int64]
    """The agent's action with the changes under 16 gray levels undone."""
    edits: list[Phrase | None]
    """What was changed, from a method that can say."""

    @property
    def sentences(self) -> list[str]:
        """The edits in English."""
        return [str(edit or "") for edit in self.edits]

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: list[int]) -> "Attempts":
        made = self.states[rows], self.wanted[rows], self.frames[rows]
        reached = self.reached[rows], self.reached_visible[rows]
        return Attempts(*made, *reached, [self.edits[row] for row in rows])


Attempter = Callable[[States, NDArray[np.int64], Mapper], Attempts]
"""From states and their wanted actions. The mapper does its units of work."""


def attempt(
    agent: PixelAgent,
    states: States,
    wanted: NDArray[np.int64],
    frames: Frames,
    edits: list[Phrase | None] | None = None,
) -> Attempts:
    visible = visible_part(states.frames, frames)
    edits = edits or [None] * len(states)
    return Attempts(states, wanted, frames, agent.actions(frames), agent.actions(visible), edits)
