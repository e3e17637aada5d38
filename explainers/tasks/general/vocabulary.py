"""Read an environment's actions, and name them."""

import re
from collections.abc import Sequence
from typing import Any

from gymnasium import spaces

from explainers.core.errors import ExplainerError
from explainers.tasks.actions import ActionName, ActionSpace, Amounts, Choices, Switches
from explainers.tasks.general.road_actions import ACTION_NAMES, highway_actions


def actions_of(env: Any, labels: Sequence[str] = ()) -> ActionSpace:
    """`labels` are used if the environment has as many discrete actions."""
    match space := env.action_space:
        case spaces.Discrete():
            return _choices(env, int(space.n), int(space.start), labels)
        case spaces.MultiDiscrete():
            parts = zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True)
            return Switches([range(start, start + n) for start, n in parts], space.shape)
        case spaces.MultiBinary():
            return Switches([range(2)] * spaces.flatdim(space), space.shape)
        case spaces.Box() if space.low.dtype.kind == "f":
            return Amounts(space.low, space.high)
    raise ExplainerError(f"Actions must be discrete, multi-discrete or continuous, not {space}.")


def _choices(env: Any, count: int, start: int, labels: Sequence[str]) -> Choices:
    meta = getattr(getattr(env.unwrapped, "action_type", None), "actions", {})
    if isinstance(meta, dict) and len(meta) == count and set(meta.values()) <= set(ACTION_NAMES):
        return highway_actions(list(meta.values()))
    if len(labels) != count:
        labels = [f"Action {number}" for number in range(start, start + count)]
    names = [ActionName(re.sub(r"\W", "_", text.lower()), text) for text in labels]
    return Choices(names, None, start)
