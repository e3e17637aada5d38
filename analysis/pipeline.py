"""From a file to a report."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from analysis import participants
from analysis.inference import run_tests
from analysis.notices import data_notices, simulation_warning, status_notice
from analysis.outputs import write_files
from analysis.participants import Headcount
from analysis.plan import Design, Request, find_measures, make_design
from analysis.readers.manifest import DEFAULT_ALPHA, Manifest
from analysis.readers.sources import read_source
from analysis.readers.table import Table
from analysis.report.page import render_report
from analysis.results import Group, Results
from analysis.scores import Scores, read_scores
from analysis.stats.descriptives import Description, describe

LIBRARIES = ("numpy", "pandas", "scipy", "statsmodels", "matplotlib")


def analyze(
    path: str | Path,
    out: str | Path,
    *,
    group: str | None = None,
    measures: Sequence[str] = (),
    compare: Sequence[str] | None = None,
    alternative: str | None = None,
) -> Results:
    """Analyse an export or a table, and write `report.html` and `results.json` into `out`.

    Without options, an export gets its planned tests. A table needs `group` and `measures`.
    `compare` names two groups, and `alternative` speaks of the first. Raises `AnalysisError`,
    before anything is written, if the input or the options cannot be used.
    """
    names = (measures,) if isinstance(measures, str) else tuple(measures or ())
    table, manifest = read_source(Path(path))
    results, scores = _analyse(table, manifest, Request(group, names, compare, alternative))
    files = {"results.json": results.to_json(), "report.html": render_report(results, scores)}
    write_files(Path(out), files)
    return results


def _analyse(table: Table, manifest: Manifest | None, request: Request) -> tuple[Results, Scores]:
    if manifest:
        participants.check_conditions(table, manifest)
    has_statuses = manifest is not None or participants.has_statuses(table)
    eligible = participants.completed(table) if has_statuses else table
    design = make_design(eligible, manifest, request)
    membership = eligible.column(design.group_column)
    analysed = eligible.where(membership.isin(design.group_labels))
    participants.check_one_row_each(analysed, design.group_column)
    scores = _read_scores(eligible, analysed, design, manifest)

    everyone = Headcount(len(table), len(analysed))
    simulated = Headcount(*map(participants.count_simulated, (table, analysed)))
    versions = participants.count_versions(analysed) if has_statuses else {}
    conditions = {c.key: c.label for c in manifest.conditions} if manifest else {}
    alpha = manifest.analysis.alpha if manifest else DEFAULT_ALPHA
    results = Results(
        source=table.source,
        study=manifest.study if manifest else None,
        exported_at=manifest.exported_at if manifest else None,
        versions=list(manifest.versions) if manifest else [],
        participants=everyone,
        simulated=simulated,
        simulation_warning=simulation_warning(everyone, simulated),
        notices=[
            *(() if manifest else status_notice(table, eligible)),
            *data_notices(eligible, analysed, design, versions),
        ],
        condition_labels=conditions,
        flow=participants.count_flow(table, list(conditions)) if has_statuses else [],
        group_column=design.group_column,
        groups=[
            Group(key, label, int((membership == key).sum()))
            for key, label in design.group_labels.items()
        ],
        measures=design.measures,
        descriptives=_describe(design, scores),
        alpha=alpha,
        tests=run_tests(design, scores, alpha),
        software={"python": platform.python_version()} | {n: version(n) for n in LIBRARIES},
    )
    return results, scores


def _read_scores(
    eligible: Table, analysed: Table, design: Design, manifest: Manifest | None
) -> Scores:
    """Read what is reported, and what the rest of its planned families need."""
    column = design.group_column
    scores = read_scores(analysed, design.measures, column, list(design.group_labels))
    for question in design.unreported:
        measures = find_measures(
            eligible, [question.measure], manifest.measures if manifest else ()
        )
        scores |= read_scores(eligible, measures, column, question.groups)
    return scores


def _describe(design: Design, scores: Scores) -> list[Description]:
    return [
        describe(
            scores[measure.name, group],
            measure=measure.name,
            group=group,
            points=measure.points,
            minimum=measure.minimum,
            maximum=measure.maximum,
        )
        for measure in design.measures
        for group in design.group_labels
    ]
