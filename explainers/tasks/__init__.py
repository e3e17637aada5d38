"""The tasks that can be explained: those installed as plug-ins, and any Gymnasium environment."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from explainers.core.errors import ExplainerError
from explainers.core.files import as_json
from explainers.core.plugins import TASK_GROUP, broken_plugin, load_plugin, plugins
from explainers.tasks.failure_rules import FailureSpec

if TYPE_CHECKING:
    from explainers.tasks.protocol import Task

TASKS = {name: entry.value for name, entry in plugins(TASK_GROUP).items()}
"""By name, the `module:function` that makes each. Listing them loads no simulator."""
GYMNASIUM_IDS = {"highway": "highway-fast-v0"}
"""Of the environments that a task above stands in for, with the same `config`."""


def environment_of(source: Any) -> Any:
    """Equal for two names of one environment."""
    return GYMNASIUM_IDS.get(source, source) if isinstance(source, str) else source


def make_task(
    source: Any, env_config: Mapping[str, Any] | None = None, failure: FailureSpec | None = None
) -> "Task":
    """Make a task of a name, a Gymnasium id, an environment, or a function that makes one.

    `env_config` is the environment's own `config` if it has one, and otherwise its arguments.
    """
    from explainers.tasks.general.task import GeneralTask

    config = as_json(dict(env_config or {}))
    if not (isinstance(source, str) and source in TASKS):
        return GeneralTask(source, config, failure)
    make = load_plugin(TASK_GROUP, source, TASKS[source])
    try:
        task = make(config, failure)
    except ExplainerError:
        raise
    except Exception as error:  # This ran the plug-in's own code.
        raise broken_plugin(TASK_GROUP, source, f"{type(error).__name__}: {error}") from error
    if not hasattr(task, "after"):
        raise broken_plugin(TASK_GROUP, source, f"It gave a {type(task).__name__}, not a task.")
    if isinstance(task, GeneralTask):
        task.name = source  # A stored agent finds its task again by this name.
    return task
