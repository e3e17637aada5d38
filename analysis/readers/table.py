"""A table whose cells are still text, so that nothing has been guessed about them."""

from dataclasses import dataclass, replace

import pandas as pd

from analysis.errors import AnalysisError
from analysis.readers.names import find_name, fold, quote


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame
    """Stripped text, "" where blank. The index holds the row numbers that messages cite."""
    source: str
    delimiter: str = ","

    def __len__(self) -> int:
        return len(self.cells)

    def has(self, name: str) -> bool:
        return any(fold(column) == fold(name) for column in self.cells.columns)

    def name_of(self, wanted: str) -> str:
        """Return the header's spelling of a column that occurs exactly once."""
        columns = list(self.cells.columns)
        name = find_name(wanted, columns, kind="column", where=self.source)
        if columns.count(name) > 1:
            raise AnalysisError(
                f"{self.source} has {columns.count(name)} columns called {quote(name)}. "
                "Give each its own name."
            )
        return name

    def column(self, wanted: str) -> pd.Series:
        return self.cells[self.name_of(wanted)]

    def where(self, keep: pd.Series) -> "Table":
        return replace(self, cells=self.cells.loc[keep.to_numpy(dtype=bool)])

    def refusal(self, offending: pd.Series, problem: str) -> AnalysisError:
        """Build the error for the first of some offending cells of one column."""
        return AnalysisError(
            f"{self.source}, row {offending.index[0]}, column {quote(str(offending.name))}: "
            f"{quote(offending.iloc[0])} {problem}"
        )
