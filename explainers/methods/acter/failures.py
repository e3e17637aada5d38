"""A failure, and the last few actions that led to it."""

from dataclasses import dataclass
from typing import Any

from explainers.agents.evaluation import play
from explainers.agents.interface import Agent
from explainers.tasks.actions import Action, Actions
from explainers.tasks.protocol import Moment, Task, reach


@dataclass(frozen=True)
class Failure:
    episode_seed: int
    prefix: Actions
    factual: Actions
    """The actions to be explained. The last one fails."""

    def start(self, task: Task) -> Moment:
        """The episode after `prefix`."""
        return reach(task, self.episode_seed, self.prefix)

    @staticmethod
    def from_json(task: Task, row: dict[str, Any]) -> "Failure":
        prefix, factual = (
            tuple(map(task.actions.coerce, row[key])) for key in ("prefix", "factual")
        )
        return Failure(row["episode_seed"], prefix, factual)


def find_failure(task: Task, agent: Agent, seed: int, horizon: int) -> Failure | None:
    """The episode's first. One that comes before `horizon` steps gets the steps there are."""
    actions = []
    for action, moment in play(task, agent, task.start(seed)):
        actions.append(action)
        if moment.failed:
            return Failure(seed, tuple(actions[:-horizon]), tuple(actions[-horizon:]))
    return None


def edited(factual: Actions, step: int, action: Action) -> Actions:
    return (*factual[:step], action, *factual[step + 1 :])
