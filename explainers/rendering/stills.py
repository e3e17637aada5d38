"""A story without motion: a filmstrip of each decision, and the same in words."""

import math

from PIL import Image, ImageDraw

from explainers.rendering import pen
from explainers.rendering.clip import SIZE
from explainers.rendering.footage import SCENE_SIZE
from explainers.rendering.story import Story, Take

COLUMNS = 3
CELL_WIDTH = SIZE // COLUMNS
CAPTION_HEIGHT, GAUGE_HEIGHT, TITLE_HEIGHT, FOOT_HEIGHT = 74, 54, 64, 110
CELL_HEIGHT = CAPTION_HEIGHT + SCENE_SIZE[1] + GAUGE_HEIGHT


def filmstrip(story: Story) -> Image.Image:
    sheets = [_sheet(take) for take in story.takes]
    image = Image.new("RGB", (SIZE, sum(s.height for s in sheets) + FOOT_HEIGHT), pen.PAPER)
    for index, sheet in enumerate(sheets):
        image.paste(sheet, (0, index * sheet.height))
    typeface = pen.font(28, bold=True)
    lines = pen.wrapped(story.conclusion(), SIZE - 40, typeface)
    middle = (SIZE / 2, image.height - FOOT_HEIGHT / 2)
    ImageDraw.Draw(image).text(middle, lines, pen.INK, typeface, anchor="mm", align="center")
    return image


def narration(story: Story) -> str:
    """Paragraphs are separated by a blank line."""
    paragraphs = [story.factual.footage.vocabulary.setting]
    for take in story.takes:
        paragraphs.append(f"{take.title}:")
        for step, decision in enumerate(take.decisions):
            notes = ", ".join(filter(None, (decision.note, take.marks.get(step))))
            choice = f"“{decision.label}”" + (f" ({notes})" if notes else "")
            paragraphs.append(f"{take.footage.describe(step)} Decision {step + 1}: {choice}.")
        paragraphs.append(f"{take.footage.describe(len(take.decisions))} {take.outcome}.")
    return "\n\n".join([*paragraphs, f"{story.conclusion()}."])


def _sheet(take: Take) -> Image.Image:
    cells = len(take.decisions) + 1
    image = Image.new(
        "RGB", (SIZE, TITLE_HEIGHT + math.ceil(cells / COLUMNS) * CELL_HEIGHT), "#fff"
    )
    title_font = pen.font(32, bold=True)
    ImageDraw.Draw(image).text((SIZE / 2, TITLE_HEIGHT / 2), take.title, pen.INK, title_font, "mm")
    for step in range(cells):
        row, column = divmod(step, COLUMNS)
        image.paste(_cell(take, step), (column * CELL_WIDTH, TITLE_HEIGHT + row * CELL_HEIGHT))
    return image


def _cell(take: Take, step: int) -> Image.Image:
    """The scene in which decision `step` was taken; after the last decision, the outcome."""
    image = Image.new("RGB", (CELL_WIDTH, CELL_HEIGHT), pen.PAPER)
    draw, middle = ImageDraw.Draw(image), CELL_WIDTH / 2
    strong, pale = (pen.FAULT, pen.FAULT_PALE) if take.fails else (pen.FIX, pen.FIX_PALE)
    heading, note, ink = take.outcome, "", strong
    if step < len(take.decisions):
        decision, mark = take.decisions[step], take.marks.get(step)
        heading, note = f"{step + 1}. {decision.label}", mark.upper() if mark else decision.note
        ink = strong if mark else pen.INK
        if mark:
            draw.rounded_rectangle((2, 0, CELL_WIDTH - 3, CELL_HEIGHT - 8), 10, pale, strong, 4)
    draw.text(
        (middle, 24), heading, ink, pen.fitting_font(heading, CELL_WIDTH - 20, 27, True), "mm"
    )
    draw.text((middle, 54), note, ink, pen.font(23), "mm")
    image.paste(take.footage.scene(step), ((CELL_WIDTH - SCENE_SIZE[0]) // 2, CAPTION_HEIGHT))
    draw.text((middle, CELL_HEIGHT - 32), take.footage.gauge(step), pen.INK, pen.font(25), "mm")
    return image
