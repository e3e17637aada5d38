"""The tasks that can be explained: those installed as plug-ins, and any Gymnasium environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explainers.core.errors import ExplainerError
from explainers.core.files import as_json
from explainers.core.imports import import_own
from explainers.core.plugins import TASK_GROUP, broken_plugin, load_plugin, plugins
from explainers.tasks.description import (
    DescriptionSpec,
    TaskDescription,
    is_description,
    read_description,
)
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
    source: Any,
    env_config: Mapping[str, Any] | None = None,
    failure: FailureSpec | None = None,
    description: DescriptionSpec | None = None,
) -> "Task":
    """Make a task of a name, a Gymnasium id, an environment, a function that makes one, or a
    description that has an `env_id`.

    `env_config` is the environment's own `config` if it has one, and otherwise its arguments.
    `description` amends the task's own.
    """
    from explainers.tasks.describing import describe
    from explainers.tasks.general.task import GeneralTask

    source, given = split_description(source, description)
    config, failure = as_json(dict(env_config or {})), failure or (given and given.failure) or None
    if not (isinstance(source, str) and source in TASKS):
        return describe(GeneralTask(source, config, failure), given)
    make = load_plugin(TASK_GROUP, source, TASKS[source])
    try:
        if isinstance(make, TaskDescription):
            task = make_task(make.env_id, config, failure, make)
        else:
            task = make(config, failure)
    except ExplainerError:
        raise
    except Exception as error:  # This ran the plug-in's own code.
        raise broken_plugin(TASK_GROUP, source, f"{type(error).__name__}: {error}") from error
    if not hasattr(task, "after"):
        raise broken_plugin(TASK_GROUP, source, f"It gave a {type(task).__name__}, not a task.")
    if isinstance(task, GeneralTask):
        task.name = source  # A stored agent finds its task again by this name.
    return describe(task, given) if given or hasattr(task, "description") else task


def split_description(
    source: Any, description: DescriptionSpec | None
) -> tuple[Any, TaskDescription | None]:
    """The environment, or None, and all that the user says of it. `source` may be a description."""
    given = None if description is None else read_description(description)
    if is_description(source):
        source, given = None, read_description(source).amended(given)
    if source is None and given and given.env_id:
        if ":" in given.env_id:
            import_own(given.env_id.partition(":")[0], str(Path.cwd()), "environment")
        return given.env_id, given
    return source, given
