"""Everything that an analysis found. The report, the JSON and the summary are views of this."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from analysis.inference import Finding
from analysis.participants import Flow, Headcount
from analysis.readers.manifest import Measure, Study, Version
from analysis.report.terminal import summarise
from analysis.stats.descriptives import Description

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
    participants: Headcount
    simulated: Headcount
    simulation_warning: str | None
    notices: list[str]
    condition_labels: dict[str, str]
    flow: list[Flow]
    group_column: str
    groups: list[Group]
    measures: list[Measure]
    descriptives: list[Description]
    alpha: float
    tests: list[Finding]
    software: dict[str, str]

    def summary(self) -> str:
        """Return the warnings and the tests as plain text for a terminal."""
        return summarise(self)

    def to_json(self) -> str:
        document: dict[str, Any] = {"format_version": FORMAT_VERSION, **asdict(self)}
        text = json.dumps(
            document, indent=2, allow_nan=False, default=lambda record: record.model_dump()
        )
        return text + "\n"
