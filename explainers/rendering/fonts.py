"""Font files: the default ones, what a file can draw, and whether Pillow can join its letters."""

import hashlib
import unicodedata
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont, features

from explainers.core.errors import ExplainerError
from explainers.core.files import read_small_file
from explainers.core.words import RIGHT_TO_LEFT

MAX_FONT_BYTES = 200_000_000
JOINING_CATEGORIES = ("Mn", "Mc", "Cf")  # Vowel signs and joiners, as in Devanagari and Thai.


@cache
def default_font(bold: bool) -> Path:
    """DejaVu Sans, from matplotlib's data, so that clips look the same on every system."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None  # noqa: PT018
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / name


@cache
def sized(path: Path, size: int, is_shaped: bool) -> ImageFont.FreeTypeFont:
    """Raqm only where it is needed, because not every system has it, and it kerns otherwise."""
    engine = ImageFont.Layout.RAQM if is_shaped else ImageFont.Layout.BASIC
    return ImageFont.truetype(path, size, layout_engine=engine)


def identify(path: Path) -> dict[str, str]:
    """Its name and digest. Refuses a file that is no font."""
    digest = hashlib.sha256(read_small_file(path, MAX_FONT_BYTES)).hexdigest()
    try:
        _characters(path)
        name = " ".join(filter(None, sized(path, 21, False).getname()))
    except Exception as error:  # A damaged table fails in many ways.
        raise ExplainerError(f"{path} is not a scalable TrueType or OpenType font.") from error
    return {"name": name, "sha256": digest}


def first_missing(path: Path, text: str) -> str | None:
    """The first character that the font would draw as a box. Direction marks are not drawn."""
    known = _characters(path)
    return next((c for c in text if ord(c) not in known and unicodedata.category(c) != "Cf"), None)


def needs_shaping(text: str) -> bool:
    has_marks = any(unicodedata.category(c) in JOINING_CATEGORIES for c in text)
    return has_marks or bool(RIGHT_TO_LEFT.search(text))


def check_can_shape() -> None:
    if not features.check("raqm"):
        raise ExplainerError(
            "These words are in a script whose letters must be joined or reordered, and Pillow "
            "cannot do that here. Install FriBiDi: `apt install libfribidi0` on Debian or Ubuntu, "
            "`brew install fribidi` on macOS, or `conda install -c conda-forge fribidi` on Windows."
        )


@cache
def _characters(path: Path) -> frozenset[int]:
    from fontTools.ttLib import TTFont

    with path.open("rb") as file:
        glyphs = TTFont(file, fontNumber=0, lazy=True).getBestCmap()
    return frozenset(code for code, glyph in glyphs.items() if glyph != ".notdef")
