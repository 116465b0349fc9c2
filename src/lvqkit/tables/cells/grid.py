"""A file's cells as text, whatever its format."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.limits import check_shape
from lvqkit._base.notes import quoted

_PADDING = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"
_CHUNK = 2**18  # cells that are converted at a time
_PROBE = 4096  # rows that show whether a column comes in runs
_TOP = 2**16  # rows that often hold every different text of a column


def stripped(text: pl.Series) -> pl.Series:
    """Remove the padding around each cell, and make a null an empty text."""
    return text.str.strip_chars(_PADDING).fill_null("")


@dataclass(frozen=True)
class Grid:
    """A rectangle of cells.

    All are in one series, column after column, so that 50,000 columns cost no more than 50,000 rows.
    """

    cells: pl.Series
    width: int
    rows: Array  # the stored rows that are still in use, rising
    lines: Array  # for each stored row, its number in the file
    lengths: Array | None = None  # for each stored row of a text file, how many cells it had
    names: Sequence[str] | None = None  # of the columns, if the format keeps them apart from the rows
    categorical: frozenset[int] = frozenset()  # columns that the format declares to be categories
    declared: Mapping[int, str] = field(default_factory=dict)  # the kinds that follow from columns' types
    titles: Mapping[str, str] = field(default_factory=dict)  # the format's own labels for the columns, by name
    transposed: bool = False
    is_typed: bool = False  # the format stores numbers as numbers, so a point in one is a decimal mark
    is_frame: bool = False
    has_number_names: bool = False  # a frame's columns are named by integers, which look like positions

    @classmethod
    def of_records(cls, records: Sequence[Sequence[str]], lines: Sequence[int]) -> "Grid":
        """Make a grid of rows that may differ in length. `lines` are their numbers in the file."""
        lengths = np.array([len(record) for record in records], dtype=int)
        width = int(lengths.max(initial=0))
        check_shape(len(records), width)
        cells = pl.Series(list(chain.from_iterable(zip_longest(*records))), dtype=pl.String)
        return cls(cells, width, np.arange(len(records)), np.array(lines, dtype=int), lengths)

    @classmethod
    def of_columns(cls, columns: Sequence[pl.Series]) -> "Grid":
        rows = np.arange(len(columns[0]) if columns else 0)
        cells = pl.concat(columns, rechunk=len(rows) < 5000) if columns else pl.Series(dtype=pl.String)
        return cls(cells, len(columns), rows, rows + 1)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Array | slice) -> "Grid":
        """Keep these rows, with their numbers in the file. No cell is copied."""
        return replace(self, rows=self.rows[rows])

    def line(self, row: int) -> int:
        return int(self.lines[self.rows[row]])

    def row_name(self, row: int) -> str:
        """What a message calls this row."""
        return str(self.line(row))

    def row_names(self) -> Array:
        return self.lines[self.rows]

    def where(self, row: int, name: str) -> str:
        """A cell's place, as the user sees the file."""
        if self.transposed:
            return f"Row {quoted(name)}, column {self.row_name(row)}"
        return f"Row {self.row_name(row)}, column {quoted(name)}"

    def at(self, rows: Array, columns: Array) -> pl.Series:
        """The cells at these rows and columns, without their padding. The indices broadcast."""
        return stripped(self.cells.gather((columns * len(self.lines) + self.rows[rows]).ravel()))

    def row(self, row: int) -> pl.Series:
        return self.at(np.array([row]), np.arange(self.width))

    def column(self, column: int) -> pl.Series:
        return stripped(self._stored(column))

    def _stored(self, column: int) -> pl.Series:
        return self._in_use(self.cells.slice(column * len(self.lines), len(self.lines)))

    def _in_use(self, cells: pl.Series) -> pl.Series:
        return cells.slice(int(self.rows[0]), len(self)) if self._is_unbroken else cells.gather(self.rows)

    @property
    def _is_unbroken(self) -> bool:
        return len(self) > 0 and self.rows[-1] - self.rows[0] == len(self) - 1

    def _unstripped(self, column: int) -> pl.Series:
        """A column's cells, perhaps with their padding."""
        cells = self._stored(column) if type(self) is Grid else self.column(column)
        return cells.fill_null("")

    def rows_with(self, column: int, text: str) -> Array:
        """The indices of the rows that have this text in this column."""
        # Stripping a long column is slow, so only the cells that could hold the text are stripped.
        cells = self._unstripped(column)
        is_padded = (cells < "!") | (cells > "~")  # or empty
        could_match = is_padded | cells.str.starts_with(text) if text else is_padded
        rows = could_match.arg_true()
        return rows.filter(stripped(cells.gather(rows)) == text).to_numpy().astype(int)

    def codes(self, column: int) -> tuple[pl.Series, Array]:
        """A column's different texts in the order of their first rows, and for each row the index of its text."""
        written, codes = _coded(self._unstripped(column))
        texts = stripped(written)
        if texts.equals(written):
            return texts, codes
        levels = texts.unique(maintain_order=True)
        return levels, texts.cast(pl.Enum(levels)).to_physical().to_numpy()[codes]

    def floats(self) -> tuple[Array, Array]:
        """Convert the plainly written numbers.

        Returns them as columns x rows, with NaN elsewhere, and the flat indices of the cells that hold something else.
        """
        n_stored = len(self.lines)
        values = np.empty((self.width, len(self)))
        step = max(1, _CHUNK // max(n_stored, 1))
        rows = slice(self.rows[0], self.rows[-1] + 1) if self._is_unbroken else self.rows

        def convert(first: int) -> Array:
            text = self.cells.slice(first * n_stored, step * n_stored)
            chunk = values[first : first + step]
            chunk[:] = text.cast(pl.Float64, strict=False).to_numpy().reshape(-1, n_stored)[:, rows]
            is_other = np.isnan(chunk)
            if text.has_nulls():
                is_other &= text.is_not_null().to_numpy().reshape(-1, n_stored)[:, rows]
            return first * len(self) + np.flatnonzero(is_other)

        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            return values, np.concatenate(list(pool.map(convert, range(0, self.width, step))))

    def floats_of(self, first: int, width: int) -> tuple[Array, Array]:
        """`floats` for a run of columns, of a grid that is neither typed nor a view."""
        n_stored = len(self.lines)
        return Grid(self.cells.slice(first * n_stored, width * n_stored), width, self.rows, self.lines).floats()

    def stored_numbers(self) -> Array:
        """A mask of the cells that never were text, in a shape that broadcasts to columns x rows."""
        return np.array(False)

    def without_blank_rows(self) -> "Grid":
        blank = self.rows_with(0, "") if self.width else np.arange(len(self))
        first = 1
        while len(blank) and first < self.width:
            columns = np.arange(first, min(2 * first + 1, self.width))
            is_empty = (self.at(blank, columns[:, None]) == "").to_numpy().reshape(len(columns), -1)
            blank = blank[is_empty.all(axis=0)]
            first += len(columns)
        return replace(self, rows=np.delete(self.rows, blank)) if len(blank) else self

    def flipped(self, names: Sequence[str]) -> "Grid":
        """Transpose the grid. Each column becomes a row, which begins with its name."""
        check_shape(self.width, len(self) + 1)
        others = self.at(np.arange(len(self))[:, None], np.arange(self.width))
        cells = pl.concat([pl.Series(names, dtype=pl.String), others])
        rows = np.arange(self.width)
        return Grid(cells, len(self) + 1, rows, rows + 1, transposed=True, is_typed=self.is_typed)


def _coded(cells: pl.Series) -> tuple[pl.Series, Array]:
    """The different texts in the order of their first cells, and for each cell the index of its text."""
    # A sorted long table repeats a text for many rows, and comparing neighbours is cheaper than hashing them.
    lengths = None
    if len(cells) > _PROBE and len(cells[:_PROBE].rle()) < _PROBE / 8:
        runs = cells.rle().struct.unnest()
        cells = runs["value"].alias(cells.name)
        lengths = runs["len"].to_numpy()
    # If the top rows repeat themselves, they often hold every text, which saves a pass.
    written = cells[:_TOP].unique(maintain_order=True)
    coded = cells.cast(pl.Enum(written), strict=False) if len(written) < _TOP / 2 else None
    if coded is None or coded.has_nulls():
        written = cells.unique(maintain_order=True)
        coded = cells.cast(pl.Enum(written))
    codes = coded.to_physical().to_numpy()
    return written, codes if lengths is None else np.repeat(codes, lengths)
