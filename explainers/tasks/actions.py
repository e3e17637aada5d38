"""Kinds of action: how they are named, how far apart two are, and how a search may vary them."""

import copy
import itertools
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from explainers.core.errors import ExplainerError

Action = int | tuple[int, ...] | tuple[float, ...]
Actions = tuple[Action, ...]

MAX_LISTED = 256
GRID_POINTS = 5
NUDGE_SHARE = 0.2  # The standard deviation of a continuous mutation, as a share of the range.


class ActionSpace(Protocol):
    all: Actions | None
    """Every action; None if there are too many to list."""
    idle: Action | None
    """The action that changes nothing. It stands for every other action that has no effect."""

    def coerce(self, value: Any) -> Action:
        """From what an agent or a file gives. A value outside the space is refused."""

    def to_env(self, action: Action) -> Any: ...

    def key(self, action: Action) -> str: ...

    def label(self, action: Action) -> str: ...

    def distance(self, first: Action, second: Action) -> float:
        """From 0 to 1."""

    def around(self, action: Action) -> Actions:
        """Replacements worth trying: all of them, where they can be listed."""

    def mutate(self, action: Action, rng: np.random.Generator) -> Action: ...

    def cross(self, first: Action, second: Action, rng: np.random.Generator) -> Action: ...


@dataclass(frozen=True)
class ActionName:
    key: str
    label: str


class Choices:
    """Discrete actions. They are names, not amounts: any two are equally far apart."""

    def __init__(self, names: Sequence[ActionName], idle: int | None = None, start: int = 0):
        self._names: dict[Action, ActionName] = dict(enumerate(names, start))
        self.all: Actions | None = tuple(self._names)
        self.idle: Action | None = idle

    def renamed(self, labels: Sequence[str]) -> "Choices":
        """The same actions under other labels. Their keys, which exports hold, stay."""
        copied = copy.copy(self)
        pairs = zip(self._names.items(), labels, strict=True)
        copied._names = {action: ActionName(name.key, label) for (action, name), label in pairs}
        return copied

    def coerce(self, value: Any) -> Action:
        [number] = _numbers(value, 1)
        if number not in self._names:
            raise ExplainerError(f"{value!r} is not one of the actions {list(self._names)}.")
        return int(number)

    def to_env(self, action: Action) -> Any:
        return action

    def key(self, action: Action) -> str:
        return self._names[action].key

    def label(self, action: Action) -> str:
        return self._names[action].label

    def distance(self, first: Action, second: Action) -> float:
        return float(first != second)

    def around(self, action: Action) -> Actions:
        return tuple(self._names)

    def mutate(self, action: Action, rng: np.random.Generator) -> Action:
        others = [other for other in self._names if other != action] or [action]
        return others[rng.integers(len(others))]

    def cross(self, first: Action, second: Action, rng: np.random.Generator) -> Action:
        return first if rng.random() < 0.5 else second


class Switches:
    """Multi-discrete actions: several choices at once, each varied by itself."""

    idle: Action | None = None

    def __init__(self, ranges: Sequence[range], shape: tuple[int, ...]) -> None:
        self._ranges, self._shape = list(ranges), shape
        is_small = math.prod(map(len, ranges)) <= MAX_LISTED
        self.all: Actions | None = tuple(itertools.product(*ranges)) if is_small else None

    def coerce(self, value: Any) -> Action:
        parts = _numbers(value, len(self._ranges))
        if any(part not in allowed for part, allowed in zip(parts, self._ranges, strict=True)):
            raise ExplainerError(f"{value!r} is outside the actions, which are {self._ranges}.")
        return tuple(map(int, parts))

    def to_env(self, action: Action) -> Any:
        return np.reshape(action, self._shape)

    def key(self, action: Any) -> str:
        return _short_key(action)

    def label(self, action: Any) -> str:
        return ", ".join(map(str, action))

    def distance(self, first: Any, second: Any) -> float:
        return sum(a != b for a, b in zip(first, second, strict=True)) / len(first)

    def around(self, action: Any) -> Actions:
        return self.all or _one_part_changed(action, self._ranges)

    def mutate(self, action: Any, rng: np.random.Generator) -> Action:
        others = [a for a in _one_part_changed(action, self._ranges) if a != action] or [action]
        return others[rng.integers(len(others))]

    def cross(self, first: Any, second: Any, rng: np.random.Generator) -> Action:
        return tuple(a if rng.random() < 0.5 else b for a, b in zip(first, second, strict=True))


class Amounts:
    """Continuous actions within bounds. Distance is the mean difference over the range."""

    all: Actions | None = None
    idle: Action | None = None

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        if not (np.isfinite(low).all() and np.isfinite(high).all()):
            raise ExplainerError("Continuous actions need finite bounds, to measure proximity by.")
        self._shape, self._dtype = low.shape, low.dtype
        self._low, self._high = low.astype(float).ravel(), high.astype(float).ravel()
        self._span = np.maximum(self._high - self._low, 1e-12)

    def coerce(self, value: Any) -> Action:
        """Clipped to the bounds, as Stable-Baselines3 does, and to the environment's precision."""
        clipped = np.clip(_numbers(value, len(self._low)), self._low, self._high)
        return tuple(clipped.astype(self._dtype).tolist())

    def to_env(self, action: Action) -> Any:
        return np.array(action, dtype=self._dtype).reshape(self._shape)

    def key(self, action: Any) -> str:
        return _short_key(action)

    def label(self, action: Any) -> str:
        return ", ".join(f"{part:+.2f}" for part in action)

    def distance(self, first: Action, second: Action) -> float:
        return float(np.mean(np.abs(np.subtract(first, second)) / self._span))

    def around(self, action: Any) -> Actions:
        grid = np.linspace(self._low, self._high, GRID_POINTS).T.tolist()
        return tuple(map(self.coerce, _one_part_changed(action, grid)))

    def mutate(self, action: Any, rng: np.random.Generator) -> Action:
        return self.coerce(action + rng.normal(0, NUDGE_SHARE * self._span))

    def cross(self, first: Any, second: Any, rng: np.random.Generator) -> Action:
        """Mostly one parent's, since a blend with the factual action would be one more change."""
        share = rng.choice([0.0, 1.0, rng.random()])
        return self.coerce(share * np.array(first) + (1 - share) * np.array(second))


def find_action(space: ActionSpace, name: str | int) -> Action:
    """By its key, label or number."""
    if space.all is None:
        raise ExplainerError("Actions can be named only where they can be listed.")
    for action in space.all:
        names = (
            space.key(action),
            space.label(action),
            str(action),
            f"action {action}",
            f"action_{action}",
        )
        if str(name).strip().lower() in map(str.lower, names):
            return action
    known = ", ".join(map(space.key, space.all))
    raise ExplainerError(f"There is no action {name!r}. The actions are: {known}.")


def _numbers(value: Any, count: int) -> list[float]:
    try:
        numbers = np.asarray(value, dtype=float).ravel().tolist()
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise ExplainerError(f"An action here is {count} number(s), but {value!r} was given.")
    return numbers


def _one_part_changed(action: Any, values: Sequence[Sequence[Any]]) -> Actions:
    changed = ((*action[:i], v, *action[i + 1 :]) for i, part in enumerate(values) for v in part)
    return tuple(dict.fromkeys(changed))


def _short_key(action: tuple[float, ...]) -> str:
    plain = "a" + "_".join(f"{part:.9g}" for part in action).replace("+", "")
    return plain if len(plain) <= 40 else f"a{zlib.crc32(plain.encode()):08x}"
