"""What a reader must know about the data before trusting a figure."""

from collections.abc import Iterator

from analysis.participants import Headcount, count_in_several_groups
from analysis.plan import Design
from analysis.readers.columns import has_decimal_commas
from analysis.readers.names import listing, quote
from analysis.readers.table import Table


def simulation_warning(everyone: Headcount, simulated: Headcount) -> str | None:
    if not simulated.total:
        return None
    if not simulated.analysed:
        return (
            f"Simulated participants in the data: {simulated.total} of {everyone.total}. "
            "They appear in the participant counts, but none of them is analysed."
        )
    if real := everyone.analysed - simulated.analysed:
        return (
            f"Real and simulated participants are mixed: {simulated.analysed} simulated and "
            f"{real} real are analysed together. Do not report these results. "
            "Analyse the data again without the simulated participants."
        )
    return (
        f"Every analysed participant is simulated ({simulated.analysed} of {everyone.analysed}). "
        "These results say nothing about people."
    )


def data_notices(
    eligible: Table, analysed: Table, design: Design, versions: dict[str, int]
) -> Iterator[str]:
    if not len(eligible):
        yield "No participant has completed the study, so there is nothing to test."
    if len(versions) > 1:
        counts = ", ".join(f"version {number} (n = {n})" for number, n in versions.items())
        yield (
            f"Study versions are pooled: {counts}. Check that what changed between them "
            "leaves the answers comparable."
        )
    yield from _left_out(eligible, design)
    if repeated := count_in_several_groups(analysed):
        yield (
            f"Participant IDs that occur in both groups: {repeated}. The Mann-Whitney test is "
            "valid only if these are different people."
        )
    if commas := [m.name for m in design.measures if has_decimal_commas(analysed, m.name)]:
        yield f"Commas were read as decimal marks in {listing(commas)}."


def status_notice(table: Table, eligible: Table) -> Iterator[str]:
    if excluded := len(table) - len(eligible):
        yield f"Rows left out because their status is not 'completed': {excluded}."


def _left_out(eligible: Table, design: Design) -> Iterator[str]:
    cells = eligible.column(design.group_column)
    if blank := int((cells == "").sum()):
        yield f"Rows left out because {quote(design.group_column)} is blank: {blank}."
    if len(others := cells[~cells.isin(["", *design.group_labels])]):
        names = listing(sorted(set(others)))
        yield f"Rows left out because they belong to other groups ({names}): {len(others)}."
