"""What a task supplies so that a sequence of its actions can be shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

from PIL import Image

from explainers.sequences.failures import Actions
from explainers.tasks.protocol import Moment, Task

SCENE_SIZE = (156, 576)

CAMERAS = {
    "highway": "explainers.rendering.highway:film_highway",
}


@dataclass(frozen=True)
class Vocabulary:
    """A task's words for a lay reader."""

    setting: str
    subject: str
    failure: str


class Footage(Protocol):
    """One sequence as the task's own environment played it. Time is counted in decisions."""

    vocabulary: Vocabulary
    failed_at: int | None
    length: float
    end: Moment

    def scene(self, time: float) -> Image.Image:
        """A picture of `SCENE_SIZE`. After a failure it stays as it was then."""

    def gauge(self, time: float) -> str:
        """A reading that the picture cannot give, such as a speed."""

    def describe(self, time: float) -> str:
        """The scene in words."""

    def is_plain_to_see(self, since: float) -> bool:
        """Whether the failure looks like one, and its cause is in the picture from `since` on."""


def film(task: Task, seed: int, prefix: Actions, sequences: Sequence[Actions]) -> list[Footage]:
    return resolve_name(CAMERAS[task.name])(task, seed, prefix, sequences)
