"""A ledger as a table for a spreadsheet."""

import csv
from typing import IO

from studyplatform.results.csv_files import FORMULA_STARTS
from studyplatform.results.ledger import Ledger

COLUMNS = (
    "submission", "recruiter_id", "reference", "place", "reason", "status", "bonus", "bonus_state",
    "notes",
)  # fmt: skip


def write_ledger(ledger: Ledger, file: IO[str]) -> None:
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for entry in ledger.entries:
        row, bonus = entry.submission, entry.bonus
        cells = [
            row.external_id,
            entry.person,
            entry.run.participant.code if entry.run else "",
            entry.place.value,
            entry.reason + " You decided on its place." * entry.is_decided,
            row.status,
            *((bonus.amount, bonus.state) if bonus else ("", "")),
            " ".join(entry.notes),
        ]
        writer.writerow("'" * cell.startswith(FORMULA_STARTS) + cell for cell in cells)
