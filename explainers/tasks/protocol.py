"""What an explanation method may ask of a task."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

if TYPE_CHECKING:
    import gymnasium


@dataclass(frozen=True)
class ActionName:
    key: str
    label: str


class Moment(Protocol):
    """An episode, stopped between two decisions. It never changes, so it can be branched freely."""

    failed: bool
    ended: bool
    reward: float

    def observation(self) -> Any: ...

    def after(self, action: int) -> Self:
        """The next moment, under the same randomness whichever action is taken."""

    def resampled(self, rng: np.random.Generator) -> Self:
        """The same observation, with what the agent cannot see drawn afresh."""

    def fingerprint(self) -> Hashable:
        """Equal for two moments of one episode and step only if their futures are the same."""


class Task(Protocol):
    """An environment with a definition of failure. It can be pickled, to reach a worker."""

    name: str
    env_id: str
    env_config: dict[str, Any]
    engine: str
    """What really simulates it."""
    notice: str
    """Why a slower engine is used, for the user to read; empty if none is."""
    actions: tuple[ActionName, ...]
    idle_action: int | None
    """The action that changes nothing. It stands for every other action that has no effect."""

    def make_env(self) -> "gymnasium.Env[Any, Any]": ...

    def start(self, seed: int) -> Moment: ...
