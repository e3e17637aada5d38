"""Explain a reinforcement-learning agent. The names here are the public interface."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explainers.agents.conformance import check_agent as check_agent
    from explainers.agents.interface import Agent as Agent
    from explainers.agents.pairing import load_agent as load_agent
    from explainers.agents.rollout import rollout as rollout
    from explainers.api import explain as explain
    from explainers.conformance import check_method as check_method
    from explainers.core.errors import ExplainerError as ExplainerError
    from explainers.core.method import Method as Method
    from explainers.core.run import Run as Run
    from explainers.core.scenario import AnswerKey as AnswerKey
    from explainers.core.scenario import Panel as Panel
    from explainers.core.scenario import Replay as Replay
    from explainers.core.scenario import Scenario as Scenario
    from explainers.core.settings import Settings as Settings
    from explainers.methods.acter.explanation import Counterfactual as Counterfactual
    from explainers.methods.acter.explanation import Explanation as Explanation
    from explainers.tasks import make_task as make_task
    from explainers.tasks.conformance import check_task as check_task
    from explainers.tasks.description import TaskDescription as TaskDescription
    from explainers.tasks.failure_rules import Step as Step
    from explainers.tasks.highway.env import CompiledHighwayEnv as CompiledHighwayEnv
    from explainers.tasks.protocol import Task as Task

# Each is loaded on first use, because the web process imports this package and must stay small.
_HOMES = {
    "Agent": "agents.interface",
    "AnswerKey": "core.scenario",
    "CompiledHighwayEnv": "tasks.highway.env",
    "Counterfactual": "methods.acter.explanation",
    "ExplainerError": "core.errors",
    "Explanation": "methods.acter.explanation",
    "Method": "core.method",
    "Panel": "core.scenario",
    "Replay": "core.scenario",
    "Run": "core.run",
    "Scenario": "core.scenario",
    "Settings": "core.settings",
    "Step": "tasks.failure_rules",
    "Task": "tasks.protocol",
    "TaskDescription": "tasks.description",
    "check_agent": "agents.conformance",
    "check_method": "conformance",
    "check_task": "tasks.conformance",
    "explain": "api",
    "load_agent": "agents.pairing",
    "make_task": "tasks",
    "rollout": "agents.rollout",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_HOMES[name]}:{name}")
