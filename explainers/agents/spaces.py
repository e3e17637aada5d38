"""What a network takes in and gives out, as plain data that can be stored and compared."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveInt

from explainers.core.errors import ExplainerError

AS_CODE = "Load it in a Python module of yours, and give it as package.module:name."


class Space(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Literal["discrete", "multi_discrete", "multi_binary", "box"]
    shape: tuple[PositiveInt, ...] = ()
    counts: tuple[PositiveInt, ...] = ()
    """Of a discrete space, or of each part of a multi-discrete one."""
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    """Bounds are kept for actions only."""

    def __str__(self) -> str:
        if self.counts:
            return f"{self.kind.replace('_', '-')} ({' x '.join(map(str, self.counts))} options)"
        bounds = f" from {list(self.low)} to {list(self.high)}" if self.low else ""
        return f"an array of shape {self.shape}{bounds}"

    @property
    def width(self) -> int:
        """The number of a network's inputs or outputs. Discrete values are one-hot."""
        return sum(self.counts) or math.prod(self.shape)

    def matches(self, other: "Space") -> bool:
        if (self.kind, self.shape, self.counts) != (other.kind, other.shape, other.counts):
            return False
        return bool(np.allclose([*self.low, *self.high], [*other.low, *other.high], rtol=1e-5))


def space_of(space: Any, *, with_bounds: bool = False) -> Space:
    from gymnasium import spaces

    match space:
        case spaces.Discrete(start=0):
            return Space(kind="discrete", counts=(int(space.n),))
        case spaces.MultiDiscrete() if not space.start.any():
            return Space(kind="multi_discrete", counts=space.nvec.ravel().tolist())
        case spaces.MultiBinary():
            return Space(kind="multi_binary", shape=space.shape)
        case spaces.Box() if with_bounds:
            low, high = space.low.ravel().tolist(), space.high.ravel().tolist()
            return Space(kind="box", shape=space.shape, low=low, high=high)
        case spaces.Box():
            return Space(kind="box", shape=space.shape)
    raise ExplainerError(f"A stored network cannot work with the space {space}. {AS_CODE}")


def is_image(space: Any) -> bool:
    """Whether Stable-Baselines3 takes a Gymnasium space for one, and so scales and turns it."""
    is_bytes = len(space.shape or ()) == 3 and space.dtype == np.uint8
    return is_bytes and bool((space.low == 0).all() and (space.high == 255).all())


def is_channels_last(own: tuple[int, ...], space: Any) -> bool:
    """Whether the space has images of the shape `own`, once their channels are put first."""
    return is_image(space) and space.shape != own == (space.shape[2], *space.shape[:2])


def check_same(what: str, own: Space, given: Space, agent_name: str, task_name: str) -> None:
    if not own.matches(given):
        raise ExplainerError(
            f"The {what} of the agent {agent_name} are {own}, but those of {task_name} are "
            f"{given}. Give the task and the --env-config that the agent was trained with. If it "
            "was trained on a frame stack, give its RL Zoo run folder or its live model."
        )
