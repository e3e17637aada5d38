"""Numbers and verdicts in words that say no more than the test does."""

from collections.abc import Mapping

from analysis.inference import Finding

ABSENT = "-"
SIGNS = {"greater": ">", "less": "<", "two-sided": "vs"}


def p_value(p: float | None) -> str:
    if p is None:
        return ABSENT
    return "<.0001" if p < 0.0001 else f"{p:.4f}".removeprefix("0")


def effect(r: float | None) -> str:
    if r is None:
        return ABSENT
    return ".00" if round(r, 2) == 0 else f"{r:+.2f}".replace("0.", ".")


def statistic(u: float | None) -> str:
    return ABSENT if u is None else f"{u:.1f}".removesuffix(".0")


def number(value: float | None) -> str:
    if value is None:
        return ABSENT
    return f"{value:.2g}" if 0 < abs(value) < 0.01 else f"{value:.2f}"


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:.1%}"


def hypothesis(finding: Finding, labels: Mapping[str, str]) -> str:
    first, second = (labels[key] for key in finding.groups)
    return f"{first} {SIGNS[finding.alternative]} {second}"


def verdict(finding: Finding, labels: Mapping[str, str]) -> str:
    if finding.rank_biserial is None:
        return "Not testable"
    if not finding.significant:
        return "Inconclusive"
    if finding.alternative == "two-sided":
        is_higher = finding.rank_biserial > 0
    else:
        is_higher = finding.alternative == "greater"
    return f"{labels[finding.groups[0]]} {'higher' if is_higher else 'lower'}"


def family_title(finding: Finding) -> str:
    return f"Planned: {finding.family}" if finding.planned else "Exploratory"


def correction(finding: Finding) -> str:
    if finding.family_size > 1:
        return f"Holm's correction over {finding.family_size} tests"
    return "one test, so no correction" if finding.family_size else "no test could run"


def by_family(findings: list[Finding]) -> list[list[Finding]]:
    """Sort findings into their families, the planned ones first."""
    families: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: not finding.planned):
        families.setdefault(family_title(finding), []).append(finding)
    return list(families.values())
