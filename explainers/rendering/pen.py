"""Colours and smooth shapes shared by every picture."""

from functools import lru_cache

from PIL import Image, ImageDraw

from explainers.rendering.lettering import ENGLISH

INK = "#14202b"
PAPER = "#ffffff"
MUTED = "#56626e"
PALE = "#e9edf1"
FAULT = "#b3261e"
FAULT_PALE = "#fde7e4"
FIX = "#0b6b3a"
FIX_PALE = "#dff4e7"
NEUTRAL = "#1f4e9e"
NEUTRAL_PALE = "#e3ecfb"
TONES = {True: (FAULT, FAULT_PALE), False: (FIX, FIX_PALE), None: (NEUTRAL, NEUTRAL_PALE)}
"""A strong colour and a pale one: for a bad end, a good one, and one that is not judged."""

SUPERSAMPLING = 4  # Pillow draws shapes with hard edges, so they are drawn large and shrunk.


@lru_cache(maxsize=256)
def badge(text: str, diameter: int, fill: str, ink: str) -> Image.Image:
    """A round label, with transparency."""
    large = diameter * SUPERSAMPLING
    image = Image.new("RGBA", (large, large))
    draw = ImageDraw.Draw(image)
    draw.ellipse((0, 0, large - 1, large - 1), fill=fill)
    sign = ENGLISH.line(text, int(large * 0.8), int(large * 0.68), bold=True)
    sign.draw(image, (large / 2, large / 2), ink)
    return image.reduce(SUPERSAMPLING)


def stamp(image: Image.Image, sprite: Image.Image, x: float, y: float) -> None:
    """Paste a transparent sprite with its centre at (x, y)."""
    image.paste(sprite, (round(x - sprite.width / 2), round(y - sprite.height / 2)), sprite)
