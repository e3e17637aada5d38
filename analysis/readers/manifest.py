"""The `export.json` of an export: conditions, measures and the analysis plan."""

import json
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from analysis.errors import AnalysisError
from analysis.stats.mann_whitney import Alternative

FORMAT_VERSION = 1
DEFAULT_ALPHA = 0.05
MAX_RATING_POINTS = 11


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Study(Record):
    slug: str
    title: str


class Version(Record):
    number: int
    digest: str


class Condition(Record):
    key: str
    label: str


class Measure(Record):
    name: str
    label: str
    kind: str = "number"
    description: str = ""
    minimum: float | None = None
    maximum: float | None = None
    value_labels: tuple[str, ...] = ()

    @property
    def points(self) -> range:
        """The answers that a rating offers. Empty for any other kind of measure."""
        if self.kind != "rating" or self.minimum is None or self.maximum is None:
            return range(0)
        return range(int(self.minimum), int(self.maximum) + 1)

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if self.kind == "rating" and not 2 <= len(self.points) <= MAX_RATING_POINTS:
            raise ValueError(f"the rating {self.name!r} needs 2 to {MAX_RATING_POINTS} points")
        if self.points and len(self.value_labels) not in (0, len(self.points)):
            raise ValueError(f"the rating {self.name!r} needs one label per point, or none")
        return self


class Hypothesis(Record):
    measure: str
    groups: tuple[str, str]
    alternative: Alternative
    family: str


class Plan(Record):
    alpha: float = Field(DEFAULT_ALPHA, gt=0, lt=1)
    hypotheses: tuple[Hypothesis, ...] = ()


class Manifest(Record):
    study: Study
    exported_at: str
    versions: tuple[Version, ...]
    conditions: tuple[Condition, ...]
    measures: tuple[Measure, ...]
    analysis: Plan

    @model_validator(mode="after")
    def _check_hypotheses(self) -> Self:
        keys = {condition.key for condition in self.conditions}
        for hypothesis in self.analysis.hypotheses:
            if len(keys & set(hypothesis.groups)) != 2:
                raise ValueError(
                    f"the hypothesis on {hypothesis.measure!r} must compare two different "
                    f"conditions of the study, not {' and '.join(hypothesis.groups)}"
                )
        return self


def parse_manifest(content: bytes) -> Manifest:
    try:
        document = json.loads(content)
    except ValueError as error:
        raise _damaged(f"it is not JSON ({error})") from None
    _check_format_version(document.get("format_version") if isinstance(document, dict) else None)
    try:
        return Manifest.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        problem = first["msg"].removeprefix("Value error, ")
        raise _damaged(f"{place}: {problem}" if place else problem) from None


def _check_format_version(version: object) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise AnalysisError(
            f"This export has format version {version}, and this installation reads up to "
            f"version {FORMAT_VERSION}. Upgrade the platform to analyse it."
        )
    if version != FORMAT_VERSION:
        raise _damaged("it has no valid format_version")


def _damaged(problem: str) -> AnalysisError:
    return AnalysisError(f"export.json cannot be used: {problem}. Export the study again.")
