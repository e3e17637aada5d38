"""A story as a video: what is on the screen when."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from PIL import Image, ImageDraw

from explainers.rendering import panel, pen
from explainers.rendering.story import Story

FPS = 20
SIZE = 720
LEAD_IN_FRAMES = 1 * FPS
DECISION_FRAMES = 3 * FPS // 2  # Slower than life, so that each decision can be read.
CALLOUT_FRAMES = 2 * FPS
ENDING_FRAMES = 2 * FPS


@dataclass(frozen=True)
class Cue:
    time: float
    step: int
    caption: str
    is_callout: bool = False


def cues(story: Story) -> list[Cue]:
    """One for each frame. Their number depends on the faults alone, so both explanations match."""
    count = len(story.factual.decisions)
    opening = f"The last {count} decisions" if count > 1 else "The last decision"
    plan = [Cue(0, -1, opening)] * LEAD_IN_FRAMES
    for step in range(count):
        is_fault = step in story.faults
        caption = story.callout(step) if is_fault else f"Decision {step + 1} of {count}"
        if is_fault:
            plan += [Cue(step, step, caption, is_callout=True)] * CALLOUT_FRAMES
        times = (step + frame / DECISION_FRAMES for frame in range(DECISION_FRAMES))
        plan += [Cue(time, step, caption, is_fault) for time in times]
    return plan + [Cue(count, count, story.conclusion(), bool(story.faults))] * ENDING_FRAMES


def marks_ms(plan: list[Cue]) -> list[int]:
    """When each decision begins, and then when the outcome is shown."""
    steps = [cue.step for cue in plan]
    return [steps.index(step) * 1000 // FPS for step in range(steps[-1] + 1)]


def frames(story: Story, plan: list[Cue]) -> Iterator[tuple[Image.Image, int]]:
    """Each distinct picture, with the number of frames that it stays."""
    cards: dict[int, Image.Image] = {}
    for cue, repeats in groupby(plan):
        panels = [panel.draw_panel(take, cue.time, cue.step) for take in story.takes]
        if story.faults and story.alternative is None:
            if cue.step not in cards:
                cards[cue.step] = panel.draw_fault_card(story, cue.step)
            panels.append(cards[cue.step])
        image = _backdrop(cue.caption, cue.is_callout).copy()
        left = (SIZE - len(panels) * panel.WIDTH) // 2
        for index, part in enumerate(panels):
            image.paste(part, (left + index * panel.WIDTH, 0))
        yield image, len(list(repeats))


@lru_cache(maxsize=4)
def _backdrop(caption: str, is_callout: bool) -> Image.Image:
    image = Image.new("RGB", (SIZE, SIZE), pen.PAPER)
    draw, top = ImageDraw.Draw(image), panel.HEIGHT + 8
    draw.rectangle((0, top, SIZE, SIZE), pen.INK if is_callout else pen.PALE)
    typeface = pen.fitting_font(caption, 2 * (SIZE - 120), 28, bold=is_callout)
    draw.text(
        (SIZE / 2, (top + SIZE) / 2),
        pen.wrapped(caption, SIZE - 40, typeface),
        pen.PAPER if is_callout else pen.INK,
        typeface,
        anchor="mm",
        align="center",
    )
    return image
