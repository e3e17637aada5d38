"""Replay actions with Gymnasium alone, as a reader of `scenarios.jsonl` would."""

from itertools import accumulate

import gymnasium
import highway_env  # noqa: F401  Importing it registers its roads.
import numpy as np

from explainers.core.errors import ExplainerError, require
from explainers.core.files import as_json
from explainers.tasks.actions import Actions
from explainers.tasks.protocol import Task


def check_replays(task: Task, seed: int, actions: Actions) -> None:
    """Refuse unless the environment that the task names gives the task's rewards and ending."""
    try:
        env = gymnasium.make(task.env_id, disable_env_checker=True, **as_json(task.env_kwargs))
    except Exception as error:  # Environments seldom check their settings, so anything goes.
        raise ExplainerError(
            f"Others could not replay it: gymnasium.make({task.env_id!r}, **env_kwargs) raises "
            f"{error!r}. Register the environment, and give its id."
        ) from error
    env.reset(seed=seed)
    _, *moments = accumulate(actions, task.after, initial=task.start(seed))
    for action, moment in zip(actions, moments, strict=True):
        _, reward, terminated, truncated, _ = env.step(task.actions.to_env(action))
        require(
            np.isclose(float(reward), moment.reward, atol=1e-6)
            and (terminated or truncated) == moment.ended,
            f"Episode {seed} goes otherwise in {task.env_id}, from step {moment.number} on.",
        )
