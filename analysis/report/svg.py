"""Small matplotlib figures as SVG that can stand inside an HTML page."""

import io
import re
import warnings
from collections.abc import Callable, Sequence

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK = "#1b2430"
MUTED = "#556070"
RULE = "#d5dae1"
BLUE = "#1d5a96"

# Narrow enough that a phone shows the text at its drawn size. Wide pages set figures side by side.
WIDTH_IN = 3.3
ROW_HEIGHT_IN = 0.52
AXIS_HEIGHT_IN = 0.24
MAX_LABEL_CHARACTERS = 42

STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.formatter.useoffset": False,
    "xtick.color": RULE,
    "xtick.labelcolor": MUTED,
}
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def draw_rows(labels: Sequence[str], draw: Callable[[Axes], None], *, name: str) -> Markup:
    """Draw a figure with one labelled row per group, at y = 0, 1, ... from the top.

    `name` keeps this figure's internal IDs apart from those of the others on the page.
    """
    height_in = ROW_HEIGHT_IN * max(len(labels), 1) + AXIS_HEIGHT_IN
    bottom = AXIS_HEIGHT_IN / height_in
    with style.context(["default", STYLE | {"svg.hashsalt": name}]), warnings.catch_warnings():
        # The browser sets the text in its own fonts, so matplotlib's need not cover it.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure = Figure(figsize=(WIDTH_IN, height_in))
        axes = figure.add_axes((0.06, bottom, 0.88, 1 - bottom))
        axes.set(ylim=(max(len(labels), 1) - 0.6, -0.62), yticks=[])
        for row, label in enumerate(labels):
            axes.text(-0.065, row - 0.34, _shorten(label), transform=axes.get_yaxis_transform())
        draw(axes)
        return _inline(figure)


def _shorten(label: str) -> str:
    text = " ".join(label.split())
    return text if len(text) <= MAX_LABEL_CHARACTERS else text[: MAX_LABEL_CHARACTERS - 1] + "…"


def _inline(figure: Figure) -> Markup:
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", transparent=True, metadata=NO_METADATA)
    document = buffer.getvalue()
    # Every figure numbers its groups from 1, and IDs must be unique in a page.
    return Markup(re.sub(r'<g id="[^"]*"', "<g", document[document.index("<svg") :]))
