"""Everything that an analysis found. The report, the JSON and the summary are views of this."""

import json
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from analysis.blind_solvers import Audit
from analysis.calibration import CalibrationResult
from analysis.demographics import Demographic
from analysis.inference import Finding
from analysis.items import Difficulty
from analysis.manifest import DroppedItem, Measure, Study, Version
from analysis.order_effects import OrderEffect
from analysis.outputs import write_files
from analysis.participants import Flow, Headcount
from analysis.plan import Plan
from analysis.report import latex, sentences, terminal
from analysis.robustness import Variant
from analysis.scales import Reliability
from analysis.stats.descriptives import Description
from analysis.within import Within

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Group:
    key: str
    label: str
    n: int


@dataclass(frozen=True, kw_only=True)
class Results:
    source: str
    study: Study | None
    exported_at: str | None
    versions: list[Version]
    design: list[str]
    """The frozen design, in sentences."""
    within: Within
    plan: Plan
    """As it was carried out."""
    alpha: float
    participants: Headcount
    simulated: Headcount
    simulation_warning: str | None
    pilot_warning: str | None
    notices: list[str]
    reading_notes: list[str]
    deviations: list[str]
    dropped_items: list[DroppedItem]
    condition_labels: dict[str, str]
    flow: list[Flow]
    group_column: str | None
    groups: list[Group]
    demographics: list[Demographic]
    measures: list[Measure]
    descriptives: list[Description]
    tests: list[Finding]
    variants: list[Variant]
    baselines: list[Finding]
    order_effects: list[OrderEffect]
    items: list[Difficulty]
    audits: list[Audit] = field(default_factory=list)
    scales: list[Reliability]
    calibrations: list[CalibrationResult]
    software: dict[str, str]

    @property
    def is_by_treatment(self) -> bool:
        """Whether everyone is one group, and a measure's treatments are set side by side."""
        return bool(self.within) and self.group_column is None

    @property
    def warnings(self) -> dict[str, str]:
        """What every output opens with, by its title."""
        both = {"SIMULATED DATA": self.simulation_warning, "PILOT DATA": self.pilot_warning}
        return {title: text for title, text in both.items() if text}

    @property
    def stamp(self) -> str:
        """What every figure, table and section is marked with. Empty for a study's real data."""
        kinds = {"SIMULATED": self.simulated.analysed, "PILOT": self.pilot_warning}
        marks = [kind for kind, applies in kinds.items() if applies]
        return " ".join([*marks, "DATA"]) if marks else ""

    def summary(self) -> str:
        """Return what was read, the warnings and the tests as plain text for a terminal."""
        return terminal.summarise(self)

    def apa(self) -> str:
        """Return the methods and a sentence for each test, in APA style."""
        return sentences.as_text(self)

    def latex(self) -> str:
        """Return the tables. They need the array and booktabs packages."""
        return latex.tables(self)

    def to_json(self) -> str:
        document: dict[str, Any] = {"format_version": FORMAT_VERSION, **asdict(self)}
        text = json.dumps(
            document, indent=2, allow_nan=False, default=lambda record: record.model_dump()
        )
        return text + "\n"

    def write(self, folder: str | PathLike[str]) -> None:
        """Write `report.html`, `results.json`, `results.txt`, `tables.tex` and `figures/`."""
        from analysis.report.page import report_files  # Only drawing needs matplotlib.

        texts = {
            "results.json": self.to_json(),
            "results.txt": self.apa(),
            "tables.tex": self.latex(),
        }
        files = {name: text.encode() for name, text in texts.items()} | report_files(self)
        write_files(Path(folder), files, stale="figures/report-*")
