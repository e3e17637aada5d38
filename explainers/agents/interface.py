"""What an explanation method may ask of an agent."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.core.errors import ExplainerError
from explainers.core.provenance import code_digest


class Agent:
    """A policy that always takes the same action on the same observation.

    Every agent has `act`. It has `values` and `probabilities` if its `abilities` name them. With
    the ability "torch module" it is itself a convolutional torch module, for gradients.
    """

    name: str = "agent"
    task: str | None = None
    """The task that it was trained on, if it knows."""
    env_config: Mapping[str, Any] = MappingProxyType({})
    abilities: frozenset[str] = frozenset()

    def act(self, observations: Sequence[Any]) -> Sequence[Any]:
        """The action for each observation, as the environment's `step` takes it."""
        raise NotImplementedError

    def values(self, observations: Sequence[Any]) -> NDArray[np.floating[Any]]:
        """(observations, actions): the return that it expects of each action."""
        raise ExplainerError(f"The agent {self.name} has no values.")

    def probabilities(self, observations: Sequence[Any]) -> NDArray[np.floating[Any]]:
        """(observations, actions): how likely its policy makes each action."""
        raise ExplainerError(f"The agent {self.name} has no probabilities.")

    def digest(self) -> str:
        """A hash of whatever decides its actions."""
        return code_digest(self)


class FunctionAgent(Agent):
    """A function from one observation to an action. Its attribute `q_values` may give values."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function: Any = function
        self.name = getattr(function, "__name__", type(function).__name__)
        self.abilities = frozenset(["values"] if getattr(function, "q_values", None) else [])

    def act(self, observations: Sequence[Any]) -> Sequence[Any]:
        return [self._function(one) for one in observations]

    def values(self, observations: Sequence[Any]) -> NDArray[np.floating[Any]]:
        return np.array([self._function.q_values(one) for one in observations])

    def digest(self) -> str:
        return code_digest(self._function)


def as_agent(given: Any) -> Agent:
    return given if isinstance(given, Agent) else FunctionAgent(given)
