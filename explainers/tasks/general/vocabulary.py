"""Read an environment's actions, with names and defaults for the environments that we know."""

from dataclasses import dataclass
from typing import Any

from gymnasium import spaces

from explainers.core.errors import ExplainerError
from explainers.tasks.actions import ActionName, ActionSpace, Amounts, Choices, Switches
from explainers.tasks.general.road_actions import ACTION_NAMES, highway_actions
from explainers.tasks.general.roads import is_road


@dataclass(frozen=True)
class Known:
    failure: str = "termination"
    horizon: int = 5
    labels: tuple[str, ...] = ()


# By the name of the environment's class. These are conveniences: any other works too.
KNOWN = {
    "CartPoleEnv": Known("termination", 10, ("Push left", "Push right")),
    "FrozenLakeEnv": Known("termination:reward_below=1", 5, ("Left", "Down", "Right", "Up")),
    "PendulumEnv": Known("low_reward:below=-1,after=100", 10),
}


def known_about(env: Any) -> Known | None:
    return Known("collision") if is_road(env) else KNOWN.get(type(env.unwrapped).__name__)


def actions_of(env: Any) -> ActionSpace:
    match space := env.action_space:
        case spaces.Discrete():
            return _choices(env, int(space.n), int(space.start))
        case spaces.MultiDiscrete():
            parts = zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True)
            return Switches([range(start, start + n) for start, n in parts], space.shape)
        case spaces.MultiBinary():
            return Switches([range(2)] * spaces.flatdim(space), space.shape)
        case spaces.Box() if space.low.dtype.kind == "f":
            return Amounts(space.low, space.high)
    raise ExplainerError(f"Actions must be discrete, multi-discrete or continuous, not {space}.")


def _choices(env: Any, count: int, start: int) -> Choices:
    meta = getattr(getattr(env.unwrapped, "action_type", None), "actions", {})
    if isinstance(meta, dict) and len(meta) == count and set(meta.values()) <= set(ACTION_NAMES):
        return highway_actions(list(meta.values()))
    labels = (known_about(env) or Known()).labels
    if len(labels) != count:
        labels = tuple(f"Action {number}" for number in range(start, start + count))
    return Choices(
        [ActionName(text.lower().replace(" ", "_"), text) for text in labels], None, start
    )
