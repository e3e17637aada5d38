"""VecNormalize's statistics: read them, apply them, and tell whether an agent needs them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.agents.evaluation import play
from explainers.agents.interface import Agent, as_agent
from explainers.agents.pickled_data import as_array, read_pickle
from explainers.core.errors import ExplainerError
from explainers.core.files import read_small_file
from explainers.tasks.protocol import Task

NO_NORMALIZER = "none"
"""Given in place of a file, says that the observations were not normalised."""
MAX_NORMALIZER_BYTES = 50_000_000
OWN_STEPS, RANDOM_STEPS, TRIAL_STARTS = 300, 100, 30


@dataclass(frozen=True, eq=False)
class Normalizer:
    mean: NDArray[Any]
    deviation: NDArray[Any]
    clip: NDArray[Any]

    def __post_init__(self) -> None:
        is_sound = np.isfinite(self.mean).all() and (self.deviation > 0).all() and self.clip > 0
        if not (is_sound and self.mean.ndim and self.mean.shape == self.deviation.shape):
            raise ValueError("its means and variances are not sound numbers")

    def __call__(self, observation: Any) -> NDArray[np.float32]:
        scaled = (observation - self.mean) / self.deviation
        return np.clip(scaled, -self.clip, self.clip).astype(np.float32)

    def repeated(self, frames: int, is_first_axis: bool) -> "Normalizer":
        """For a stack of the observations that this one is for."""
        axis = 0 if is_first_axis else -1
        mean, deviation = (np.concatenate([x] * frames, axis) for x in (self.mean, self.deviation))
        return Normalizer(mean, deviation, self.clip)


def read_normalizer(given: str | Path) -> Normalizer | None:
    """From the file that `VecNormalize.save` wrote. None if it left observations as they were."""
    if str(given) == NO_NORMALIZER:
        return None
    content = read_small_file(Path(given).expanduser(), MAX_NORMALIZER_BYTES)
    try:
        fields = read_pickle(content).state
        if not fields["norm_obs"]:
            return None
        if type(fields["obs_rms"]) is dict:
            raise ValueError("it is for Dict observations, which need a live model")
        mean, variance = (as_array(fields["obs_rms"].state[name]) for name in ("mean", "var"))
        deviation = np.sqrt(variance + as_array(fields["epsilon"]))
        return Normalizer(mean, deviation, as_array(fields["clip_obs"]))
    except Exception as error:  # A pickle can hold anything in any place.
        raise ExplainerError(
            f"{given} cannot be read as the statistics that VecNormalize.save writes "
            f"({type(error).__name__}: {str(error)[:200]})."
        ) from error


def refuse_if_normalized(
    agent: Agent, is_off_policy: bool, seen: Any, original: Any, bounds: tuple[Any, Any]
) -> None:
    """`seen` and `original` are a model's `_last_obs` and `_last_original_obs`, or None.

    An on-policy model has an `original` only under VecNormalize. An off-policy one always has:
    under VecNormalize it is `seen` before normalising, and otherwise the observation a step
    earlier. So there it takes an impossible step to tell.
    """
    if original is None or (seen is None and is_off_policy):
        return
    if seen is not None and (seen.dtype.kind != "f" or np.array_equal(seen, original)):
        return  # VecNormalize(norm_obs=False), or none at all.
    if not is_off_policy or (seen.shape, seen.dtype) != (original.shape, original.dtype):
        raise _needs_statistics(agent.name, "was")
    if _outside(seen, *bounds, margin=0.05).any() and not _outside(original, *bounds).any():
        raise _needs_statistics(agent.name, "was")
    agent.task_checks += (partial(_check_last_step, agent, original, seen),)


def _check_last_step(agent: Agent, before: NDArray[Any], after: NDArray[Any], task: Task) -> None:
    """Compare it with trial play. Refuse one that ends far outside that, and warn of a long one."""
    env = task.make_env()
    if before.shape[1:] != env.observation_space.shape:
        return
    own = agent.for_spaces(env.observation_space, env.action_space, task.name)
    env.action_space.seed(0)
    at_random = as_agent(lambda _: env.action_space.sample())
    steps = np.array(
        [*islice(_steps(task, own), OWN_STEPS), *islice(_steps(task, at_random), RANDOM_STEPS)]
    )
    known = np.concatenate([before, *steps])
    low, high = known.min(axis=0), known.max(axis=0)
    is_far = _outside(after, low, high, margin=1)[:, high > low]
    if is_far.size and is_far.mean() >= 0.2:
        raise _needs_statistics(agent.name, "seems to have been")
    longest = np.abs(steps[:, 1] - steps[:, 0]).max(axis=0)
    starts = np.array([task.start(seed).observation for seed in range(TRIAL_STARTS)])
    is_no_start = _outside(after, starts.min(axis=0), starts.max(axis=0), margin=0.25)
    goes_on = is_no_start.reshape(len(after), -1).any(
        axis=1
    )  # The others may just have been reset.
    if (np.abs(after - before) > 1.5 * longest)[goes_on][:, longest > 0].any():
        task.notice = f"{task.notice} {_needs_statistics(agent.name, 'may have been')}".strip()


def _steps(task: Task, agent: Agent) -> Iterator[tuple[Any, Any]]:
    """The observations before and after each step, episode after episode."""
    for start in map(task.start, count()):
        later = (moment.observation for _, moment in play(task, agent, start))
        yield from pairwise(chain([start.observation], later))


def _outside(values: NDArray[Any], low: Any, high: Any, margin: float = 0.0) -> NDArray[np.bool_]:
    with np.errstate(over="ignore", invalid="ignore"):
        slack = 1e-6 + margin * (high - low)
        return (values < low - slack) | (values > high + slack)


def _needs_statistics(name: str, was: str) -> ExplainerError:
    return ExplainerError(
        f"The agent {name} {was} trained under VecNormalize. Without its statistics it would act "
        "wrongly. Give the file that VecNormalize.save wrote with --normalizer, or the whole "
        f"RL Zoo run folder. If its observations were not normalised: --normalizer {NO_NORMALIZER}"
    )
