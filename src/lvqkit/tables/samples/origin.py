"""Where a table's rows came from, kept after its cells have gone."""

from dataclasses import dataclass

import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Private
from lvqkit.tables.cells.views import Beside
from lvqkit.tables.layout import Layout


@dataclass(frozen=True)
class Origin:
    lines: Array  # as the user counts them
    identifiers: dict[str, pl.Series]
    transposed: bool
    is_by_name: bool

    @classmethod
    def of(cls, layout: Layout, identifiers: list[str]) -> "Origin":
        body = layout.body
        return cls(
            body.row_names(),
            {name: body.column(layout.columns[name]) for name in identifiers},
            body.transposed,
            isinstance(body, Beside),
        )

    def take(self, rows: Array) -> "Origin":
        identifiers = {name: cells.gather(rows) for name, cells in self.identifiers.items()}
        return Origin(self.lines[rows], identifiers, self.transposed, self.is_by_name)

    def place(self, row: int) -> Private:
        """A row within a sentence. A matrix knows its samples by name, which a page that is passed on omits."""
        line = self.lines[row]
        if self.is_by_name:
            return Private(f"sample {line}", f"sample {row + 1} of those analysed")
        noun = "column" if self.transposed else "row"
        # A data frame's rows go by their index, which may hold names too.
        return Private(
            f"{noun} {line}", f"{noun} {row + 1} of those analysed" if isinstance(line, str) else f"{noun} {line}"
        )

    def row_name(self, row: int) -> str:
        return f"{'Column' if self.transposed else 'Row'} {self.lines[row]}"
