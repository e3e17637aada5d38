"""The report: one HTML file with no script and no reference to anything outside it."""

from dataclasses import dataclass
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from analysis.participants import COMPLETED, STATUS_LABELS
from analysis.readers.manifest import Measure
from analysis.report import wording
from analysis.report.likert import likert_plot, shades
from analysis.report.means import means_plot
from analysis.results import Results
from analysis.scores import Scores
from analysis.stats.descriptives import Description
from analysis.stats.mann_whitney import EXACT_LIMIT


@dataclass(frozen=True)
class Card:
    measure: Measure
    descriptions: list[Description]
    plot: Markup


def render_report(results: Results, scores: Scores) -> str:
    environment = Environment(
        loader=PackageLoader("analysis.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording,
        shades=shades,
        moment=_moment,
        COMPLETED=COMPLETED,
        EXACT_LIMIT=EXACT_LIMIT,
        STATUS_LABELS=STATUS_LABELS,
    )
    measures = results.measures if results.participants.analysed else []
    return environment.get_template("report.html").render(
        results=results,
        labels={group.key: group.label for group in results.groups},
        measure_labels={measure.name: measure.label for measure in results.measures},
        cards=[_card(measure, results, scores) for measure in measures],
    )


def _card(measure: Measure, results: Results, scores: Scores) -> Card:
    descriptions = [d for d in results.descriptives if d.measure == measure.name]
    labels = [group.label for group in results.groups]
    if measure.points:
        counts = [description.counts for description in descriptions]
        plot = likert_plot(labels, counts, measure.points, name=measure.name)
    else:
        values = [scores[measure.name, group.key] for group in results.groups]
        plot = means_plot(labels, descriptions, values, measure)
    return Card(measure, descriptions, plot)


def _moment(timestamp: str) -> str:
    try:
        return f"{datetime.fromisoformat(timestamp):%Y-%m-%d %H:%M %Z}".strip()
    except ValueError:
        return timestamp
