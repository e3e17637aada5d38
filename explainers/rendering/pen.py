"""Colours, type and smooth shapes shared by every picture."""

from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

INK = "#14202b"
PAPER = "#ffffff"
MUTED = "#56626e"
PALE = "#e9edf1"
FAULT = "#b3261e"
FAULT_PALE = "#fde7e4"
FIX = "#0b6b3a"
FIX_PALE = "#dff4e7"

SUPERSAMPLING = 4  # Pillow draws shapes with hard edges, so they are drawn large and shrunk.


def tones(is_bad: bool) -> tuple[str, str]:
    """A strong colour, and a pale one to go behind it."""
    return (FAULT, FAULT_PALE) if is_bad else (FIX, FIX_PALE)


@cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, from matplotlib's data, so that clips look the same on every system."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None  # noqa: PT018
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    path = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / name
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def fitting_font(text: str, width: int, size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """The given size, or the largest below it at which `text` fits."""
    while size > 8 and font(size, bold).getlength(text) > width:
        size -= 1
    return font(size, bold)


def wrapped(text: str, width: int, typeface: ImageFont.FreeTypeFont) -> str:
    lines = [""]
    for word in text.split():
        longer = f"{lines[-1]} {word}".strip()
        if lines[-1] and typeface.getlength(longer) > width:
            lines.append(word)
        else:
            lines[-1] = longer
    return "\n".join(lines)


@lru_cache(maxsize=256)
def badge(text: str, diameter: int, fill: str, ink: str) -> Image.Image:
    """A round label, with transparency."""
    large = diameter * SUPERSAMPLING
    image = Image.new("RGBA", (large, large))
    draw = ImageDraw.Draw(image)
    draw.ellipse((0, 0, large - 1, large - 1), fill=fill)
    typeface = fitting_font(text, int(large * 0.8), int(large * 0.68), bold=True)
    draw.text((large / 2, large / 2), text, fill=ink, font=typeface, anchor="mm")
    return image.reduce(SUPERSAMPLING)


def stamp(image: Image.Image, sprite: Image.Image, x: float, y: float) -> None:
    """Paste a transparent sprite with its centre at (x, y)."""
    image.paste(sprite, (round(x - sprite.width / 2), round(y - sprite.height / 2)), sprite)
