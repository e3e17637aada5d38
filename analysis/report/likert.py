"""Diverging bars for a rating."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgb

from analysis.report.svg import BLUE, INK, MUTED, draw_rows

LOW = LinearSegmentedColormap.from_list("low", ["#f6cf9f", "#9c4508"])
HIGH = LinearSegmentedColormap.from_list("high", ["#b3d2ee", BLUE])
MIDDLE = "#e3e6ea"
BAR_HEIGHT = 0.46
SMALLEST_LABELLED_SHARE = 0.06


@dataclass(frozen=True)
class Shade:
    colour: str
    side: int
    """-1 below the middle of the scale, 0 on it, 1 above it."""


def shades(n_points: int) -> list[Shade]:
    half = n_points // 2
    depths = [step / (half - 1) if half > 1 else 1.0 for step in range(half)]
    return [
        *(Shade(to_hex(LOW(depth)), -1) for depth in reversed(depths)),
        *[Shade(MIDDLE, 0)] * (n_points % 2),
        *(Shade(to_hex(HIGH(depth)), 1) for depth in depths),
    ]


def likert_plot(
    labels: Sequence[str], counts: Sequence[Sequence[int]], points: range, *, name: str
) -> Markup:
    """`counts` has a row per group and a column per point of the scale."""

    def draw(axes: Axes) -> None:
        for row, answers in enumerate(counts):
            draw_bar(axes, row, answers, points)
        axes.set_xlim(-1.005, 1.005)
        axes.set_xticks([-1, -0.5, 0, 0.5, 1], ["100%", "50%", "0", "50%", "100%"])

    return draw_rows(labels, draw, name=name)


def draw_bar(axes: Axes, row: int, counts: Sequence[int], points: range) -> None:
    """Centre a bar on the middle of the scale. Position and number repeat what colour says."""
    if not (total := sum(counts)):
        axes.text(0, row, "no answers", color=MUTED, ha="center", va="center")
        return
    segments = list(zip(points, counts, shades(len(points)), strict=True))
    left = -sum(count * (1 - shade.side) / 2 for _, count, shade in segments) / total
    axes.vlines(0, row - 0.3, row + 0.4, color=MUTED, linewidth=0.8, zorder=0)
    for point, count, shade in segments:
        if not count:
            continue
        share = count / total
        axes.barh(row, share, BAR_HEIGHT, left, color=shade.colour, edgecolor="white", lw=0.8)
        if share >= SMALLEST_LABELLED_SHARE * len(str(point)):
            colour = "white" if sum(to_rgb(shade.colour)) < 1.5 else INK
            axes.text(left + share / 2, row + 0.02, str(point), c=colour, ha="center", va="center")
        left += share
