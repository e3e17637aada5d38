"""The four frames as a video: what the agent saw and, beside it, a second view."""

from dataclasses import dataclass, field
from functools import cached_property

from PIL import Image, ImageDraw

from explainers.core.words import Phrase, phrase
from explainers.rendering import pen
from explainers.rendering.lettering import Lettering
from explainers.rendering.observations.pictures import Box
from explainers.rendering.observations.stage import Shot, Stage
from explainers.rendering.sides import sides_key
from explainers.tasks.pixels.task import STACK, PixelTask

WIDTH, FPS = 720, 5
PANE_WIDTH = WIDTH // 2
SHOWN_FOR = (6, 5, 5, 12)  # Video frames for each of the four.
CLOCK, TITLE, CHOICE, SIDES, MARGIN = 64, 54, 92, 132, 12
LONGEST_SCENE, DIVIDER = 640, "#b4bec8"
LEAST_WIDTH_BESIDE = 160
"""The words stand beside a scene that leaves them this much room, and otherwise under it."""


@dataclass(frozen=True)
class Pane:
    """One view of the four frames, with its words."""

    title: str
    shots: list[Shot]
    choice: str = ""
    """What follows on the last frame. It is shown with that frame alone."""
    legend: str = ""
    """Shown with every frame, by a view that has no choice of its own."""
    boxes: list[list[Box]] = field(default_factory=lambda: [[]] * STACK)


def marks_ms() -> list[int]:
    return [sum(SHOWN_FOR[:step]) * 1000 // FPS for step in range(STACK)]


def moment(task: PixelTask, step: int, now: str = "states.now") -> Phrase:
    ago_s = (STACK - 1 - step) * task.frame_s
    return phrase("states.ago", seconds=f"{round(ago_s, 2):g}") if ago_s else phrase(now)


@dataclass(frozen=True)
class Painter:
    """Draws one or two panes. Either way the picture and the scene in it have the same size."""

    task: PixelTask
    lettering: Lettering
    steers: bool = True
    """Whether moving left or right is among the answers."""

    @cached_property
    def stage(self) -> Stage:
        return Stage(self.task, self.lettering, (PANE_WIDTH - 2 * MARGIN, LONGEST_SCENE))

    def picture(self, panes: list[Pane], step: int) -> Image.Image:
        parts, heading = [self.still(p, step) for p in panes], panes[0].shots[step].heading
        foot, has_key = CLOCK + parts[0].height, self.steers and self.stage.car_turns
        image = Image.new("RGB", (WIDTH, foot + SIDES * has_key), pen.PAPER)
        for place, part in enumerate(parts):
            image.paste(part, ((WIDTH - len(parts) * PANE_WIDTH) // 2 + place * PANE_WIDTH, CLOCK))
        if len(parts) > 1:
            ImageDraw.Draw(image).line((PANE_WIDTH, CLOCK + 8, PANE_WIDTH, foot - 8), DIVIDER, 2)
        self._clock(image, step)
        if has_key:
            words = self.lettering.words
            labels = words("actions.move_left"), words("actions.move_right")
            key = sides_key(heading, labels, 24, self.lettering)
            image.paste(key, ((WIDTH - key.width) // 2, foot + (SIDES - key.height) // 2))
        return image

    def still(self, pane: Pane, step: int) -> Image.Image:
        """One pane, under its title."""
        scene = self.stage.draw(pane.shots[step], pane.boxes[step])
        width, bottom = PANE_WIDTH - 2 * MARGIN, TITLE + scene.height
        if (beside := width - scene.width - MARGIN // 2) >= LEAST_WIDTH_BESIDE:
            left, height, room = MARGIN, bottom + MARGIN, (beside, scene.height // 2)
            middle = PANE_WIDTH - MARGIN - beside / 2, TITLE + scene.height / 2
        else:
            left, height = (PANE_WIDTH - scene.width) // 2, bottom + CHOICE
            room, middle = (width, CHOICE - MARGIN), (PANE_WIDTH / 2, bottom + CHOICE / 2)
        image = Image.new("RGB", (PANE_WIDTH, height + height % 2), pen.PAPER)
        image.paste(scene, (left, TITLE))
        title = self.lettering.line(pane.title, width, 27, height=TITLE - 4)
        title.draw(image, (PANE_WIDTH / 2, TITLE / 2), pen.MUTED)
        if pane.legend:
            self.lettering.paragraph(pane.legend, *room, 26).draw(image, middle, pen.MUTED)
        elif pane.choice and step == STACK - 1:
            words = self.lettering.paragraph(pane.choice, *room, 30, bold=True, spacing=8)
            words.draw(image, middle, pen.INK)
        return image

    def _clock(self, image: Image.Image, now: int) -> None:
        width = (WIDTH - 2 * MARGIN) / STACK
        for step in range(STACK):
            left, is_now = MARGIN + step * width, step == now
            ImageDraw.Draw(image).rounded_rectangle(
                (left + 2, 10, left + width - 2, CLOCK - 8), 10, pen.INK if is_now else pen.PALE
            )
            text = self.lettering.words.say(moment(self.task, step))
            line = self.lettering.line(text, int(width) - 16, 26, is_now, height=CLOCK - 26)
            line.draw(image, (left + width / 2, CLOCK / 2), pen.PAPER if is_now else pen.MUTED)


def filmstrip(pictures: list[Image.Image]) -> Image.Image:
    image = Image.new("RGB", (WIDTH, sum(picture.height for picture in pictures)))
    for step, picture in enumerate(pictures):
        image.paste(picture, (0, step * picture.height))
    return image
