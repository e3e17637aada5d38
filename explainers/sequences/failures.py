"""A failure, and the last few actions that led to it."""

from dataclasses import dataclass

from explainers.agents import Agent
from explainers.agents.evaluation import play
from explainers.tasks.protocol import Moment, Task

Actions = tuple[int, ...]


@dataclass(frozen=True)
class Failure:
    episode_seed: int
    prefix: Actions
    factual: Actions
    """The actions to be explained. The last one fails."""
    start: Moment
    """The episode after `prefix`."""


def edited(factual: Actions, step: int, action: int) -> Actions:
    return (*factual[:step], action, *factual[step + 1 :])


def find_failure(task: Task, agent: Agent, seed: int, horizon: int) -> Failure | None:
    """A failure that comes before `horizon` steps is explained with the steps there are."""
    moments, actions = play(task, agent, seed)
    if not moments[-1].failed:
        return None
    split = max(len(actions) - horizon, 0)
    return Failure(seed, tuple(actions[:split]), tuple(actions[split:]), moments[split])
