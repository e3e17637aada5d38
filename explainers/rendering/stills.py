"""A story without motion: a filmstrip of each decision, and the same in words."""

import math

from PIL import Image, ImageDraw

from explainers.rendering import pen
from explainers.rendering.clip import SIZE
from explainers.rendering.story import Story, Take

MIN_CELL_WIDTH = 240
CAPTION_HEIGHT, GAUGE_HEIGHT, TITLE_HEIGHT, FOOT_HEIGHT = 74, 54, 64, 110


def filmstrip(story: Story) -> Image.Image:
    sheets = [_sheet(take) for take in story.takes]
    image = Image.new("RGB", (SIZE, sum(s.height for s in sheets) + FOOT_HEIGHT), pen.PAPER)
    for index, sheet in enumerate(sheets):
        image.paste(sheet, (0, sum(above.height for above in sheets[:index])))
    typeface = pen.font(28, bold=True)
    lines = pen.wrapped(story.conclusion, SIZE - 40, typeface)
    middle = (SIZE / 2, image.height - FOOT_HEIGHT / 2)
    ImageDraw.Draw(image).text(middle, lines, pen.INK, typeface, anchor="mm", align="center")
    return image


def narration(story: Story) -> str:
    """Paragraphs are separated by a blank line."""
    paragraphs = [story.takes[0].footage.setting]
    for take in story.takes:
        paragraphs.append(f"{take.title}:")
        for step, decision in enumerate(take.decisions[: take.footage.steps]):
            notes = ", ".join(filter(None, (decision.note, take.marks.get(step))))
            choice = f"“{decision.label}”" + (f" ({notes})" if notes else "")
            paragraphs.append(f"{take.footage.describe(step)} Decision {step + 1}: {choice}.")
        paragraphs.append(f"{take.footage.describe(len(take.decisions))} {take.outcome}.")
    return "\n\n".join([*paragraphs, f"{story.conclusion}."])


def _sheet(take: Take) -> Image.Image:
    width, height = take.footage.scene_size
    columns = SIZE // max(width, MIN_CELL_WIDTH)
    size = (SIZE // columns, CAPTION_HEIGHT + height + GAUGE_HEIGHT)
    steps = [*range(take.footage.steps), len(take.decisions)]
    rows = math.ceil(len(steps) / columns)
    image = Image.new("RGB", (SIZE, TITLE_HEIGHT + rows * size[1]), pen.PAPER)
    title_font = pen.font(32, bold=True)
    ImageDraw.Draw(image).text((SIZE / 2, TITLE_HEIGHT / 2), take.title, pen.INK, title_font, "mm")
    for index, step in enumerate(steps):
        row, column = divmod(index, columns)
        image.paste(_cell(take, step, size), (column * size[0], TITLE_HEIGHT + row * size[1]))
    return image


def _cell(take: Take, step: int, size: tuple[int, int]) -> Image.Image:
    """The scene in which decision `step` was taken; after the last decision, the outcome."""
    image, (width, height) = Image.new("RGB", size, pen.PAPER), size
    draw, middle = ImageDraw.Draw(image), width / 2
    strong, pale = pen.tones(take.fails)
    heading, note, ink = take.outcome, "", strong
    if step < len(take.decisions):
        decision, mark = take.decisions[step], take.marks.get(step)
        heading, note = f"{step + 1}. {decision.label}", mark.upper() if mark else decision.note
        ink = strong if mark else pen.INK
        if mark:
            draw.rounded_rectangle((1, 0, width - 2, height - 8), 10, pale, strong, 4)
    draw.text((middle, 24), heading, ink, pen.fitting_font(heading, width - 20, 27, True), "mm")
    draw.text((middle, 54), note, ink, pen.font(23), "mm")
    scene = take.footage.scene(step)
    image.paste(scene, ((width - scene.width) // 2, CAPTION_HEIGHT))
    draw.text((middle, height - 32), take.footage.gauge(step), pen.INK, pen.font(25), "mm")
    return image
