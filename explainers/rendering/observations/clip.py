"""The four frames as a video: what the agent saw and, in step with it, a second view."""

from dataclasses import dataclass, field

from PIL import Image, ImageDraw

from explainers.core.words import Phrase, phrase
from explainers.rendering import pen
from explainers.rendering.lettering import Lettering
from explainers.rendering.observations.pictures import Box, Colours, Window, enlarged
from explainers.tasks.pixels.task import STACK, PixelTask

WIDTH, FPS = 672, 5
SHOWN_FOR = (6, 5, 5, 12)  # Video frames for each of the four.
CLOCK, TITLE, DECISION, NOTE, MARGIN = 64, 50, 66, 100, 16


@dataclass(frozen=True)
class Pane:
    """One view of the four frames, with the words above and below it."""

    title: str
    frames: list[Colours]
    windows: list[Window]
    decision: str
    """Empty for a view that has none of its own."""
    boxes: list[list[Box]] = field(default_factory=lambda: [[]] * STACK)


def marks_ms() -> list[int]:
    return [sum(SHOWN_FOR[:step]) * 1000 // FPS for step in range(STACK)]


def moment(task: PixelTask, step: int, now: str = "states.now") -> Phrase:
    ago_s = (STACK - 1 - step) * task.frame_s
    return phrase("states.ago", seconds=f"{ago_s:.2g}") if ago_s else phrase(now)


@dataclass(frozen=True)
class Painter:
    task: PixelTask
    lettering: Lettering

    def pictures(self, panes: list[Pane], note: str) -> list[tuple[Image.Image, int]]:
        return [(self.picture(panes, step, note), SHOWN_FOR[step]) for step in range(STACK)]

    def picture(self, panes: list[Pane], step: int, note: str) -> Image.Image:
        """Wide views stand one above the other, and square ones side by side."""
        is_wide = self.task.size[1] > 2 * self.task.size[0]
        width = WIDTH if is_wide else WIDTH // len(panes)
        parts = [self.still(pane, step, width) for pane in panes]
        height = CLOCK + (sum(part.height for part in parts) if is_wide else parts[0].height)
        foot = NOTE if note else 0
        image = Image.new("RGB", (WIDTH, (height + foot + 1) // 2 * 2), pen.PAPER)
        for i, part in enumerate(parts):
            image.paste(part, (0, CLOCK + i * part.height) if is_wide else (i * width, CLOCK))
        self._clock(image, step)
        if note:
            lines = self.lettering.paragraph(note, WIDTH - 2 * MARGIN, NOTE, 26)
            lines.draw(image, (WIDTH / 2, height + NOTE * 0.45), pen.INK)
        return image

    def still(self, pane: Pane, step: int, width: int = WIDTH) -> Image.Image:
        room = (width - (2 * MARGIN if width == WIDTH else 0)) / self.task.size[1]
        scale, view, boxes = int(room) or room, pane.windows[step], pane.boxes[step]
        scene = enlarged(self.task, pane.frames[step], view, scale, boxes, self.lettering)
        image = Image.new("RGB", (width, TITLE + scene.height + DECISION), pen.PAPER)
        image.paste(scene, ((width - scene.width) // 2, TITLE))
        line, inner = self.lettering.line, width - 2 * MARGIN
        line(pane.title, inner, 28, height=TITLE - 6).draw(image, (width / 2, TITLE / 2), pen.MUTED)
        middle = width / 2, TITLE + scene.height + DECISION * 0.45
        line(pane.decision, inner, 32, True, height=DECISION - 14).draw(image, middle, pen.INK)
        return image

    def filmstrip(self, panes: list[Pane], note: str) -> Image.Image:
        parts = [self.picture(panes, i, note if i == STACK - 1 else "") for i in range(STACK)]
        image = Image.new("RGB", (WIDTH, sum(part.height for part in parts)), pen.PAPER)
        for step, part in enumerate(parts):
            image.paste(part, (0, step * parts[0].height))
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
