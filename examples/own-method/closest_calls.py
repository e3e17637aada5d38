"""Closest calls: the moments when the agent's two best actions were nearest in value."""

from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from explainers import (
    Agent,
    AnswerKey,
    Method,
    Panel,
    Replay,
    Run,
    Scenario,
    Settings,
    Task,
    rollout,
)


class CallSettings(Settings):
    context: int = Field(2, ge=0, le=4, description="decisions shown before and after the call")


def closest_call(task: Any, agent: Agent, context: int, seed: int) -> dict[str, Any] | None:
    """An episode's closest call, and what the agent would have done after the runner-up."""
    played = rollout(task, agent, seed)
    values = agent.values([moment.observation for moment in played.moments[:-1]])
    calls = []
    for step in range(context, len(values)):
        for index in np.argsort(-values[step], kind="stable"):
            turned = task.after(played.moments[step], second := task.actions.all[index])
            # Two actions may do the same, such as speeding up and carrying on at top speed.
            if not np.array_equal(turned.observation, played.moments[step + 1].observation):
                calls.append((abs(values[step].max() - values[step, index]), step, second, turned))
                break
    if not calls:
        return None
    gap, step, second, turned = min(calls)
    prefix, shown = played.actions[: step - context], played.actions[step - context :]
    runner_up = [*shown[:context], second, *rollout(task, agent, turned, context).actions]
    return {
        "episode_seed": seed,
        "prefix": prefix,
        "branches": {"factual": shown[: 2 * context + 1], "runner_up": runner_up},
        "decision": step,
        "importance": -gap,
    }


def explain(task: Task, agent: Agent, settings: CallSettings, run: Run) -> list[Scenario]:
    at, scenarios = settings.context, []
    calls = run.map("Playing", partial(closest_call, task, agent, at), settings.seeds)
    for call in sorted(filter(None, calls), key=lambda call: -call["importance"]):
        chosen, second = (branch[at] for branch in call["branches"].values())
        names = {"chosen": run.action_name(chosen), "second": run.action_name(second)}
        view = Replay(
            run.say("conclusion", number=at + 1, **names),
            [Panel("factual", {at: run.say("best")}), Panel("runner_up", {at: run.say("second")})],
            callouts={at: run.say("callout", **names)},
        )
        scenarios.append(Scenario(**call, views={"closest_calls": view}, key=AnswerKey((chosen,))))
    return scenarios


method = Method(
    title="Closest calls",
    help="The moments when the agent's two best actions were nearest in value.",
    settings=CallSettings,
    needs=["values", "listed actions"],
    explain=explain,
    words={
        "best": "BEST",
        "second": "RUNNER-UP",
        "callout": "Its closest call: “{chosen}” or “{second}”?",
        "conclusion": "Decision {number} was its closest call: “{chosen}” over “{second}”",
    },
)
