"""Where a table's rows came from, kept after its cells have gone."""

from dataclasses import dataclass

import polars as pl

from lvqkit._base.arrays import Array
from lvqkit.tables.layout import Layout


@dataclass(frozen=True)
class Origin:
    lines: Array  # as the user counts them
    identifiers: dict[str, pl.Series]
    transposed: bool

    @classmethod
    def of(cls, layout: Layout, identifiers: list[str]) -> "Origin":
        body = layout.body
        return cls(body.row_names(), {name: body.column(layout.columns[name]) for name in identifiers}, body.transposed)

    def take(self, rows: Array) -> "Origin":
        identifiers = {name: cells.gather(rows) for name, cells in self.identifiers.items()}
        return Origin(self.lines[rows], identifiers, self.transposed)

    def row_name(self, row: int) -> str:
        return f"{'Column' if self.transposed else 'Row'} {self.lines[row]}"
