"""The cells of a source that has types. Its numbers stay numbers, and are spelled only as levels or in messages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.limits import check_shape
from lvqkit.tables.cells.grid import Grid, stripped

EXACT = 2**53  # from here on, a float cannot tell neighbouring integers apart


@dataclass(frozen=True, kw_only=True)
class TypedGrid(Grid):
    """A grid that keeps numbers apart from text.

    `cells` has an empty column, which stands for all that are without text, and then those that have some.
    """

    numbers: Array  # (columns, stored rows), with NaN for a cell that is missing or is text
    slots: Array  # each column's place in `cells`
    name_of_line: Callable[[int], str] = str

    @classmethod
    def of(
        cls, names: Sequence[str], numbers: Array, texts: Mapping[int, pl.Series], declared: Mapping[int, str]
    ) -> "TypedGrid":
        """Make a grid of `numbers`, columns x rows, and of the `texts` of the columns that have any."""
        rows = np.arange(numbers.shape[1])
        slots = np.zeros(len(names), dtype=int)
        slots[sorted(texts)] = np.arange(len(texts)) + 1
        cells = Grid.of_columns([_blank(len(rows)), *(texts[i] for i in sorted(texts))]).cells
        names = stripped(pl.Series(names, dtype=pl.String)).to_list()
        return cls(
            cells,
            len(names),
            rows,
            rows + 1,
            names=names,
            declared=declared,
            is_typed=True,
            numbers=numbers,
            slots=slots,
        )

    def row_name(self, row: int) -> str:
        return self.name_of_line(self.line(row))

    def row_names(self) -> Array:
        lines = super().row_names()
        return lines if self.name_of_line is str else np.array([*map(self.name_of_line, lines.tolist())], dtype=object)

    def at(self, rows: Array, columns: Array) -> pl.Series:
        numbers = self.numbers[columns, self.rows[rows]].ravel()
        return stripped(self._text(rows, columns).fill_null(spelled(numbers)))

    def _text(self, rows: Array, columns: Array) -> pl.Series:
        return self.cells.gather((self.slots[columns] * len(self.lines) + self.rows[rows]).ravel())

    def column(self, column: int) -> pl.Series:
        return self.at(np.arange(len(self)), np.array(column))

    def floats(self) -> tuple[Array, Array]:
        values = self.numbers.take(self.rows, axis=1)
        with_text = np.flatnonzero(self.slots)
        parsed, others = Grid(self.cells, len(with_text) + 1, self.rows, self.lines).floats()
        values[with_text] = np.where(np.isnan(values[with_text]), parsed[1:], values[with_text])
        slots, rows = np.divmod(others, len(self))
        return values, with_text[slots - 1] * len(self) + rows

    def stored_numbers(self) -> Array:
        return ~np.isnan(self.numbers)[:, self.rows]

    def flipped(self, names: Sequence[str]) -> "TypedGrid":
        check_shape(self.width, len(self) + 1)
        rows = np.arange(self.width)
        width = len(self) + 1
        text = self._text(np.arange(len(self))[:, None], rows)
        return TypedGrid(
            pl.concat([_blank(self.width), pl.Series(names, dtype=pl.String), text]),
            width,
            rows,
            rows + 1,
            transposed=True,
            is_typed=True,
            numbers=np.vstack([np.full(self.width, np.nan), self.numbers[:, self.rows].T]),
            slots=np.arange(width) + 1,
            name_of_line=(lambda line: repr(names[line - 1])) if self.is_frame else str,
        )


def spelled(numbers: Array) -> pl.Series:
    """Numbers as text, with null for NaN. Whole ones get no point, since one missing cell makes integers floats."""
    floats = pl.Series(numbers, dtype=pl.Float64, nan_to_null=True)
    whole = pl.Series((np.abs(numbers) < EXACT) & (numbers == np.floor(numbers)))
    return floats.cast(pl.Int64, strict=False).cast(pl.String).zip_with(whole, floats.cast(pl.String))


def _blank(length: int) -> pl.Series:
    return pl.Series(dtype=pl.String).clear(length)
