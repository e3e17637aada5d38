"""Each group's mean and interval, over the values that it comes from."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from analysis.readers.manifest import Measure
from analysis.report.svg import INK, MUTED, draw_rows
from analysis.stats.descriptives import Description

MAX_CIRCLES = 60
LARGEST_CIRCLE_PT2 = 200
CIRCLE_COLOUR = "#8db8e0"

Circles = tuple[NDArray[np.float64], NDArray[np.int64]]


def means_plot(
    labels: Sequence[str],
    descriptions: Sequence[Description],
    values: Sequence[NDArray[np.float64]],
    measure: Measure,
) -> Markup:
    circles = [_circles(group[~np.isnan(group)]) for group in values]
    most = max((counts.max(initial=0) for _, counts in circles), default=0)
    area_each = LARGEST_CIRCLE_PT2 / max(most, 6)

    def draw(axes: Axes) -> None:
        for row, (description, (places, counts)) in enumerate(
            zip(descriptions, circles, strict=True)
        ):
            rows = np.full(len(places), row)
            axes.scatter(places, rows, area_each * counts, CIRCLE_COLOUR, alpha=0.7, linewidths=0)
            _draw_mean(axes, row, description)
        _set_scale(axes, measure)

    return draw_rows(labels, draw, name=measure.name)


def _circles(values: NDArray[np.float64]) -> Circles:
    """Count participants per value, or per narrow band where the values are too many to draw."""
    places, counts = np.unique(values, return_counts=True)
    if len(places) <= MAX_CIRCLES:
        return places, counts
    counts, edges = np.histogram(values, bins=MAX_CIRCLES)
    return ((edges[:-1] + edges[1:]) / 2)[counts > 0], counts[counts > 0]


def _draw_mean(axes: Axes, row: int, description: Description) -> None:
    if description.mean is None:
        across = axes.get_yaxis_transform()
        axes.text(0.5, row, "no answers", c=MUTED, ha="center", va="center", transform=across)
        return
    if description.mean_interval:
        axes.plot(description.mean_interval, [row, row], "|-", color=INK, lw=1.4, markersize=7)
    axes.plot(description.mean, row, "D", color=INK, markersize=5)


def _set_scale(axes: Axes, measure: Measure) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if measure.kind == "accuracy":
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    low, high = measure.minimum, measure.maximum
    if low is not None and high is not None and low < high:
        margin = 0.04 * (high - low)
        axes.set_xlim(low - margin, high + margin)
