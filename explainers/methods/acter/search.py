"""ACTER (Gajcin and Dusparic, arXiv 2402.06503): counterfactual action sequences for a failure.

Departures from the paper: a fix must last for `lookahead` further steps; edits that do nothing
are not edits; small discrete problems are searched exactly; NSGA-II starts from every one-action
edit; and certainty is reported on fresh worlds.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from explainers.agents.interface import Agent
from explainers.core.errors import ExplainerError
from explainers.methods.acter import exact, properties
from explainers.methods.acter.baselines import q_values_of
from explainers.methods.acter.diversity import most_different
from explainers.methods.acter.explanation import Explanation
from explainers.methods.acter.failures import Failure
from explainers.methods.acter.judge import Judge, Score, pareto_front
from explainers.methods.acter.reporter import Reporter
from explainers.methods.acter.settings import ActerSettings
from explainers.tasks.actions import Actions, find_action
from explainers.tasks.futures import OverBudget, collector_paused, tree
from explainers.tasks.protocol import Task

# Simulated steps after which the exact search gives up. The larger holds about 1 GB of highway.
EXACT_BUDGET, GLANCE_BUDGET = 250_000, 10_000
OBSERVATION_BYTES = 2 * 10**9  # It gives up sooner where each step holds a stack of frames.
SMALL_PROBLEM = 100_000  # Sequences. A larger problem gets only a glance from `auto`.
NEAR_BEST_EXTRA_CHANGES = 1
NEAR_BEST_EXTRA_DOUBT = 0.2


@dataclass(frozen=True)
class Found:
    search: Literal["exact", "nsga2"]
    front: dict[Actions, Score]
    near_best: list[Actions]
    last_avoidable: int | None


def check_settings(task: Task, agent: Agent, settings: ActerSettings) -> None:
    """Refuse now what would otherwise be refused only at the first failure."""
    for name in settings.forbid:
        find_action(task.actions, name)
    if settings.baselines:
        q_values_of(agent)
    if task.actions.all is None and (settings.search == "exact" or settings.baselines):
        what = "The baselines need" if settings.baselines else "The exact search needs"
        raise ExplainerError(f"{what} actions that can be listed, and this task's cannot.")


@collector_paused()
def explain_failure(
    task: Task, agent: Agent, failure: Failure, settings: ActerSettings
) -> Explanation:
    """All randomness comes from the episode's seed, so a failure has one explanation."""
    search_rng, worlds_rng, report_rng = np.random.default_rng(failure.episode_seed).spawn(3)
    judge = make_judge(task, failure, settings, worlds_rng)
    found = search(judge, settings, search_rng, failure.episode_seed)
    reporter = Reporter(task, agent, failure, judge, settings.worlds, report_rng)
    reporter.confirm(failure.factual)
    last, is_proven = found.last_avoidable, bool(found.front) or found.search == "exact"
    return Explanation(
        env_id=task.env_id,
        env_config=task.env_config,
        env_kwargs=task.env_kwargs,
        failure=task.rule.name,
        episode_seed=failure.episode_seed,
        prefix=failure.prefix,
        factual=failure.factual,
        counterfactuals=reporter.describe(_offered(judge, found, settings.options), found.front),
        search=found.search,
        lookahead=settings.lookahead,
        locked=tuple(sorted(set(settings.lock))),
        forbidden=tuple(find_action(task.actions, name) for name in settings.forbid),
        front_size=len(found.front),
        last_avoidable_step=None if last is None else last + 1,
        unavoidable=not found.front if is_proven else None,
        baselines={name: reporter.baseline(name, found.front) for name in settings.baseline_names},
    )


def make_judge(
    task: Task, failure: Failure, settings: ActerSettings, rng: np.random.Generator
) -> Judge:
    root = tree(task, failure.start(task))
    end = root.follow(failure.factual)
    if not end.moment.failed or end.depth < len(failure.factual):
        raise ExplainerError(
            f"Episode {failure.episode_seed} does not fail as it did when it was first played. "
            "The environment and the failure must depend only on the seed and the actions."
        )
    return Judge(
        root,
        failure.factual,
        properties.draw_worlds(root, settings.worlds, rng),
        settings.lookahead,
        locked={step - 1 for step in settings.lock},
        forbidden={find_action(task.actions, name) for name in settings.forbid},
    )


def search(judge: Judge, settings: ActerSettings, rng: np.random.Generator, seed: int) -> Found:
    """`auto` is the exact search for as long as its budget lasts, and NSGA-II after that."""
    if settings.search != "nsga2" and judge.space.all is not None:
        is_small = len(judge.space.all) ** len(judge.factual) <= SMALL_PROBLEM
        is_wanted = is_small or settings.search == "exact"
        each_bytes = max(getattr(judge.root.moment.observation, "nbytes", 0), 1)
        budget = min(EXACT_BUDGET if is_wanted else GLANCE_BUDGET, OBSERVATION_BYTES // each_bytes)
        judge.root.meter.limit = budget
        try:
            return _search_exactly(judge, settings)
        except OverBudget:
            if settings.search == "exact":
                raise ExplainerError(
                    f"Episode {seed} is too large for the exact search, which stops at "
                    f"{budget:,} steps. Use the search `auto`, or a shorter horizon."
                ) from None
        finally:
            judge.root.meter.limit = math.inf

    from explainers.methods.acter.nsga2 import search_nsga2

    valid = search_nsga2(judge, settings.population, settings.generations, rng)
    front = pareto_front(valid)
    near_best = [a for a, score in valid.items() if score.sparsity <= _near_best_changes(front)]
    first_changes = (next(i for i, a in enumerate(s) if a != judge.factual[i]) for s in valid)
    return Found("nsga2", front, near_best, max(first_changes, default=None))


def _search_exactly(judge: Judge, settings: ActerSettings) -> Found:
    last_avoidable = exact.last_avoidable_step(judge)
    front = {} if last_avoidable is None else exact.search_exact(judge)
    is_short = 0 < len(front) < (settings.options or 0)
    changes = range(1, _near_best_changes(front) + 1) if is_short else ()
    near_best = [actions for count in changes for actions in exact.valid_sequences(judge, count)]
    return Found("exact", front, near_best, last_avoidable)


def _near_best_changes(front: dict[Actions, Score]) -> int:
    return min((score.sparsity for score in front.values()), default=0) + NEAR_BEST_EXTRA_CHANGES


def _offered(judge: Judge, found: Found, count: int | None) -> list[Actions]:
    """The front, cut down or topped up to `count` with the sequences that differ most."""
    front = sorted(found.front, key=lambda a: (found.front[a].sparsity, found.front[a].doubt, a))
    if count is None or not front:
        return front
    limit = found.front[front[0]].doubt + NEAR_BEST_EXTRA_DOUBT + 1e-9
    picked = most_different(judge.space, front[:1], front, count)
    pool = sorted(found.near_best, key=lambda actions: (judge.effort(actions), actions))
    return most_different(
        judge.space, picked, pool, count, lambda a: judge.doubt(a, limit) <= limit
    )
