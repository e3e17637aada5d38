"""A trained Q-network, run with numpy so that explaining needs no torch."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Layer = tuple[NDArray[np.floating[Any]], NDArray[np.floating[Any]]]


@dataclass(eq=False)
class QAgent:
    """A ReLU network that takes the action of highest value."""

    name: str
    task: str
    env_config: dict[str, Any]
    observation_shape: tuple[int, ...]
    layers: list[Layer]
    """Weight (outputs, inputs) and bias (outputs,) of each layer."""

    def __post_init__(self) -> None:
        # In double precision a near tie falls the same way on every processor, so that a seed
        # names the same episode everywhere.
        self.layers = [(w.astype(np.float64), b.astype(np.float64)) for w, b in self.layers]

    def __call__(self, observation: Any) -> int:
        return int(self.q_values(observation).argmax())

    @property
    def action_count(self) -> int:
        return len(self.layers[-1][1])

    def q_values(self, observation: Any) -> NDArray[np.float64]:
        values = np.asarray(observation, dtype=np.float64).ravel()
        for weight, bias in self.layers[:-1]:
            values = np.maximum(weight @ values + bias, 0.0)
        weight, bias = self.layers[-1]
        return weight @ values + bias

    def digest(self) -> str:
        parts = (part.astype("<f4").tobytes() for layer in self.layers for part in layer)
        return hashlib.sha256(b"".join(parts)).hexdigest()
