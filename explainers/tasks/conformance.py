"""Check that a task keeps the promises that explanation methods rely on."""

import copy
from collections.abc import Mapping
from functools import reduce
from typing import Any

import cloudpickle
import numpy as np

from explainers.core.errors import ExplainerError, require
from explainers.tasks import make_task
from explainers.tasks.actions import Action
from explainers.tasks.failure_rules import FailureSpec
from explainers.tasks.general.stepping import are_alike
from explainers.tasks.protocol import Moment, Task, reach
from explainers.tasks.replaying import check_replays

EPISODES, STEPS = 3, 12


def check_task(
    task: Any, *, env_config: Mapping[str, Any] | None = None, failure: FailureSpec | None = None
) -> None:
    """Raise an `ExplainerError` that names the task's first fault, in a few random episodes.

    `task` is a `Task`, or what `make_task` takes.
    """
    ready = task if hasattr(task, "after") else make_task(task, env_config, failure)
    try:
        _check_description(ready)
        for seed in range(EPISODES):
            _check_episode(ready, seed)
    except Exception as error:  # The task may be the user's own code.
        fault = error if isinstance(error, ExplainerError) else f"It raises {error!r}."
        name = getattr(ready, "name", type(ready).__name__)
        raise ExplainerError(f"The task {name} fails its check. {fault}") from error


def _check_description(task: Task) -> None:
    missing = [name for name in Task.__annotations__ if not hasattr(task, name)]
    require(not missing, f"It has no {', '.join(missing)}.")
    listed = task.actions.all or ()
    for what, name_of in (("key", task.actions.key), ("label", task.actions.label)):
        require(len({*map(name_of, listed)}) == len(listed), f"Two actions have the same {what}.")


def _check_episode(task: Task, seed: int) -> None:
    space, actions, moments = task.make_env().action_space, list[Action](), [task.start(seed)]
    space.seed(seed)
    seen = [copy.deepcopy(moments[0].observation)]
    while len(actions) < STEPS and not (moments[-1].ended or moments[-1].failed):
        actions.append(task.actions.coerce(space.sample()))
        moments.append(task.after(moments[-1], actions[-1]))
        seen.append(copy.deepcopy(moments[-1].observation))
    require(all(map(_observes, moments, seen)), "A later step changes an earlier moment.")
    end, middle = moments[-1], len(actions) // 2
    require(are_alike(end, reach(task, seed, (*actions,))), "One seed gives different episodes.")
    other = task.resampled(moments[middle], np.random.default_rng(seed))
    require(_observes(other, seen[middle]), "`resampled` changes what the agent sees.")
    task.after(other, actions[middle])
    task.after(moments[middle], task.actions.coerce(space.sample()))
    again = reduce(task.after, actions[middle:], moments[middle])
    require(are_alike(end, again), "A moment goes on differently once it has been branched.")
    task.confirm(seed, (*actions,), end)
    sent = cloudpickle.loads(cloudpickle.dumps(task))
    require(are_alike(end, reach(sent, seed, (*actions,))), "It goes differently in a worker.")
    check_replays(task, seed, (*actions,))


def _observes(moment: Moment, observation: Any) -> bool:
    from gymnasium.utils.env_checker import data_equivalence

    return data_equivalence(moment.observation, observation, exact=True)
