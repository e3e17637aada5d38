"""What counts as a failure: a named rule with parameters, or any function of a `Step`."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from explainers.core.errors import ExplainerError
from explainers.core.imports import OwnFunction, is_import_name


@dataclass(slots=True)
class Step:
    """One step of an episode, as Gymnasium reports it."""

    number: int
    """1 for the episode's first."""
    action: Any
    observation: Any
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]
    previous_info: dict[str, Any]
    env: Any = None
    """The unwrapped environment, to read from. None for the compiled highway and the farm."""


def collision(step: Step) -> bool:
    return step.info["crashed"]


def speeding(step: Step, limit: float = 28.0) -> bool:
    """`limit` is in m/s."""
    return step.info["speed"] > limit


def tailgating(step: Step, seconds: float = 0.3) -> bool:
    return step.info["time_gap_s"] < seconds


def leaving_right_lane(step: Step) -> bool:
    return step.previous_info["lanes_to_the_right"] == 0 and step.info["lanes_to_the_right"] > 0


def plant_death(step: Step) -> bool:
    return step.info["died"]


def termination(step: Step, reward_below: float = math.inf) -> bool:
    """`reward_below` tells a bad end from reaching the goal."""
    return step.terminated and step.reward < reward_below


def timeout(step: Step) -> bool:
    """The episode is cut off before it has come to any end."""
    return step.truncated and not step.terminated


def goal(step: Step, reward_above: float = -math.inf) -> bool:
    """A good end, for a description's `success`. `reward_above` tells it from a bad one."""
    return step.terminated and step.reward > reward_above


def life_lost(step: Step) -> bool:
    return step.info["lives"] < step.previous_info.get("lives", 0)


def low_reward(step: Step, below: float = 0.0, after: float = 0) -> bool:
    """The first `after` steps are not judged."""
    return step.number > after and step.reward < below


# The test, the failure's name for a lay reader, and what it needs in `info`.
NAMED: dict[str, tuple[Callable[..., bool], str, str | None]] = {
    "collision": (collision, "crash", "crashed"),
    "speeding": (speeding, "speeding offence", "speed"),
    "tailgating": (tailgating, "near miss", "time_gap_s"),
    "leaving_right_lane": (leaving_right_lane, "lane departure", "lanes_to_the_right"),
    "plant_death": (plant_death, "crop loss", "died"),
    "termination": (termination, "failure", None),
    "timeout": (timeout, "timeout", None),
    "goal": (goal, "finish", None),
    "life_lost": (life_lost, "lost life", "lives"),
    "low_reward": (low_reward, "failure", None),
}


def is_wrecked(step: Step) -> bool:
    return bool(step.info.get("crashed") or step.info.get("died"))


@dataclass(frozen=True)
class FailureRule:
    name: str
    test: Callable[[Step], bool]
    noun: str = "failure"
    needs: str | None = None
    ruin: Callable[[Step], bool] = is_wrecked
    """A bad end, which is no way of avoiding the failure, whatever that is."""
    success: Callable[[Step], bool] | None = None
    """A good end, where the task's description names one."""
    is_guess: bool = False
    """Whether nobody has said what a failure is, so that any termination is taken for one."""

    @property
    def is_imported(self) -> bool:
        return isinstance(self.test, OwnFunction)

    def check_applies(self, info: dict[str, Any], task_name: str) -> None:
        if self.needs and self.needs not in info:
            fitting = ", ".join(name for name, (*_, key) in NAMED.items() if not key or key in info)
            raise ExplainerError(
                f"The failure {self.name!r} means nothing in {task_name}. These do: {fitting}."
            )


def never(step: Step) -> bool:
    return False


NO_FAILURE = FailureRule("none", never)
"""For a method that explains no failure, so that none is guessed and none stops an episode."""

FailureSpec = str | Callable[[Step], bool] | FailureRule


def read_rule(spec: FailureSpec) -> FailureRule:
    """From a function, its `module:name`, or a named rule, as in `low_reward:below=-2,after=50`.

    Nothing is imported until the rule is first used.
    """
    if isinstance(spec, FailureRule):
        return spec
    if callable(spec):
        return FailureRule(f"function {getattr(spec, '__name__', type(spec).__name__)}", spec)
    name, _, given = spec.partition(":")
    name = name.strip().lower().replace("-", "_").replace(" ", "_")
    if name not in NAMED and is_import_name(spec.strip()):
        return FailureRule(spec.strip(), OwnFunction(spec.strip()))
    if name not in NAMED:
        raise ExplainerError(
            f"There is no failure {name!r}. Give your own as module:function, or one of these: "
            f"{', '.join(NAMED)}."
        )
    test, noun, needs = NAMED[name]
    known = list(inspect.signature(test).parameters)[1:]
    parameters = dict(_parameter(pair, name, known) for pair in given.split(",") if pair.strip())
    written = ",".join(f"{key}={value:g}" for key, value in sorted(parameters.items()))
    return FailureRule(f"{name}:{written}".rstrip(":"), partial(test, **parameters), noun, needs)


def _parameter(pair: str, rule: str, known: list[str]) -> tuple[str, float]:
    key, _, value = (part.strip() for part in pair.partition("="))
    try:
        if key in known and not math.isnan(float(value)):
            return key, float(value)
    except ValueError:
        pass
    takes = ", ".join(f"{name}=NUMBER" for name in known) or "no parameters"
    raise ExplainerError(f"The failure {rule} takes {takes}, not {pair.strip()!r}.")
