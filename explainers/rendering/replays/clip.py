"""A story as a video: what is on the screen when."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import groupby

from PIL import Image, ImageDraw

from explainers.rendering import pen
from explainers.rendering.footage import has_margins
from explainers.rendering.lettering import Lettering
from explainers.rendering.replays import layout, panel
from explainers.rendering.replays.story import Story

FPS = 20
SIZE = 720
LEAD_IN_FRAMES = 1 * FPS
MOVING_LEAD_IN_FRAMES = 3 * FPS // 2
AFTERMATH_FRAMES = 2 * FPS
DECISIONS_FRAMES = 15 * FPS // 2  # For five or more: slower than life, so that each can be read.
MIN_DECISION_FRAMES = FPS
CALLOUT_FRAMES = 2 * FPS
ENDING_FRAMES = 2 * FPS


@dataclass(frozen=True)
class Cue:
    time: float
    step: int
    caption: str
    is_callout: bool = False


def cues(story: Story) -> list[Cue]:
    """One for each frame. Explanations that single out as many decisions are equally long."""
    count, say = len(story.takes[0].decisions), story.takes[0].say
    per_decision = max(DECISIONS_FRAMES // max(count, 5), MIN_DECISION_FRAMES)
    plan, margins = (
        [Cue(0, -1, story.opening)] * LEAD_IN_FRAMES,
        has_margins(story.takes[0].footage),
    )
    if margins:
        plan = [Cue(time - 1, -1, story.opening) for time in _shares(MOVING_LEAD_IN_FRAMES)]
    for step in range(count):
        is_callout = step in story.callouts
        caption = story.callouts.get(step, say("acter.progress", number=step + 1, count=count))
        plan += [Cue(step, step, caption, is_callout)] * CALLOUT_FRAMES * is_callout
        plan += [Cue(step + time, step, caption, is_callout) for time in _shares(per_decision)]
    makes_up = CALLOUT_FRAMES if story.is_explained and not story.callouts else 0
    ending = Cue(count, count, story.conclusion, story.is_explained)
    if margins and story.is_explained:
        plan += [replace(ending, time=count + time) for time in _shares(AFTERMATH_FRAMES)]
        ending = replace(ending, time=count + 1)
    return plan + [ending] * (ENDING_FRAMES + makes_up)


def _shares(frames: int) -> list[float]:
    return [frame / frames for frame in range(frames)]


def marks_ms(plan: list[Cue]) -> list[int]:
    """When each decision begins, and then when the outcome is shown."""
    steps = [cue.step for cue in plan]
    return [steps.index(step) * 1000 // FPS for step in range(steps[-1] + 1)]


def frames(story: Story, plan: list[Cue]) -> Iterator[tuple[Image.Image, int]]:
    """Each distinct picture, with the number of frames that it stays."""
    card = story.card and cache(partial(panel.draw_card, story.card, story.takes[0]))
    for cue, repeats in groupby(plan):
        panels = [panel.draw_panel(take, cue.time, cue.step) for take in story.takes]
        panels += [card(cue.step)] if card else []
        image = _backdrop(cue.caption, cue.is_callout, story.lettering).copy()
        left = (SIZE - len(panels) * layout.WIDTH) // 2
        for index, part in enumerate(panels):
            image.paste(part, (left + index * layout.WIDTH, 0))
        yield image, len(list(repeats))


@lru_cache(maxsize=4)
def _backdrop(caption: str, is_callout: bool, lettering: Lettering) -> Image.Image:
    image = Image.new("RGB", (SIZE, SIZE), pen.PAPER)
    draw, top = ImageDraw.Draw(image), layout.HEIGHT + 8
    draw.rectangle((0, top, SIZE, SIZE), pen.INK if is_callout else pen.PALE)
    size = int(lettering.line(caption, 2 * (SIZE - 120), 28, is_callout).font.size)
    lines = lettering.paragraph(caption, SIZE - 40, SIZE - top, size, is_callout)
    lines.draw(image, (SIZE / 2, (top + SIZE) / 2), pen.PAPER if is_callout else pen.INK)
    return image
