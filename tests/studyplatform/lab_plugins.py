"""A lab's own package: a method with every kind of setting, and a task."""

import json
from datetime import date
from enum import Enum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, DirectoryPath, Field, ImportString

import explainers


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Window(BaseModel):
    start: int
    stop: int = 9


class EverySetting(explainers.Settings):
    caption: str = Field("", max_length=50)
    share: float = Field(0.5, le=1)
    careful: bool = True
    colour: Colour = Colour.RED
    depths: list[Literal[1, 2, 3]] = [1]
    tags: list[str] = []
    span: tuple[int, int] = (0, 1)
    weights: dict[str, float] = {}
    window: Window | None = None
    day: date | None = None
    table: Path | None = None
    pictures: DirectoryPath | None = None
    hook: ImportString | None = None


def echo(task, agent, settings, run):
    """It writes down the settings that reached it, with each file's content."""
    seen = settings.model_dump(mode="json", exclude_defaults=True)
    if settings.table:
        seen["table"] = [settings.table.suffix, settings.table.read_text()]
    if settings.pictures:
        seen["pictures"] = sorted(path.name for path in settings.pictures.iterdir())
    (run.folder / "seen.json").write_text(json.dumps(seen))
    actions = explainers.rollout(task, agent, 0, steps=1).actions
    yield explainers.Scenario(episode_seed=0, prefix=[], branches={"factual": actions}, decision=0)


method = explainers.Method(
    title="Echo <b>", help="100% of it", settings=EverySetting, explain=echo, files=["seen.json"]
)


def pole(env_config, failure):
    return explainers.make_task("CartPole-v1", env_config, failure)


def no_task(env_config, failure):
    raise OSError("No licence.")
