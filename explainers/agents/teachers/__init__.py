"""Policies that read a task's true state, for a pixel agent to imitate.

A new one is a class and a line in `TEACHERS`.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

from explainers.core.errors import ExplainerError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from explainers.tasks.pixels.task import PixelTask

# What makes each task's teacher, given the `PixelTask`. By name, so that none is loaded unasked.
TEACHERS: dict[str, str] = {
    "highway": "explainers.agents.teachers.roads:HighwayTeacher",
    "roundabout": "explainers.agents.teachers.roads:RoundaboutTeacher",
    "pong": "explainers.agents.teachers.pong:PongTeacher",
    "space-invaders": "explainers.agents.teachers.space_invaders:SpaceInvadersTeacher",
    "ms-pacman": "explainers.agents.teachers.ms_pacman:MsPacmanTeacher",
}


class Teacher(Protocol):
    """One teacher serves many environments at once, so it remembers nothing between calls."""

    reads: str
    """What it knows that the agent does not, in words: "the console's memory"."""

    def scores(self, env: Any) -> "NDArray[np.floating[Any]]":
        """One finite score for each action of `env`, which `PixelTask.make_env` made.

        The teacher takes the first action of highest score. The agent learns the softmax of the
        scores, so a lead of 1 is a mild preference and a lead of 5 an order. Where actions are
        equally good, always prefer the same one. `env` must be left as it was.
        """


def make_teacher(task: "PixelTask") -> Teacher:
    if task.name not in TEACHERS:
        raise ExplainerError(f"{task.name} has no teacher to imitate. Train without --imitate.")
    return resolve_name(TEACHERS[task.name])(task)
