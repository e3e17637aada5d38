"""Running the tests of a design and correcting them family by family."""

from dataclasses import dataclass

from analysis.plan import Design, Question
from analysis.scores import Scores
from analysis.stats.correction import holm
from analysis.stats.mann_whitney import MannWhitney, compare_groups


@dataclass(frozen=True, kw_only=True)
class Finding(MannWhitney):
    """A test, judged within its family."""

    family: str
    planned: bool
    family_size: int
    p_adjusted: float | None
    significant: bool


def run_tests(design: Design, scores: Scores, alpha: float) -> list[Finding]:
    questions = design.questions + design.unreported
    findings: dict[Question, Finding] = {}
    for family in {(question.planned, question.family) for question in questions}:
        members = [q for q in questions if (q.planned, q.family) == family]
        findings.update(zip(members, _run_family(members, scores, alpha), strict=True))
    return [findings[question] for question in design.questions]


def _run_family(questions: list[Question], scores: Scores, alpha: float) -> list[Finding]:
    tests = [_run(question, scores) for question in questions]
    adjusted = holm([test.p for test in tests])
    return [
        Finding(
            **vars(test),
            family=question.family,
            planned=question.planned,
            family_size=sum(test.p is not None for test in tests),
            p_adjusted=p,
            # An exact p can equal alpha, and rounding must not decide that case.
            significant=p is not None and round(p, 12) <= alpha,
        )
        for question, test, p in zip(questions, tests, adjusted, strict=True)
    ]


def _run(question: Question, scores: Scores) -> MannWhitney:
    first, second = (scores[question.measure, group] for group in question.groups)
    return compare_groups(
        first,
        second,
        measure=question.measure,
        groups=question.groups,
        alternative=question.alternative,
    )
