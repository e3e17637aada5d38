"""Whether a fix lasts: the agent takes over after it, and must stay safe for the task's time."""

from dataclasses import dataclass

from explainers.agents.evaluation import play
from explainers.agents.interface import Agent
from explainers.tasks.actions import Action, Actions
from explainers.tasks.description import description_of
from explainers.tasks.general.task import GeneralTask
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
    deadline, actions = failed_at + description_of(task).safe_steps, list[Action]()
    while not (moment.is_lost or moment.ended) and moment.number < deadline:
        if actions and isinstance(task, GeneralTask):
            action = task.actions.coerce(agent.act([moment.observation])[0])
            moment = task.after_discarding(moment, action)
        else:
            action, later = next(play(task, agent, moment))
            if later.is_lost and later.number > deadline:  # A long decision has run past it.
                break
            moment = later
        actions.append(action)
    return Sequel(tuple(actions), moment)
