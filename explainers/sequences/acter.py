"""ACTER (Gajcin and Dusparic, arXiv 2402.06503): counterfactual action sequences for a failure.

Departures from the paper: a fix must last for `lookahead` further steps; edits that do nothing
are not edits; the search starts from every one-action edit; and certainty is reported on fresh
worlds, because the worlds that chose a sequence flatter it.
"""

from dataclasses import asdict, dataclass
from functools import reduce
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from explainers.agents import Agent
from explainers.sequences import properties
from explainers.sequences.failures import Actions, Failure
from explainers.sequences.nsga2 import search_nsga2
from explainers.sequences.settings import ActerSettings
from explainers.tasks.protocol import Moment, Task

FORMAT_VERSION = 1
AGENT_FOLLOW_UP_STEPS = 3


@dataclass(frozen=True)
class Counterfactual:
    actions: Actions
    proximity: float
    sparsity: int
    certainty: float
    recency: float
    agent_survives: bool
    """Whether the agent, taking over afterwards, avoids failure for three more steps."""


@dataclass(frozen=True)
class Explanation:
    """One line of `explanations.jsonl`."""

    env_id: str
    env_config: dict[str, Any]
    episode_seed: int
    prefix: Actions
    factual: Actions
    counterfactuals: tuple[Counterfactual, ...]
    """Fewest changes first, then most certain, then most recent."""
    search: str
    lookahead: int

    def to_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    @staticmethod
    def from_json(line: dict[str, Any]) -> "Explanation":
        return TypeAdapter(Explanation).validate_python(line)

    def failure(self, task: Task) -> Failure:
        start = reduce(
            lambda moment, a: moment.after(a), self.prefix, task.start(self.episode_seed)
        )
        return Failure(self.episode_seed, self.prefix, self.factual, start)


def explain_failure(
    task: Task, agent: Agent, failure: Failure, settings: ActerSettings
) -> Explanation:
    """All randomness comes from the episode's seed, so a failure has one explanation."""
    search_rng, worlds_rng, fresh_rng = np.random.default_rng(failure.episode_seed).spawn(3)
    worlds = properties.draw_worlds(failure, settings.worlds, worlds_rng)
    judge = properties.Judge(task, failure, settings.lookahead, worlds)
    front = search_nsga2(judge, settings.population, settings.generations, search_rng)

    fresh_worlds = properties.draw_worlds(failure, settings.worlds, fresh_rng)
    found = [
        Counterfactual(
            actions,
            proximity=properties.proximity(failure.factual, actions),
            sparsity=properties.sparsity(failure.factual, actions),
            certainty=properties.certainty(fresh_worlds, actions),
            recency=properties.recency(failure.factual, actions),
            agent_survives=_survives(agent, judge.root.follow(actions).moment),
        )
        for actions in front
    ]
    found.sort(key=lambda fix: (fix.sparsity, -fix.certainty, fix.recency, fix.actions))
    return Explanation(
        task.env_id,
        task.env_config,
        failure.episode_seed,
        failure.prefix,
        failure.factual,
        tuple(found),
        search="nsga2",
        lookahead=settings.lookahead,
    )


def _survives(agent: Agent, moment: Moment) -> bool:
    for _ in range(AGENT_FOLLOW_UP_STEPS):
        if moment.failed or moment.ended:
            break
        moment = moment.after(int(agent(moment.observation())))
    return not moment.failed
