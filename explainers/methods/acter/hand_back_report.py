"""What the hand-back search says of a failure, in the environment's own steps."""

from dataclasses import dataclass

from explainers.agents.interface import Agent
from explainers.agents.pacing import flat, steps_of
from explainers.core.scenario import MAX_DECISIONS, AnswerKey
from explainers.methods.acter import properties
from explainers.methods.acter.explanation import Counterfactual, Explanation
from explainers.methods.acter.failures import Failure
from explainers.methods.acter.hand_back import Change, HandBack, Plan, Verdict
from explainers.methods.acter.settings import ActerSettings
from explainers.methods.acter.views import Fix, Searched
from explainers.tasks.actions import find_action
from explainers.tasks.description import description_of
from explainers.tasks.protocol import Task

MOST_AFTERMATH_DECISIONS = 12


@dataclass(frozen=True)
class JudgedFailure(Failure):
    """A failure whose verdict is known from choosing it for a study."""

    verdict: Verdict


def key_of(verdict: Verdict, first: Change) -> AnswerKey:
    """Every change that lasts. `first` is the one that the clips tell of."""
    step, action = first
    same_step = [other for at, other in verdict.lasting if at == step and other != action]
    others = tuple(change for change in verdict.lasting if change[0] != step)
    return AnswerKey((action, *same_step), step, others)


def explain_by_hand_back(
    task: Task, agent: Agent, settings: ActerSettings, failure: Failure
) -> Searched:
    """A failure that was settled before the usual decisions is searched again from further back."""
    found = _search(task, agent, settings, failure)
    is_usual = settings.horizon == description_of(task).decisions and not settings.lock
    played = failure.prefix + failure.factual
    earlier = Failure(failure.episode_seed, played[:-MAX_DECISIONS], played[-MAX_DECISIONS:])
    is_settled = found.explanation.unavoidable is None and not found.explanation.bad_luck
    if is_usual and is_settled and earlier.prefix != failure.prefix:
        again = _search(task, agent, settings, earlier)
        return again if any(fix.lasts for fix in again.fixes.values()) else found
    return found


def _search(task: Task, agent: Agent, settings: ActerSettings, failure: Failure) -> Searched:
    search = HandBack(task, agent, failure, settings)
    verdict = failure.verdict if isinstance(failure, JudgedFailure) else search.verdict()
    plans = search.plans(verdict)[: settings.options or 1]
    fixes = [_fix(task, failure, search, plan) for plan in plans]
    seed, shown = failure.episode_seed, len(failure.factual)
    steps = steps_of(task, seed, failure.prefix + failure.factual)
    explanation = Explanation(
        env_id=task.env_id,
        env_config=task.env_config,
        env_kwargs=task.env_kwargs,
        failure=task.rule.name,
        episode_seed=seed,
        prefix=flat(steps[:-shown]),
        factual=flat(steps[-shown:]),
        counterfactuals=tuple(
            _counterfactual(task, failure, search, *pair) for pair in zip(plans, fixes, strict=True)
        ),
        search="hand-back",
        lookahead=0,
        locked=tuple(sorted(set(settings.lock))),
        forbidden=tuple(find_action(task.actions, name) for name in settings.forbid),
        front_size=len(verdict.sound),
        last_avoidable_step=max((step + 1 for step, _ in verdict.lasting), default=None),
        unavoidable=False
        if verdict.lasting or verdict.unlucky or any(fix.lasts for fix in fixes)
        else None,
        baselines={},
        decision_steps=description_of(task).decision_steps,
        bad_luck=verdict.is_bad_luck,
        valid_changes=tuple(
            (step + 1, action) for step, action in verdict.lasting if verdict.sound
        ),
    )
    is_fair = verdict.sound and not verdict.unlucky and task.actions.all
    key = key_of(verdict, plans[0][0]) if is_fair else None
    plain = Failure(seed, failure.prefix, failure.factual)
    return Searched(explanation, plain, {"counterfactual": fixes[0]} if fixes else {}, key)


def _fix(task: Task, failure: Failure, search: HandBack, plan: Plan) -> Fix:
    sequel, shown = search.sequel(plan), len(failure.factual)
    played = failure.factual[: plan[0][0]] + sequel.actions
    task.confirm(failure.episode_seed, failure.prefix + played, sequel.end)
    changed = tuple(step for step, _ in plan)
    aftermath = played[shown : shown + MOST_AFTERMATH_DECISIONS]
    facts = changed, sequel.is_safe, search.certainty(plan), aftermath
    return Fix(played[:shown], *facts, is_for_a_time=not sequel.end.ended)


def _counterfactual(
    task: Task, failure: Failure, search: HandBack, plan: Plan, fix: Fix
) -> Counterfactual:
    steps = steps_of(task, failure.episode_seed, failure.prefix + fix.actions)
    label, mixed = task.actions.label, failure.mixed(task)
    changed = tuple(
        fix.actions[step] if step in fix.changed else taken
        for step, taken in enumerate(failure.factual)
    )
    effort = properties.effort(task.actions, failure.factual, changed)
    summary = "; ".join(
        f"at decision {step + 1}, “{label(action)}” instead of "
        f"{'mostly ' * mixed[step]}“{label(failure.factual[step])}”"
        for step, action in plan
    )
    return Counterfactual(
        flat(steps[len(failure.prefix) :]),
        proximity=effort.proximity,
        sparsity=effort.sparsity,
        certainty=fix.certainty,
        recency=effort.recency,
        on_front=fix.lasts,
        agent_survives=fix.lasts,
        ends_episode=search.sequel(plan).end.ended and not fix.aftermath,
        summary=summary + " (it fails later)" * (not fix.lasts),
    )
