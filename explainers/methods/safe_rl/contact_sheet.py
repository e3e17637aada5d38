"""A contact sheet: the first attempts as they came, every pixel of them, good or bad."""

from PIL import Image

from explainers.methods.safe_rl.attempts import Attempts
from explainers.rendering import pen
from explainers.rendering.lettering import ENGLISH
from explainers.rendering.observations.pictures import Window, changed_boxes, coloured, enlarged
from explainers.tasks.pixels.task import STACK, PixelTask

EXAMPLES = 12
FRAME_WIDTH = 256
GAP, CAPTION, MARGIN = 4, 26, 16


def contact_sheet(task: PixelTask, tried: Attempts) -> Image.Image:
    """Originals above, and counterfactuals below. The newest frame has its changes outlined."""
    height, width = task.size
    frame_width = FRAME_WIDTH if width > 2 * height else FRAME_WIDTH * 2 // 3
    scale = round(frame_width / width) or frame_width / width
    tiles = [_example(task, tried, i, scale) for i in range(min(len(tried), EXAMPLES))]
    step_x, step_y = tiles[0].width + MARGIN, tiles[0].height + MARGIN // 2
    sheet = Image.new(
        "RGB", (2 * step_x + MARGIN, (len(tiles) + 1) // 2 * step_y + MARGIN), pen.PAPER
    )
    for i, tile in enumerate(tiles):
        sheet.paste(tile, (MARGIN + i % 2 * step_x, MARGIN // 2 + i // 2 * step_y))
    return sheet


def _example(task: PixelTask, tried: Attempts, i: int, scale: float) -> Image.Image:
    states, (height, width) = tried.states, (round(side * scale) + GAP for side in task.size)
    image = Image.new("RGB", (STACK * width - GAP, CAPTION + 2 * height), pen.PAPER)
    boxes = changed_boxes(states.frames[i, -1], tried.frames[i, -1])
    for row, frames in enumerate((states.frames[i], tried.frames[i])):
        for step, frame in enumerate(frames):
            colours = coloured(task, frame, None if states.poses is None else states.poses[i, step])
            marked = boxes if step == STACK - 1 else []
            picture = enlarged(task, colours, Window(0, task.size[0]), scale, marked)
            image.paste(picture, (step * width, CAPTION + row * height))
    taken, wanted, reached = (
        task.actions[action[i]].label for action in (states.actions, tried.wanted, tried.reached)
    )
    is_valid = wanted == reached
    outcome = tried.sentences[i] or "reached" if is_valid else f"FAILED: {reached}"
    text = f"{taken} → {wanted}: {outcome}"
    ink = pen.INK if is_valid else pen.FAULT
    ENGLISH.line(text, image.width, 17).draw(image, (0, CAPTION / 2), ink, "lm")
    return image
