"""What a researcher gives in admin must not make the server import a module or open a file.

The command line has no such rule, since whoever uses it can do both anyway.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

from explainers.core.errors import SettingError
from explainers.tasks import TASKS
from explainers.tasks.description import TaskDescription

TASK_NAME = re.compile(r"([A-Za-z][\w-]{0,40}/)?[A-Za-z][\w-]{0,80}", re.ASCII)
PLAIN_WORDS = re.compile(r"[\w +-]*")
NAMES_A_PLACE = re.compile(
    r"(?<![a-z])(file(name)?|path|dir(ectory)?|folder|url|module)s?(?![a-z])"
)
VEHICLE_TYPE = re.compile(
    r"highway_env\.vehicle\.behavior\.(IDM|Linear|Aggressive|Defensive)Vehicle"
)


def check_task_name(name: Any) -> None:
    """Gymnasium imports whatever stands before a colon."""
    if not (isinstance(name, str) and TASK_NAME.fullmatch(name)):
        raise SettingError(
            "task",
            f"A task is {', '.join(TASKS)} or an installed Gymnasium id such as CartPole-v1, "
            "with no module or path.",
        )


def check_description(description: TaskDescription) -> None:
    if description.code:
        raise SettingError(
            description.code[0],
            f"The description's `{description.code[0]}` names code, which can be given only on "
            "the command line.",
        )
    if description.env_id:
        check_task_name(description.env_id)


def check_env_config(config: Any) -> None:
    if not isinstance(config, dict):
        raise SettingError("env_config", "Give settings by name, such as `lanes_count: 4`.")
    for name, value in _entries("", config):
        is_text = isinstance(value, str) and not VEHICLE_TYPE.fullmatch(value)
        is_plain = PLAIN_WORDS.fullmatch(name) and not NAMES_A_PLACE.search(name.lower())
        if isinstance(value, float) and not math.isfinite(value):
            raise SettingError("env_config", f"The setting {name[:80]!r} must be a finite number.")
        if not is_plain or (is_text and not PLAIN_WORDS.fullmatch(value)):
            raise SettingError(
                "env_config",
                f"The setting {name[:80]!r} could name a file or a module on the server. "
                "Only numbers, true, false and plain words can be given here.",
            )


def _entries(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    yield name, value
    if isinstance(value, dict):
        for key, own in value.items():
            yield from _entries(key, own)
    elif isinstance(value, list):
        for own in value:
            yield from _entries(name, own)
