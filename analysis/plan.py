"""Deciding which tests to run, and which of them are corrected together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from analysis.errors import AnalysisError
from analysis.groups import find_pair, only_pair
from analysis.readers.columns import read_groups
from analysis.readers.manifest import Hypothesis, Manifest, Measure
from analysis.readers.names import listing, quote
from analysis.readers.table import Table
from analysis.stats.mann_whitney import Alternative, check_alternative

EXPLORATORY = "exploratory"
MIRRORED: dict[Alternative, Alternative] = {
    "greater": "less",
    "less": "greater",
    "two-sided": "two-sided",
}


@dataclass(frozen=True)
class Request:
    """The options as the user gave them."""

    group: str | None = None
    measures: tuple[str, ...] = ()
    compare: Sequence[str] | None = None
    alternative: str | None = None


@dataclass(frozen=True)
class Question:
    measure: str
    groups: tuple[str, str]
    alternative: Alternative
    family: str = EXPLORATORY
    planned: bool = False

    @property
    def claim(self) -> tuple[str, str, str, Alternative]:
        """What is tested, whichever group is named first: A above B is B below A."""
        first, second = self.groups
        if first < second:
            return self.measure, first, second, self.alternative
        return self.measure, second, first, MIRRORED[self.alternative]


@dataclass(frozen=True)
class Design:
    group_column: str
    group_labels: dict[str, str]
    measures: list[Measure]
    questions: list[Question]
    unreported: list[Question]
    """Planned tests that were not asked for, but share a correction with one that was."""


def make_design(table: Table, manifest: Manifest | None, request: Request) -> Design:
    """`table` holds the participants who may be analysed."""
    if manifest is None and not (request.group and request.measures):
        raise AnalysisError(
            f"{table.source} comes without an analysis plan, so say what to compare with "
            f"--group COLUMN --measure COLUMN. Its columns are {listing(table.cells.columns)}."
        )
    column = table.name_of(request.group or "condition")
    study = manifest if manifest and column == table.name_of("condition") else None
    labels = {condition.key: condition.label for condition in study.conditions} if study else {}
    plan = _planned_questions(table, study.analysis.hypotheses) if study else []
    declared = manifest.measures if manifest else ()
    if plan and request == Request():
        names = [measure.name for measure in declared] + [question.measure for question in plan]
        return Design(column, labels, find_measures(table, names, declared), plan, [])

    alternative = check_alternative(request.alternative or "two-sided")
    available = list(labels) if study else read_groups(table, column)
    pairs = _pairs(request.compare, alternative, available, column, every_pair=study is not None)
    measures = find_measures(table, request.measures or [m.name for m in declared], declared)
    if any(measure.name == column for measure in measures):
        raise AnalysisError(
            f"{quote(column)} cannot be both the group and a measure. Choose another measure."
        )
    asked = [Question(m.name, pair, alternative) for m in measures for pair in pairs]
    if request.compare is not None or not study:
        labels = {key: labels.get(key, key) for key in pairs[0]}
    return Design(column, labels, measures, *_place_in_plan(asked, plan))


def find_measures(table: Table, names: Sequence[str], declared: Sequence[Measure]) -> list[Measure]:
    known = {measure.name.casefold(): measure for measure in declared}
    return [
        known.get(name.casefold(), Measure(name=name, label=name)).model_copy(update={"name": name})
        for name in dict.fromkeys(map(table.name_of, names))
    ]


def _planned_questions(table: Table, hypotheses: Sequence[Hypothesis]) -> list[Question]:
    return [
        Question(table.name_of(h.measure), h.groups, h.alternative, h.family, planned=True)
        for h in hypotheses
    ]


def _pairs(
    compare: Sequence[str] | None,
    alternative: Alternative,
    available: list[str],
    column: str,
    *,
    every_pair: bool,
) -> list[tuple[str, str]]:
    if compare is not None:
        return [find_pair(compare, available, column)]
    if alternative != "two-sided":
        raise AnalysisError(
            f"A one-sided test needs to know which group is expected to be {alternative}. "
            f"Name that group first in --compare A B. The groups are {listing(available)}."
        )
    return list(combinations(available, 2)) if every_pair else [only_pair(available, column)]


def _place_in_plan(
    asked: list[Question], plan: list[Question]
) -> tuple[list[Question], list[Question]]:
    """Give planned questions their family, and return the rest of those families too.

    Otherwise asking for only the best-looking hypothesis would shed its correction.
    """
    unasked = list(plan)
    questions = []
    for question in asked:
        if match := next((other for other in unasked if other.claim == question.claim), None):
            unasked.remove(match)
            question = replace(question, family=match.family, planned=True)
        questions.append(question)
    families = {question.family for question in questions if question.planned}
    return questions, [other for other in unasked if other.family in families]
