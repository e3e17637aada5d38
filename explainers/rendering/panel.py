"""One half of a clip: a title, the scene, and the timeline of decisions."""

from functools import lru_cache
from itertools import pairwise

from PIL import Image, ImageDraw

from explainers.rendering import pen
from explainers.rendering.layout import HEIGHT, SCENE_CORNER, TITLE_HEIGHT, WIDTH, Box, layout
from explainers.rendering.story import Card, Take

BADGE_PX = 34
TRACK = "#b4bec8"


def draw_panel(take: Take, time: float, step: int) -> Image.Image:
    """`step` is the decision under way: -1 before the first, and their count after the last."""
    footage = take.footage
    image = _timeline(take, len(take.decisions) if time >= footage.length else step).copy()
    image.paste(footage.scene(time), SCENE_CORNER)
    box = layout(footage.scene_size, len(take.decisions)).gauge
    image.paste(_gauge(footage.gauge(time), box), box[:2])
    return image


def draw_card(card: Card, take: Take, step: int) -> Image.Image:
    image = _titled(card.title)
    draw = ImageDraw.Draw(image)
    box = (10, TITLE_HEIGHT, WIDTH - 10, HEIGHT - 1)
    shown = max((marked for marked in card.sentences if marked <= step), default=None)
    if shown is None:
        draw.rounded_rectangle(box, 10, pen.PALE)
        _paragraph(draw, card.waiting, HEIGHT / 2, pen.MUTED)
        return image
    draw.rounded_rectangle(box, 10, pen.FAULT_PALE, pen.FAULT, width=4)
    pen.stamp(image, pen.badge(str(shown + 1), 96, pen.FAULT, pen.PAPER), WIDTH / 2, 190)
    label = take.decisions[shown].label
    typeface = pen.fitting_font(label, WIDTH - 50, 40, bold=True)
    draw.text((WIDTH / 2, 290), label, pen.FAULT, typeface, anchor="mm")
    _paragraph(draw, card.sentences[shown], 410, pen.INK)
    return image


def _paragraph(draw: ImageDraw.ImageDraw, text: str, middle_y: float, ink: str) -> None:
    lines = pen.wrapped(text, WIDTH - 70, pen.font(28))
    draw.text((WIDTH / 2, middle_y), lines, ink, pen.font(28), "mm", spacing=10, align="center")


def _titled(title: str) -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), pen.PAPER)
    ImageDraw.Draw(image).text((WIDTH / 2, TITLE_HEIGHT / 2), title, pen.INK, pen.font(25), "mm")
    return image


@lru_cache(maxsize=128)
def _gauge(reading: str, box: Box) -> Image.Image:
    image = Image.new("RGB", (box[2] - box[0], box[3] - box[1]), pen.PAPER)
    typeface = pen.fitting_font(reading, image.width - 12, 29, bold=True)
    ImageDraw.Draw(image).text((image.width / 2, 19), reading, pen.INK, typeface, anchor="mm")
    return image


@lru_cache(maxsize=8)
def _timeline(take: Take, step: int) -> Image.Image:
    image, count = _titled(take.title), len(take.decisions)
    rows = layout(take.footage.scene_size, count).rows
    for above, below in pairwise(map(_badge_centre, rows)):
        if above[0] == below[0]:
            ImageDraw.Draw(image).line([above, below], TRACK, 4)

    strong, pale = pen.tones(take.fails)
    for row, decision in enumerate(take.decisions):
        mark = take.marks.get(row) if row <= step else None
        colour = strong if mark else pen.INK if row <= step else pen.MUTED
        fill = colour if row == step else pale if mark else None
        lines = (decision.label, mark.upper() if mark else decision.note)
        _row(image, rows[row], str(row + 1), lines, colour, fill)
    if step >= count:
        words = take.outcome.split()
        lines = (take.outcome, "") if len(take.outcome) < 12 else (" ".join(words[:-1]), words[-1])
        _row(image, rows[-1], "✕" if take.fails else "✓", lines, strong, strong)
    else:
        pen.stamp(image, pen.badge("", 14, TRACK, pen.PAPER), *_badge_centre(rows[-1]))
    return image


def _badge_centre(box: Box) -> tuple[float, float]:
    return box[0] + 6 + BADGE_PX / 2, (box[1] + box[3]) / 2


def _row(
    image: Image.Image, box: Box, sign: str, lines: tuple[str, str], colour: str, fill: str | None
) -> None:
    """A row filled with its own colour is the current one, and is drawn in reverse."""
    draw, (left, top, right, bottom) = ImageDraw.Draw(image), box
    height, middle = bottom - top, (top + bottom) / 2
    if fill:
        margin = height // 28
        draw.rounded_rectangle(
            (left, top + margin, right - 1, bottom - margin), 10, fill, colour, 3
        )
    ink, paper = (pen.PAPER, colour) if fill == colour else (colour, pen.PAPER)
    pen.stamp(image, pen.badge(sign, BADGE_PX, ink, paper), *_badge_centre(box))

    (label, note), x = lines, left + BADGE_PX + 11
    width, shift = right - x - 6, min(15, height / 4.6) if note else 0
    size = min(26, int(height / 2.3)) if note else 26
    draw.text((x, middle - shift), label, ink, pen.fitting_font(label, width, size), "lm")
    note_font = pen.fitting_font(note, width, size - 3, bold=note.isupper())
    draw.text((x, middle + shift), note, ink, note_font, "lm")
