"""Check that an agent keeps the promises that explanation methods rely on."""

import copy
from collections.abc import Mapping
from itertools import count, islice
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from explainers.agents.interface import Agent, FunctionAgent
from explainers.agents.pairing import prepare
from explainers.core.errors import ExplainerError, require
from explainers.tasks.failure_rules import NO_FAILURE
from explainers.tasks.protocol import Task

OBSERVATIONS, FEW_OBSERVATIONS = 200, 5
TOLERANCE = 1e-4


def check_agent(
    agent: Any,
    task: Any = None,
    *,
    env_config: Mapping[str, Any] | None = None,
    normalizer: str | Path | None = None,
) -> None:
    """Raise an `ExplainerError` that names the first fault of the agent on 200 observations.

    The arguments are those of `explain`. `task` may be left out if the agent knows its own.
    """
    ready, actor = prepare(task, agent, env_config, NO_FAILURE, normalizer=normalizer)
    try:
        _check(actor, ready, list(islice(_observations(ready), OBSERVATIONS)))
    except Exception as error:  # The agent may be the user's own code.
        fault = error if isinstance(error, ExplainerError) else f"It raises {error!r}."
        raise ExplainerError(f"The agent {actor.name} fails on {ready.name}. {fault}") from error


def check_repeats_itself(agent: Agent, task: Task) -> None:
    """Refuse a function that acts at random. No key could be trusted, nor any long decision."""
    if isinstance(agent, FunctionAgent):
        seen = [*islice(_observations(task), FEW_OBSERVATIONS)] * (OBSERVATIONS // FEW_OBSERVATIONS)
        taken = [*map(task.actions.coerce, agent.act(copy.deepcopy(seen)))]
        require(
            taken[FEW_OBSERVATIONS:] == taken[:-FEW_OBSERVATIONS],
            f"The agent {agent.name} takes different actions on the same observation. Turn its "
            "exploration off, and let it keep no state.",
        )


def _observations(task: Task) -> Any:
    """Of random play, which reaches states that the agent's own would not, as a search does."""
    space = task.make_env().action_space
    space.seed(0)
    for seed in count():
        moment = task.start(seed)
        while not moment.ended:
            yield moment.observation
            moment = task.after(moment, task.actions.coerce(space.sample()))


def _check(agent: Agent, task: Task, seen: list[Any]) -> None:
    from gymnasium.utils.env_checker import data_equivalence

    def actions(actor: Agent, batch: list[Any]) -> Any:
        given = copy.deepcopy(batch)
        taken = [task.actions.coerce(action) for action in actor.act(given)]
        require(data_equivalence(given, batch, exact=True), "It changes the observation it gets.")
        require(len(taken) == len(batch), f"It gives {len(taken)} actions for {len(batch)}.")
        return np.array(taken, float)

    def is_same(other: Any) -> bool:
        return np.allclose(other, singly, rtol=TOLERANCE, atol=TOLERANCE)

    singly, again, backwards = (
        np.concatenate([actions(agent, [one]) for one in seen[::way]])[::way] for way in (1, 1, -1)
    )
    require(is_same([again, backwards]), "It is not deterministic: it is random, or keeps state.")
    require(is_same(actions(agent, seen)), "It acts otherwise on a batch than on one observation.")
    for ability in sorted(agent.abilities & {"values", "probabilities"}):
        _check_scores(ability, np.asarray(getattr(agent, ability)(seen)), singly, task)
    try:
        sent = cloudpickle.loads(cloudpickle.dumps(agent))
    except Exception as error:  # Locks, files and native handles each refuse in their own way.
        raise ExplainerError(
            f"It cannot be sent to workers ({error}). Give a function as package.module:name."
        ) from error
    require(is_same(actions(sent, seen)), "A copy of it in a worker acts otherwise.")


def _check_scores(ability: str, scores: Any, taken: Any, task: Task) -> None:
    require(taken.ndim == 1, f"It offers {ability}, which need discrete actions.")
    options: Any = task.actions.all
    shape = (len(taken), len(options))
    require(scores.shape == shape, f"Its {ability} have the shape {scores.shape}, not {shape}.")
    require(np.isfinite(scores).all(), f"Its {ability} are not all finite numbers.")
    if ability == "probabilities":
        is_sound = scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=1e-3)
        require(is_sound, "Its probabilities are negative, or do not add up to 1.")
    of_taken = scores[np.arange(len(taken)), taken.astype(int) - options[0]]
    is_best = np.allclose(of_taken, scores.max(axis=1), rtol=1e-6, atol=1e-6)
    require(is_best, f"The action that it takes is not the one that its {ability} put first.")
