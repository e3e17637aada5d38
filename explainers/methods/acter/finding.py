"""Find the failures to explain: all of them, or balanced groups for a study."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from explainers.agents.interface import Agent
from explainers.core.run import Run
from explainers.core.selection import Candidate, Groups, Pool, named
from explainers.methods.acter.answer_keys import answer_key
from explainers.methods.acter.failures import Failure, edited, find_failure
from explainers.methods.acter.properties import certainty, draw_worlds
from explainers.methods.acter.settings import ActerSettings
from explainers.rendering.footage import film
from explainers.tasks.futures import tree, without_effect
from explainers.tasks.protocol import Task

MIN_EPISODES_PER_UNIT, MAX_PLAYING_UNITS = 10, 40
EPISODES_PER_BATCH = 100
HOPELESS_AFTER_EPISODES = 5_000
UNCERTAINTY_WEIGHT = 5.0  # A fix that fails in a fifth of the worlds costs one confusing decision.


def find_failures(
    task: Task, agent: Agent, settings: ActerSettings, run: Run
) -> tuple[dict[str, Failure], int]:
    """The failures by their names as scenarios, and the number of episodes that were played."""
    play, seeds = partial(_play, task, agent, settings), settings.seeds
    groups = Groups(settings.groups, settings.horizon, len(task.actions.all or ()))
    is_fit = partial(_is_plain_to_see, task)
    if settings.plays_until_enough:
        pool = Pool(groups, is_fit)
        played = _fill(pool, play, seeds, run)
        found, chosen = pool.candidates, pool.select()
    else:
        size = max(MIN_EPISODES_PER_UNIT, len(seeds) // MAX_PLAYING_UNITS)
        results = run.map("Playing", play, _batches(seeds, size))
        found, played = [one for some in results for one in some], len(seeds)
        if not settings.groups:
            return {f"episode-{one.episode_seed}": one for one in found}, played  # type: ignore[misc]
        chosen = groups.select(found, is_fit)
    if chosen is None:
        raise groups.too_few(f"{len(found)} failures have exactly one lasting fix")
    return {name: candidate.subject for name, candidate in named(chosen).items()}, played


def _fill(pool: Pool, play: Any, seeds: range, run: Run) -> int:
    """Play until the pool is full. The number of episodes is the same for any number of workers."""
    batches, played = _batches(seeds, EPISODES_PER_BATCH), 0

    def each_place_filled() -> Iterator[int]:
        nonlocal played
        for batch, found in zip(batches, run.units.stream("Playing", play, batches), strict=True):
            played, before = played + len(batch), pool.filled
            pool.add(found)
            yield from range(before, pool.filled)
            if pool.is_full or (played >= HOPELESS_AFTER_EPISODES and not pool.filled):
                return

    for _ in run.progress(each_place_filled(), "Playing to find scenarios", pool.places):
        pass
    return played


def _batches(seeds: range, size: int) -> list[range]:
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]


def _play(task: Task, agent: Agent, settings: ActerSettings, seeds: Sequence[int]) -> list[Any]:
    """These episodes' failures; or, for a study, those that make candidates."""
    failures = filter(None, (find_failure(task, agent, seed, settings.horizon) for seed in seeds))
    if not settings.groups:
        return list(failures)
    return list(filter(None, (_as_candidate(task, failure, settings) for failure in failures)))


def _as_candidate(task: Task, failure: Failure, settings: ActerSettings) -> Candidate | None:
    """Its drawbacks are decisions without effect, which confuse people, and a fix that is lucky."""
    if len(failure.factual) < settings.horizon:
        return None
    root = tree(task, failure.start(task))
    key = answer_key(root, failure.factual, settings.lookahead)
    if key is None or key.step is None:
        return None
    worlds = draw_worlds(root, settings.worlds, np.random.default_rng(failure.episode_seed))
    doubt = 1 - certainty(worlds, edited(failure.factual, key.step, key.actions[0]))
    confusing = sum(without_effect(root, failure.factual))
    return Candidate(failure.episode_seed, key, confusing + UNCERTAINTY_WEIGHT * doubt, failure)


def _is_plain_to_see(task: Task, candidate: Candidate) -> bool:
    failure = candidate.subject
    [footage] = film(task, failure.episode_seed, failure.prefix, [failure.factual])
    return footage.is_plain_to_see(since=candidate.key.step or 0)
