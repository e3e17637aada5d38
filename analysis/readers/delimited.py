"""CSV and TSV files as spreadsheets save them."""

import codecs
import csv
import io
from collections import Counter
from itertools import dropwhile, islice
from pathlib import Path

import pandas as pd

from analysis.errors import AnalysisError
from analysis.readers.table import Table

MAX_FILE_BYTES = 50_000_000
DELIMITERS = "\t;,|"  # The first wins a draw: commas also occur inside cells, tabs hardly do.
SAMPLED_ROWS = 200
SAVE_AS_CSV = 'Save it from your spreadsheet as "CSV UTF-8".'

Row = tuple[int, list[str]]


def read_bytes(path: Path) -> bytes:
    check_size(path.stat().st_size, path.name)
    return path.read_bytes()


def check_size(size_bytes: int, source: str) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise AnalysisError(
            f"{source} is larger than the limit of {MAX_FILE_BYTES // 1_000_000} MB. "
            "Keep one row per participant and only the columns to analyse."
        )


def parse_table(content: bytes, source: str) -> Table:
    text = _decode(content, source)
    delimiter = max(DELIMITERS, key=lambda candidate: _regular_rows(text, candidate))
    rows = list(dropwhile(_is_title, _split(text, delimiter, source)))
    if not rows:
        raise AnalysisError(
            f"{source} holds no table. It needs a header row that names at least two columns, "
            "separated by commas, semicolons or tabs."
        )
    (_, header), *body = rows
    while not header[-1]:
        header.pop()
    cells = [_fit(row, len(header), source) for row in body]
    numbers = [number for number, _ in body]
    return Table(pd.DataFrame(cells, index=numbers, columns=header, dtype=str), source, delimiter)


def _decode(content: bytes, source: str) -> str:
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    refusal = AnalysisError(f"{source} is not UTF-8 or UTF-16 text. {SAVE_AS_CSV}")
    try:
        text = content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        raise refusal from None
    if "\0" in text:
        raise refusal
    return text


def _regular_rows(text: str, delimiter: str) -> int:
    """Count the opening rows that this delimiter cuts into the same number of cells."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        widths = Counter(len(row) for row in islice(reader, SAMPLED_ROWS) if len(row) > 1)
    except csv.Error:
        return 0
    return max(widths.values(), default=0)


def _split(text: str, delimiter: str, source: str) -> list[Row]:
    """Return the rows that are not blank, numbered as a spreadsheet numbers them."""
    # Strict, because otherwise an unclosed quote swallows the participants below it.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    rows: list[Row] = []
    try:
        for number, cells in enumerate(reader, start=1):
            rows.append((number, [cell.strip() for cell in cells]))
    except csv.Error as error:
        raise AnalysisError(
            f"{source}, row {len(rows) + 1} cannot be read ({error}). "
            "Look there for a quotation mark that is out of place or never closed."
        ) from None
    return [row for row in rows if any(row[1])]


def _is_title(row: Row) -> bool:
    return sum(map(bool, row[1])) == 1


def _fit(row: Row, width: int, source: str) -> list[str]:
    number, cells = row
    if len(cells) < width or any(cells[width:]):
        raise AnalysisError(
            f"{source}, row {number} has {len(cells)} cell(s) but the header names {width} "
            "columns, so its values may be in the wrong columns. Correct or delete the row."
        )
    return cells[:width]
