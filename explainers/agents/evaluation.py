"""Play episodes with an agent, and say how well it does."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from explainers.agents.interface import Agent, as_agent
from explainers.agents.pacing import PacedTask
from explainers.tasks.actions import Action
from explainers.tasks.protocol import Moment, Task

# Episodes that choose a checkpoint never also score it.
VALIDATION_FIRST_SEED = 2_000_000
TEST_FIRST_SEED = 1_000_000


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    failure_rate: float
    mean_return: float
    mean_length: float


def play(task: Task, agent: Agent, moment: Moment) -> Iterator[tuple[Action, Moment]]:
    """Each action with the moment that it leads to, until the episode ends."""
    act = as_agent(agent).act
    while not moment.ended:
        if isinstance(task, PacedTask):
            action, moment = task.own_decision(moment)
        else:
            action = task.actions.coerce(act([moment.observation])[0])
            moment = task.after(moment, action)
        yield action, moment


def evaluate(task: Task, agent: Agent, seeds: Iterable[int]) -> Evaluation:
    rows = [_score(task, agent, seed) for seed in seeds]
    return Evaluation(len(rows), *(fmean(column) for column in zip(*rows, strict=True)))


def _score(task: Task, agent: Agent, seed: int) -> tuple[bool, float, int]:
    steps = [(moment.failed, moment.reward) for _, moment in play(task, agent, task.start(seed))]
    return any(failed for failed, _ in steps), sum(reward for _, reward in steps), len(steps)
