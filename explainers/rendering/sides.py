"""A key to a car's own left and right, for a picture in which it does not always drive upwards."""

import cmath
import math
from functools import lru_cache

from PIL import Image, ImageDraw

from explainers.rendering import pen
from explainers.rendering.lettering import Lettering

CAR_COLOUR = "#ffd21f"
# In text heights. The real part points the way that the car drives, the imaginary to its right.
CAR = (0.85, 0.45 + 0.36j, -0.75 + 0.36j, -0.75 - 0.36j, 0.45 - 0.36j)
ARROW = (1.15j, 0.36 + 0.6j, -0.36 + 0.6j)
REACH, PADDING, LONGEST_LABEL = 1.25, 0.2, 9


@lru_cache(maxsize=64)
def sides_key(
    heading: float, labels: tuple[str, str], size: int, letters: Lettering
) -> Image.Image:
    """A small car that is turned as the agent's is, with an arrow and a label on each side.

    `heading` is in radians, clockwise from the picture's right. `labels` are left, then right,
    and `size` is their height in pixels.
    """
    forward = cmath.rect(1, heading)
    right = forward * 1j
    blocks = [letters.line(text, LONGEST_LABEL * size, size, bold=True) for text in labels]
    half = complex(max(block.size[0] for block in blocks), size) / 2
    # Each label's nearest edge or corner touches the tip of its arrow.
    beyond = right / max(abs(right.real), abs(right.imag))
    offset = REACH * size * right + complex(beyond.real * half.real, beyond.imag * half.imag)
    middle = complex(
        math.ceil(max(abs(offset.real) + half.real, size) + PADDING * size),
        math.ceil(max(abs(offset.imag) + half.imag, size) + PADDING * size),
    )
    scale = pen.SUPERSAMPLING
    large = Image.new(
        "RGB", (int(2 * middle.real * scale), int(2 * middle.imag * scale)), pen.PAPER
    )
    for shape, fill in ((CAR, CAR_COLOUR), (ARROW, pen.INK), ([-p for p in ARROW], pen.INK)):
        points = ((middle + point * forward * size) * scale for point in shape)
        ImageDraw.Draw(large).polygon([(p.real, p.imag) for p in points], fill, pen.INK, scale)
    image = large.reduce(scale)
    for block, place in zip(blocks, (middle - offset, middle + offset), strict=True):
        block.draw(image, (place.real, place.imag), pen.INK)
    return image
