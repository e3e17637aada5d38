"""A failure, and the last few actions that led to it."""

from dataclasses import dataclass
from statistics import median
from typing import Any

from explainers.agents.evaluation import play
from explainers.agents.interface import Agent
from explainers.agents.pacing import are_mixed
from explainers.core.errors import ExplainerError
from explainers.tasks.actions import Action, Actions
from explainers.tasks.protocol import Moment, Task, reach

PRIZE_FACTOR = 2  # A reward for staying alive may vary a little from step to step.


@dataclass(frozen=True)
class Failure:
    episode_seed: int
    prefix: Actions
    factual: Actions
    """The actions to be explained. The last one fails."""

    def start(self, task: Task) -> Moment:
        """The episode after `prefix`."""
        return reach(task, self.episode_seed, self.prefix)

    def mixed(self, task: Task) -> list[bool]:
        """Which of the decisions to be explained are made of several actions."""
        return are_mixed(task, self.episode_seed, self.prefix + self.factual)[len(self.prefix) :]

    @staticmethod
    def from_json(task: Task, row: dict[str, Any]) -> "Failure":
        prefix, factual = (
            tuple(map(task.actions.coerce, row[key])) for key in ("prefix", "factual")
        )
        return Failure(row["episode_seed"], prefix, factual)


def find_failure(task: Task, agent: Agent, seed: int, horizon: int) -> Failure | None:
    """The episode's first. One that comes before `horizon` steps gets the steps there are."""
    actions, rewards = [], []
    for action, moment in play(task, agent, task.start(seed)):
        actions.append(action)
        rewards.append(moment.reward)
        if moment.failed:
            if task.rule.is_guess:
                _check_guess(task, seed, rewards)
            return Failure(seed, tuple(actions[:-horizon]), tuple(actions[-horizon:]))
    return None


def _check_guess(task: Task, seed: int, rewards: list[float]) -> None:
    """Refuse to take an end for a failure if it is rewarded, or if it stops a running cost."""
    *earlier, last = rewards
    usual = median(earlier) if earlier else 0.0
    is_prize, ends_a_cost = last > max(usual, 0) * PRIZE_FACTOR, usual < 0 and last >= usual
    if is_prize or ends_a_cost:
        raise ExplainerError(
            f"What is a failure in {task.name}? Episode {seed} ends with a reward of {last:.3g}, "
            f"after a usual one of {usual:.3g}, so its end looks like a success. Say which with "
            f"--failure: termination:reward_below={last:.3g} for the ends that earn less, timeout, "
            "termination for every end, or your own module:function. Or describe the task."
        )


def edited(factual: Actions, step: int, action: Action) -> Actions:
    return (*factual[:step], action, *factual[step + 1 :])
