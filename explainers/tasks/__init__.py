"""The tasks that can be explained. A new one is a module and a line in `TASKS`."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from explainers.errors import ExplainerError
from explainers.tasks.protocol import Task

# By name, so that listing the tasks loads no simulator.
TASKS = {
    "highway": "explainers.tasks.highway.task:make_highway",
}


def make_task(name: str, env_config: Mapping[str, Any] | None = None) -> Task:
    """`env_config` is the environment's own `config`."""
    if name not in TASKS:
        raise ExplainerError(f"There is no task {name!r}. The tasks are: {', '.join(TASKS)}.")
    return resolve_name(TASKS[name])(dict(env_config or {}))
