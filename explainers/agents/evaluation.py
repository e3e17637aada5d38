"""Play episodes with an agent, and say how well it does."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from explainers.agents import Agent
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


def play(task: Task, agent: Agent, seed: int) -> tuple[list[Moment], list[int]]:
    """One episode, to its end or first failure. There is one more moment than there are actions."""
    moments, actions = [task.start(seed)], []
    while not (moments[-1].ended or moments[-1].failed):
        actions.append(int(agent(moments[-1].observation())))
        moments.append(moments[-1].after(actions[-1]))
    return moments, actions


def evaluate(task: Task, agent: Agent, seeds: Iterable[int]) -> Evaluation:
    rows = [
        (moments[-1].failed, sum(moment.reward for moment in moments), len(actions))
        for moments, actions in (play(task, agent, seed) for seed in seeds)
    ]
    return Evaluation(len(rows), *(fmean(column) for column in zip(*rows, strict=True)))
