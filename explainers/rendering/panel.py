"""One half of a clip: a title, the scene, and the timeline of decisions beside it."""

from functools import lru_cache

from PIL import Image, ImageDraw

from explainers.rendering import pen
from explainers.rendering.footage import SCENE_SIZE
from explainers.rendering.story import Story, Take

TITLE_HEIGHT = 52
WIDTH, HEIGHT = 360, TITLE_HEIGHT + SCENE_SIZE[1]
SCENE_LEFT = 6
ROW_LEFT, ROW_RIGHT = SCENE_LEFT + SCENE_SIZE[0] + 4, WIDTH - 2
GAUGE_HEIGHT = 44
MAX_ROW_HEIGHT = 88
BADGE_PX = 34


def draw_panel(take: Take, time: float, step: int) -> Image.Image:
    """`step` is the decision under way: -1 before the first, and their count after the last."""
    if take.fails and time >= take.footage.length:
        step = len(take.decisions)
    image = _timeline(take, step).copy()
    image.paste(take.footage.scene(time), (SCENE_LEFT, TITLE_HEIGHT))
    image.paste(_gauge(take.footage.gauge(time)), (ROW_LEFT, TITLE_HEIGHT))
    return image


def draw_fault_card(story: Story, step: int) -> Image.Image:
    """Stands where the counterfactual role has its second panel."""
    image = _titled("What went wrong")
    draw = ImageDraw.Draw(image)
    box = (10, TITLE_HEIGHT, WIDTH - 10, HEIGHT - 1)
    shown = [fault for fault in story.faults if fault <= step]
    if not shown:
        draw.rounded_rectangle(box, 10, pen.PALE)
        _paragraph(draw, "Watch for the mistake", HEIGHT / 2, pen.MUTED)
        return image
    fault = shown[-1]
    draw.rounded_rectangle(box, 10, pen.FAULT_PALE, pen.FAULT, width=4)
    pen.stamp(image, pen.badge(str(fault + 1), 96, pen.FAULT, pen.PAPER), WIDTH / 2, 190)
    label = story.factual.decisions[fault].label
    typeface = pen.fitting_font(label, WIDTH - 50, 40, bold=True)
    draw.text((WIDTH / 2, 290), label, pen.FAULT, typeface, anchor="mm")
    failure = story.factual.footage.vocabulary.failure
    _paragraph(draw, f"Decision {fault + 1} was a mistake that led to the {failure}", 410, pen.INK)
    return image


def _paragraph(draw: ImageDraw.ImageDraw, text: str, middle_y: float, ink: str) -> None:
    lines = pen.wrapped(text, WIDTH - 70, pen.font(28))
    draw.text((WIDTH / 2, middle_y), lines, ink, pen.font(28), "mm", spacing=10, align="center")


def _titled(title: str) -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), pen.PAPER)
    typeface = pen.font(25)
    ImageDraw.Draw(image).text((WIDTH / 2, TITLE_HEIGHT / 2), title, pen.INK, typeface, "mm")
    return image


@lru_cache(maxsize=128)
def _gauge(reading: str) -> Image.Image:
    image = Image.new("RGB", (ROW_RIGHT - ROW_LEFT, GAUGE_HEIGHT), pen.PAPER)
    typeface = pen.fitting_font(reading, image.width - 12, 30, bold=True)
    ImageDraw.Draw(image).text((image.width - 22, 18), reading, pen.INK, typeface, anchor="rm")
    return image


@lru_cache(maxsize=8)
def _timeline(take: Take, step: int) -> Image.Image:
    image = _titled(take.title)
    count = len(take.decisions)
    height = min(MAX_ROW_HEIGHT, (SCENE_SIZE[1] - GAUGE_HEIGHT) // (count + 1))
    tops = [TITLE_HEIGHT + GAUGE_HEIGHT + row * height for row in range(count + 1)]
    x = ROW_LEFT + 6 + BADGE_PX / 2
    ImageDraw.Draw(image).line((x, tops[0] + height / 2, x, tops[-1] + height / 2), "#b4bec8", 4)

    strong, pale = (pen.FAULT, pen.FAULT_PALE) if take.fails else (pen.FIX, pen.FIX_PALE)
    for row, decision in enumerate(take.decisions):
        mark = take.marks.get(row) if row <= step else None
        colour = strong if mark else pen.INK if row <= step else pen.MUTED
        fill = colour if row == step else pale if mark else None
        lines = (decision.label, mark.upper() if mark else decision.note)
        _row(image, tops[row], height, str(row + 1), lines, colour, fill)
    if step >= count:
        _row(
            image, tops[-1], height, "✕" if take.fails else "✓", (take.outcome, ""), strong, strong
        )
    else:
        pen.stamp(image, pen.badge("", 14, "#b4bec8", pen.PAPER), x, tops[-1] + height / 2)
    return image


def _row(
    image: Image.Image,
    top: int,
    height: int,
    sign: str,
    lines: tuple[str, str],
    colour: str,
    fill: str | None,
) -> None:
    """A row filled with its own colour is the current one, and is drawn in reverse."""
    draw, middle = ImageDraw.Draw(image), top + height / 2
    if fill:
        box = (ROW_LEFT, top + 3, ROW_RIGHT - 1, top + height - 3)
        draw.rounded_rectangle(box, 10, fill, colour, width=3)
    ink, paper = (pen.PAPER, colour) if fill == colour else (colour, pen.PAPER)
    pen.stamp(image, pen.badge(sign, BADGE_PX, ink, paper), ROW_LEFT + 6 + BADGE_PX / 2, middle)

    (label, note), left = lines, ROW_LEFT + BADGE_PX + 11
    width, shift = ROW_RIGHT - left - 6, min(15, height / 5) if note else 0
    size = min(26, int(height / 2.4)) if note else 26
    draw.text((left, middle - shift), label, ink, pen.fitting_font(label, width, size), "lm")
    draw.text((left, middle + shift), note, ink, pen.font(size - 3, bold=note.isupper()), "lm")
