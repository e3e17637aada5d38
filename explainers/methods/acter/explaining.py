"""One run of ACTER: play until the agent fails, search each failure, and say what to show."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from explainers.agents.interface import Agent
from explainers.core.outputs import write_lines
from explainers.core.run import Run
from explainers.core.scenario import FACTUAL, AnswerKey, Scenario
from explainers.methods.acter.answer_keys import answer_key
from explainers.methods.acter.explanation import Explanation
from explainers.methods.acter.failures import Failure, edited
from explainers.methods.acter.finding import find_failures
from explainers.methods.acter.pareto_plot import front_of
from explainers.methods.acter.search import check_settings, explain_failure
from explainers.methods.acter.settings import EXPLANATIONS, ActerSettings
from explainers.methods.acter.views import changed_steps, views_of
from explainers.tasks.actions import Actions
from explainers.tasks.futures import tree
from explainers.tasks.protocol import Task


@dataclass(frozen=True)
class Searched:
    explanation: Explanation
    fixes: dict[str, Actions]
    """By role, its first counterfactual, as far as the episode lasts."""
    key: AnswerKey | None


def check(task: Task, agent: Agent, settings: ActerSettings, run: Run) -> dict[str, Any]:
    check_settings(task, agent, settings)
    episodes = {"first_seed": settings.seed, "count": len(settings.seeds)}
    until_enough = {"until_enough": True} if settings.plays_until_enough else {}
    return {"episodes": episodes, "select": settings.groups, **until_enough}


def explain(task: Task, agent: Agent, settings: ActerSettings, run: Run) -> list[Scenario]:
    failures, played = find_failures(task, agent, settings, run)
    scenarios = explain_failures(task, agent, settings, run, failures)
    if not failures:
        run.warnings.append(
            f"The agent never failed ({task.rule.name}) in {played:,} episodes, so there is "
            "nothing to explain. Play more episodes, or define failure more strictly."
        )
        return []
    run.notes.append(
        f"{played} episodes, {len(failures)} failures{' chosen' * bool(settings.groups)}, "
        f"{len(scenarios)} with a counterfactual: {run.folder / EXPLANATIONS}"
    )
    if not scenarios:
        run.notes.append("These failures may have been settled earlier. Try a longer --horizon.")
    return scenarios


def explain_failures(
    task: Task, agent: Agent, settings: ActerSettings, run: Run, failures: Mapping[str, Failure]
) -> list[Scenario]:
    """Write every failure's explanation. Those with a counterfactual become scenarios, by name."""
    search, scenarios = partial(_search, task, agent, settings, run.renders), []
    results = run.map("Searching", search, failures.values())

    def lines() -> Iterator[dict[str, Any]]:
        for name, found in zip(failures, results, strict=True):
            if found.explanation.counterfactuals:
                scenarios.append(_scenario(name, found, task, run))
            yield found.explanation.to_json()

    write_lines(run.folder / EXPLANATIONS, lines())
    return scenarios


def _search(
    task: Task, agent: Agent, settings: ActerSettings, needs_key: bool, failure: Failure
) -> Searched:
    explanation = explain_failure(task, agent, failure, settings)
    options = {"counterfactual": explanation.counterfactuals}
    options |= {role: own.counterfactuals for role, own in explanation.baselines.items()}
    first = {role: own[0] for role, own in options.items() if own}
    fixes, key = {role: fix.actions for role, fix in first.items()}, None
    needs_key = needs_key and "counterfactual" in fixes
    if needs_key or any(fix.ends_episode for fix in first.values()):
        root = tree(task, failure.start(task))
        key = answer_key(root, failure.factual, settings.lookahead) if needs_key else None
        if key and not _is_shown(key, failure.factual, fixes["counterfactual"]):
            key = None  # The one fix was locked or forbidden, and the clips tell of another.
        fixes = {role: actions[: root.follow(actions).depth] for role, actions in fixes.items()}
    return Searched(explanation, fixes, key)


def _is_shown(key: Any, factual: Actions, fix: Actions) -> bool:
    return fix in (edited(factual, key.step, action) for action in key.actions)


def _scenario(name: str, found: Searched, task: Task, run: Run) -> Scenario:
    why, fixes = found.explanation, found.fixes
    details = {**asdict(why.as_failure()), "counterfactual": asdict(why.counterfactuals[0])}
    return Scenario(
        id=name,
        episode_seed=why.episode_seed,
        prefix=why.prefix,
        branches={FACTUAL: why.factual, **fixes},
        decision=len(why.prefix) + changed_steps(why.factual, fixes["counterfactual"])[0],
        views=views_of(why, fixes, task, run),
        key=found.key,
        details=details | {"front": front_of(why)} if run.renders else {},
        avoided_for=why.lookahead,
    )
