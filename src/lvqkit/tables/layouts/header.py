"""Find a table's header, by its marks or by telling it from titles and from data."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import COMMENT, MISSING, MISSING_AMONG_NUMBERS, NUMBER_LIKE, loose
from lvqkit.tables.layouts.margins import body_from, check_lengths, header_names, row_at_line
from lvqkit.tables.options import Reading

STORED = -1  # in place of a row, for names that the format keeps apart
_TOP = 30  # rows in which a layout's marks are looked for
_SIDE = 200  # and columns
_WINDOW_ROWS = 300
_WINDOW_SIDE = 20  # columns at each side
_MEASUREMENT = re.compile(r"[<>≤≥~]?=?\s*[-+−$€£]?\s*\d")


class KnownByHeader(ABC):
    """The base of the layouts that are recognised by the names in their header."""

    @abstractmethod
    def is_header(self, names: list[str]) -> bool:
        """Whether a row that begins with these cells is the layout's header."""

    def header_row(self, grid: Grid, reading: Reading) -> int | None:
        return marked_row(grid, reading, self.is_header)

    def fits(self, grid: Grid, reading: Reading) -> bool:
        return self.header_row(grid, reading) is not None

    def body_and_names(self, grid: Grid, reading: Reading, notes: list[Message]) -> tuple[Grid, list[str]]:
        return below(grid, self.header_row(grid, reading), reading, notes)


def top_rows(grid: Grid, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    """The rows that could be a layout's header, and their first cells."""
    if grid.names is not None:
        yield STORED, list(grid.names[:_SIDE])
    elif reading.header != 0:
        rows = np.array([row_at_line(grid, reading.header)]) if reading.header else np.arange(min(len(grid), _TOP))
        width = min(grid.width, _SIDE)
        cells = grid.at(rows[:, None], np.arange(width)).to_list()
        yield from ((row, cells[i * width : (i + 1) * width]) for i, row in enumerate(rows.tolist()))


def marked_row(grid: Grid, reading: Reading, is_header: Callable[[list[str]], object]) -> int | None:
    """The first of the top rows that `is_header` accepts, if any."""
    return next((row for row, cells in top_rows(grid, reading) if is_header(cells)), None)


def first_full_row(grid: Grid, reading: Reading) -> int:
    """The header's row by default: the one that was given, or else the first full one that could hold names."""
    if grid.names is not None:
        return STORED
    if reading.header:
        return row_at_line(grid, reading.header)
    window = Window(grid)
    return next((row for row in range(len(window.text)) if window.is_full(row) and window.may_name(row)), 0)


def below(grid: Grid, header: int | None, reading: Reading, notes: list[Message]) -> tuple[Grid, list[str]]:
    """The rows below a header, by default the first full row, and its names."""
    if grid.names is not None:
        return grid, list(grid.names)
    header = first_full_row(grid, reading) if header is None else header
    body = body_from(grid, header, header + 1, reading, notes)
    names = header_names(grid, header, body, notes)
    check_lengths(body, names)
    return body, names


class Window:
    """The top rows of a grid and its outermost columns: enough to tell names from data."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        rows = np.arange(min(len(grid), _WINDOW_ROWS))
        columns = np.arange(grid.width)
        if grid.width > 2 * _WINDOW_SIDE:
            columns = np.r_[columns[:_WINDOW_SIDE], columns[-_WINDOW_SIDE:]]
        self.text = grid.at(rows[:, None], columns).to_numpy().reshape(len(rows), -1)
        self.filled = self.text != ""
        self.is_number = self._where(NUMBER_LIKE.fullmatch)
        missing = MISSING | MISSING_AMONG_NUMBERS
        self.is_word = ~self.is_number & ~self._where(lambda text: text.lower() in missing)
        lower = slice(len(rows) // 2, None)
        self.numeric = self.is_number[lower].sum(axis=0) > self.is_word[lower].sum(axis=0)  # a mask of the columns
        self.usual_n_filled = float(np.median(self.filled[lower].sum(axis=1)))
        self.is_comment = np.array([bool(COMMENT.match(text)) for text in self.text[:, 0]])
        counts: list[Counter[str]] = [Counter(column) for column in self.text.T]
        self.recurs = np.array([[counts[j][text] > 1 for j, text in enumerate(row)] for row in self.text])

    def _where(self, test: Callable[[str], object]) -> Array:
        return np.vectorize(lambda text: bool(test(text)), otypes=[bool])(self.text)

    def is_full(self, row: int) -> bool:
        """Whether a row has more than half the usual number of filled cells."""
        return self.filled[row].sum() > 0.5 * self.usual_n_filled

    def is_data(self, row: int) -> bool:
        """Whether a row looks like those further down."""
        if self.is_comment[row] or not self.is_full(row):
            return False
        n_words = (self.is_word[row] & self.numeric).sum()
        n_known_levels = (self.recurs[row] & self.is_word[row]).sum()
        return n_words == 0 and (self.is_number[row].any() or n_known_levels > 0) and not self._counts_up(row)

    def _counts_up(self, row: int) -> bool:
        """Whether a row's numbers run one way, unlike the next row's. They are then names: wavelengths, or 0, 1, 2."""

        def rises(row: int) -> bool:
            values = pl.Series(self.text[row, self.numeric].tolist(), dtype=pl.String).cast(pl.Float64, strict=False)
            steps = {np.sign(b - a) for a, b in pairwise(values.drop_nulls())}
            if steps not in ({1}, {-1}):
                return False
            return values.count() >= 10 or values.to_list() == list(range(max(3, len(values))))

        return row + 1 < len(self.text) and rises(row) and not rises(row + 1)

    def holds(self, row: int, names: set[str]) -> bool:
        """Whether a full row holds one of these names, in loose form, and not as a level that recurs in its column."""
        if not names or not self.is_full(row) or any(loose(t) in names for t in self.text[row, self.recurs[row]]):
            return False
        cells = loose("\0".join(self.grid.row(row))).split("\0")  # one call for a row of many thousands
        return not names.isdisjoint(cells)

    def header(self, names: set[str]) -> int | None:
        """The row that is most like a header, if any. It should hold one of `names`, in loose form."""
        rows = range(len(self.text))
        first_data = next((row for row in rows if self.is_data(row)), min(len(rows), 2))
        # Titles may hold numbers too, so a row with a wanted name counts even a little below the first "data".
        above = [row for row in range(min(len(rows), first_data + 10)) if self.is_full(row)]
        named = [row for row in above if self.holds(row, names)]
        above_data = [row for row in above if row < first_data]
        candidates = [row for row in named or above_data if self.may_name(row)]
        return max(candidates, key=lambda r: (not self.is_comment[r], len({*self.text[r]} - {""})), default=None)

    def may_name(self, row: int) -> bool:
        """Whether a row may be the header. A comment may, as in "#OTU ID", if it has a cell for each column."""
        return not self.is_comment[row] or bool((self.filled[row] >= self.filled[len(self.text) // 2 :].any(0)).all())

    def describes_columns(self, row: int) -> bool:
        """Whether a row gives units or types: words where numbers belong, and nothing that a sample would have."""
        return (
            (self.is_word[row] & self.numeric).any()
            and not (self.recurs[row] & self.is_word[row]).any()
            and not any(_MEASUREMENT.match(text) and "/" not in text for text in self.text[row])
            and (self.is_word[row] & self.numeric).sum() >= min(2, self.numeric.sum())
        )
