"""Whether a fix lasts: the agent takes over after it, and must stay safe for the task's time."""

from dataclasses import dataclass

from explainers.agents.evaluation import play
from explainers.agents.interface import Agent
from explainers.tasks.actions import Action, Actions
from explainers.tasks.description import description_of
from explainers.tasks.protocol import Moment, Task


@dataclass(frozen=True)
class Sequel:
    """What the agent did once it had taken over."""

    actions: Actions
    end: Moment

    @property
    def is_safe(self) -> bool:
        return not self.end.is_lost


def take_over(task: Task, agent: Agent, moment: Moment, failed_at: int) -> Sequel:
    """Play until `safe_steps` after the step `failed_at`, or until the episode is lost or over."""
    deadline, later = failed_at + description_of(task).safe_steps, play(task, agent, moment)
    actions: list[Action] = []
    while not (moment.is_lost or moment.ended) and moment.number < deadline:
        action, moment = next(later)
        actions.append(action)
    return Sequel(tuple(actions), moment)
