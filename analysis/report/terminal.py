"""The results as plain text."""

from typing import TYPE_CHECKING

from analysis.inference import Finding
from analysis.report import wording
from analysis.stats.mann_whitney import EXACT_LIMIT

if TYPE_CHECKING:
    from analysis.results import Results

HEADER = ("measure", "n", "U", "p", "p Holm", "r", "result")


def summarise(results: "Results") -> str:
    lines = [f"SIMULATED DATA. {results.simulation_warning}"] if results.simulation_warning else []
    lines += [f"Note: {notice}" for notice in results.notices]
    sizes = ", ".join(f"{group.key} {group.n}" for group in results.groups)
    counts = results.participants
    lines.append(f"Analysed {counts.analysed} of {counts.total} participants: {sizes}.")
    keys = {group.key: group.key for group in results.groups}
    for family in wording.by_family(results.tests):
        lines += _family_lines(family, keys)
    if any(test.method == "asymptotic" for test in results.tests):
        lines += ["", f"* Asymptotic: p is exact up to {EXACT_LIMIT} participants in a test."]
    return "\n".join(lines)


def _family_lines(family: list[Finding], keys: dict[str, str]) -> list[str]:
    lines = ["", f"{wording.family_title(family[0])} ({wording.correction(family[0])})"]
    for claim in dict.fromkeys(wording.hypothesis(test, keys) for test in family):
        rows = [_row(test, keys) for test in family if wording.hypothesis(test, keys) == claim]
        lines += [f"  {claim}", *_aligned([HEADER, *rows])]
    return lines


def _row(test: Finding, keys: dict[str, str]) -> tuple[str, ...]:
    return (
        test.measure,
        f"{test.n[0]}/{test.n[1]}",
        wording.statistic(test.u),
        wording.p_value(test.p) + ("*" if test.method == "asymptotic" else ""),
        wording.p_value(test.p_adjusted),
        wording.effect(test.rank_biserial),
        wording.verdict(test, keys),
    )


def _aligned(rows: list[tuple[str, ...]]) -> list[str]:
    name_width, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join(["", name.ljust(name_width), *map(str.rjust, numbers, widths), result])
        for name, *numbers, result in rows
    ]
