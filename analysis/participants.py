"""Who is in a table, and which of them are analysed."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from analysis.readers.columns import read_flags
from analysis.readers.manifest import Manifest
from analysis.readers.names import listing
from analysis.readers.table import Table

COMPLETED = "completed"
STATUS_LABELS = {
    "no_consent": "Did not consent",
    "screened_out": "Failed the comprehension quiz",
    "in_progress": "Still in progress",
    "dropped_out": "Dropped out",
    "failed_attention": "Failed attention checks",
    COMPLETED: "Completed",
}


@dataclass(frozen=True)
class Flow:
    condition: str | None
    """None for participants who left before they were assigned."""
    total: int
    statuses: dict[str, int]


@dataclass(frozen=True)
class Headcount:
    total: int
    analysed: int


def has_statuses(table: Table) -> bool:
    """Recognise a participants.csv that has been copied away from its export."""
    has_columns = all(map(table.has, ("participant", "condition", "status")))
    return has_columns and bool(_statuses(table).isin(STATUS_LABELS).any())


def completed(table: Table) -> Table:
    statuses = _statuses(table)
    if len(unknown := table.column("status")[~statuses.isin(STATUS_LABELS)]):
        raise table.refusal(unknown, f"is not a status. Use one of {listing(STATUS_LABELS)}.")
    return table.where(statuses == COMPLETED)


def check_conditions(table: Table, manifest: Manifest) -> None:
    keys = [condition.key for condition in manifest.conditions]
    cells = table.column("condition")
    if len(unknown := cells[~cells.isin(["", *keys])]):
        raise table.refusal(unknown, f"is not a condition of this study. Use {listing(keys)}.")


def check_one_row_each(table: Table, group: str) -> None:
    """Refuse a table of trials, whose rows are not independent and would make p too small."""
    if not table.has("participant"):
        return
    names = table.column("participant")
    repeated = pd.concat([names, table.column(group)], axis=1, keys=[0, 1]).duplicated()
    if len(repeats := names[repeated & (names != "")]):
        raise table.refusal(
            repeats, "has more than one row. Reduce the table to one row per participant."
        )


def count_in_several_groups(table: Table) -> int:
    if not table.has("participant"):
        return 0
    names = table.column("participant")
    return int(names[names.duplicated() & (names != "")].nunique())


def count_flow(table: Table, declared: list[str]) -> list[Flow]:
    conditions, statuses = table.column("condition"), _statuses(table)
    counts = Counter(zip(conditions, statuses, strict=True))
    found = sorted(set(conditions), key=lambda key: (not key, key))
    flow = []
    for key in dict.fromkeys([*declared, *found]):
        by_status = {status: counts[key, status] for status in STATUS_LABELS}
        flow.append(Flow(key or None, sum(by_status.values()), by_status))
    return flow


def count_simulated(table: Table) -> int:
    return int(read_flags(table, "simulated").sum()) if table.has("simulated") else 0


def count_versions(table: Table) -> dict[str, int]:
    if not table.has("version"):
        return {}
    counts = Counter(version for version in table.column("version") if version)
    return dict(sorted(counts.items(), key=lambda item: (len(item[0]), item[0])))


def _statuses(table: Table) -> pd.Series:
    return table.column("status").str.casefold()
