"""Tasks seen as four gray frames. A new one is a function and a line in `PIXEL_TASKS`."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from explainers.core.errors import ExplainerError
from explainers.core.files import as_json

if TYPE_CHECKING:
    from explainers.tasks.pixels.task import PixelTask

# By name, so that listing the tasks loads no simulator.
PIXEL_TASKS = {
    "highway": "explainers.tasks.pixels.highway:make_highway",
    "roundabout": "explainers.tasks.pixels.roundabout:make_roundabout",
    "pong": "explainers.tasks.pixels.atari:make_pong",
    "space-invaders": "explainers.tasks.pixels.atari:make_space_invaders",
    "ms-pacman": "explainers.tasks.pixels.atari:make_ms_pacman",
}


def make_pixel_task(name: str, env_config: Mapping[str, Any] | None = None) -> "PixelTask":
    """`env_config` is highway-env's `config`, or for a game the arguments of its environment."""
    if name not in PIXEL_TASKS:
        raise ExplainerError(f"The pixel tasks are {', '.join(PIXEL_TASKS)}, not {name!r}.")
    return resolve_name(PIXEL_TASKS[name])(as_json(dict(env_config or {})))
