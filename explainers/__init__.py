"""Explain a reinforcement-learning agent's failures. The names here are the public interface."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explainers.agents.storage import load_agent
    from explainers.api import explain
    from explainers.core.errors import ExplainerError
    from explainers.methods.acter.explanation import Counterfactual, Explanation
    from explainers.tasks.failure_rules import Step
    from explainers.tasks.highway.env import CompiledHighwayEnv

__all__ = [
    "CompiledHighwayEnv",
    "Counterfactual",
    "ExplainerError",
    "Explanation",
    "Step",
    "explain",
    "load_agent",
]

# Loaded on first use, because the web process imports this package and must stay small.
_HOMES = {
    "CompiledHighwayEnv": "tasks.highway.env",
    "Counterfactual": "methods.acter.explanation",
    "ExplainerError": "core.errors",
    "Explanation": "methods.acter.explanation",
    "Step": "tasks.failure_rules",
    "explain": "api",
    "load_agent": "agents.storage",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_HOMES[name]}:{name}")
