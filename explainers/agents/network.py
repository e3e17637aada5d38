"""A trained network, run with numpy so that explaining needs no torch."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explainers.agents.abilities import abilities_of_head
from explainers.agents.interface import Agent, Scores, softmax
from explainers.agents.spaces import AS_CODE, Space, check_same, is_channels_last, space_of
from explainers.core.errors import ExplainerError

Layer = tuple[NDArray[np.floating[Any]], NDArray[np.floating[Any]]]
Head = Literal["values", "policy", "squashed"]
"""Q-values; logits, or a mean to be clipped; bare scores, or a mean to be squashed into bounds."""

ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "ReLU": lambda x: np.maximum(x, 0.0),
    "Tanh": np.tanh,
    "LeakyReLU": lambda x: np.maximum(x, 0.01 * x),
    "ELU": lambda x: np.maximum(x, 0.0) + np.expm1(np.minimum(x, 0.0)),
    "Sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "SiLU": lambda x: x * (1 + np.tanh(x / 2)) / 2,
}


@dataclass(eq=False)
class NetworkAgent(Agent):
    """A multi-layer perceptron that always takes its best action."""

    name: str = field()
    observations: Space
    actions: Space
    layers: list[Layer]
    """Weight (outputs, inputs) and bias (outputs,) of each layer."""
    activation: str
    head: Head
    output_limit: float | None = None
    """SAC with state-dependent exploration clips its mean before squashing it."""
    task: str | None = None
    env_config: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.activation not in ACTIVATIONS:
            raise ExplainerError(
                f"The agent {self.name} uses the activation {self.activation}, and only "
                f"{', '.join(ACTIVATIONS)} can be read. {AS_CODE}"
            )
        widths = [self.observations.width, *(bias.size for _, bias in self.layers)]
        shapes = [weight.shape for weight, _ in self.layers]
        if shapes != [*zip(widths[1:], widths, strict=False)] or widths[-1] != self.actions.width:
            raise ExplainerError(f"The layers of the agent {self.name} do not fit its spaces.")
        if not all(np.isfinite(part).all() for layer in self.layers for part in layer):
            raise ExplainerError(f"The agent {self.name} has weights that are not numbers.")
        # In double precision a near tie falls the same way on every processor, so that a seed
        # names the same episode everywhere.
        self.layers = [(w.astype(np.float64), b.astype(np.float64)) for w, b in self.layers]
        self.abilities = abilities_of_head(self.head if self.actions.kind == "discrete" else None)

    def act(self, observations: Any) -> Any:
        return [self(one) for one in observations]

    def values(self, observations: Any) -> Scores:
        if "values" not in self.abilities:
            return super().values(observations)
        return np.array([self.outputs(one) for one in observations])

    def probabilities(self, observations: Any) -> Scores:
        if "probabilities" not in self.abilities:
            return super().probabilities(observations)
        return softmax(np.array([self.outputs(one) for one in observations]))

    def for_spaces(self, observations: Any, actions: Any, task_name: str) -> "NetworkAgent":
        agent, seen, shape = self, space_of(observations), self.observations.shape
        if is_channels_last(shape, observations):
            (weight, bias), *rest = self.layers
            turned = np.moveaxis(weight.reshape(-1, *shape), 1, -1).reshape(weight.shape)
            agent = replace(self, observations=seen, layers=[(turned, bias), *rest])
        check_same("observations", agent.observations, seen, self.name, task_name)
        given = space_of(actions, with_bounds=True)
        check_same("actions", self.actions, given, self.name, task_name)
        return agent

    def __call__(self, observation: Any) -> Any:
        outputs, space = self.outputs(observation), self.actions
        if space.kind == "discrete":
            return int(outputs.argmax())
        if space.kind == "multi_discrete":
            return np.array([p.argmax() for p in np.split(outputs, np.cumsum(space.counts)[:-1])])
        if space.kind == "multi_binary":
            return (outputs > 0).astype(int).reshape(space.shape)
        low, high = np.array(space.low), np.array(space.high)
        if self.output_limit:
            outputs = np.clip(outputs, -self.output_limit, self.output_limit)
        if self.head == "squashed":
            outputs = low + (np.tanh(outputs) + 1) / 2 * (high - low)
        return np.clip(outputs, low, high).reshape(space.shape)

    @property
    def q_values(self) -> Callable[[Any], NDArray[np.float64]] | None:
        """The value of each action for an observation; None if the agent has learnt no values."""
        return self.outputs if self.head == "values" else None

    def outputs(self, observation: Any) -> NDArray[np.float64]:
        values = np.asarray(observation, dtype=np.float64).ravel()
        if counts := self.observations.counts:
            hot, values = values.astype(int), np.zeros(sum(counts))
            values[np.cumsum(counts) - counts + hot] = 1.0
        activate = ACTIVATIONS[self.activation]
        for weight, bias in self.layers[:-1]:
            values = activate(weight @ values + bias)
        weight, bias = self.layers[-1]
        return weight @ values + bias

    def digest(self) -> str:
        parts = (part.astype("<f4").tobytes() for layer in self.layers for part in layer)
        return hashlib.sha256(b"".join(parts)).hexdigest()
