"""Tell a header from titles and from data."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import COMMENT, MISSING, MISSING_AMONG_NUMBERS, NUMBER_LIKE, loose

_WINDOW_ROWS, _WINDOW_SIDE = 300, 20
_MEASUREMENT = re.compile(r"[<>≤≥~]?=?\s*[-+−$€£]?\s*\d")


class Window:
    """The top rows of a grid and its outermost columns: enough to tell names from data."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        rows, columns = np.arange(min(len(grid), _WINDOW_ROWS)), np.arange(grid.width)
        if grid.width > 2 * _WINDOW_SIDE:
            columns = np.r_[columns[:_WINDOW_SIDE], columns[-_WINDOW_SIDE:]]
        self.text = grid.at(rows[:, None], columns).to_numpy().reshape(len(rows), -1)
        self.filled = self.text != ""
        self.is_number = self._where(NUMBER_LIKE.fullmatch)
        missing = MISSING | MISSING_AMONG_NUMBERS
        self.is_word = ~self.is_number & ~self._where(lambda text: text.lower() in missing)
        lower = slice(len(rows) // 2, None)
        self.numeric = self.is_number[lower].sum(axis=0) > self.is_word[lower].sum(axis=0)
        self.usual = float(np.median(self.filled[lower].sum(axis=1)))
        self.is_comment = np.array([bool(COMMENT.match(text)) for text in self.text[:, 0]])
        counts: list[Counter[str]] = [Counter(column) for column in self.text.T]
        self.recurs = np.array([[counts[j][text] > 1 for j, text in enumerate(row)] for row in self.text])

    def _where(self, test: Callable[[str], object]) -> Array:
        return np.vectorize(lambda text: bool(test(text)), otypes=[bool])(self.text)

    def is_full(self, row: int) -> bool:
        return self.filled[row].sum() > 0.5 * self.usual

    def is_data(self, row: int) -> bool:
        """Whether a row looks like those further down."""
        if self.is_comment[row] or not self.is_full(row):
            return False
        words = (self.is_word[row] & self.numeric).sum()
        known_levels = (self.recurs[row] & self.is_word[row]).sum()
        return words == 0 and (self.is_number[row].any() or known_levels > 0) and not self._counts_up(row)

    def _counts_up(self, row: int) -> bool:
        """Numbers can be names, such as wavelengths or 0, 1, 2."""

        def rises(row: int) -> bool:
            values = pl.Series(self.text[row, self.numeric].tolist(), dtype=pl.String).cast(pl.Float64, strict=False)
            steps = {np.sign(b - a) for a, b in pairwise(values.drop_nulls())}
            return steps in ({1}, {-1}) and (
                values.count() >= 10 or values.to_list() == list(range(max(3, len(values))))
            )

        return row + 1 < len(self.text) and rises(row) and not rises(row + 1)

    def holds(self, row: int, names: set[str]) -> bool:
        if not names or not self.is_full(row) or any(loose(t) in names for t in self.text[row, self.recurs[row]]):
            return False
        return not names.isdisjoint(map(loose, self.grid.row(row)))

    def header(self, names: set[str]) -> int | None:
        rows = range(len(self.text))
        first_data = next((row for row in rows if self.is_data(row)), min(len(rows), 2))
        # Titles may hold numbers too, so a row with a wanted name counts even a little below the first "data".
        above = [row for row in range(min(len(rows), first_data + 10)) if self.is_full(row)]
        named = [row for row in above if self.holds(row, names)]
        candidates = [row for row in named or [row for row in above if row < first_data] if self.may_name(row)]
        return max(candidates, key=lambda r: (not self.is_comment[r], len({*self.text[r]} - {""})), default=None)

    def may_name(self, row: int) -> bool:
        """A comment can be the header, as in "#OTU ID", if it has a cell for each column."""
        return not self.is_comment[row] or bool((self.filled[row] >= self.filled[len(self.text) // 2 :].any(0)).all())

    def describes_columns(self, row: int) -> bool:
        """A row of units or types: words where numbers belong, and nothing that a sample would have."""
        return (
            (self.is_word[row] & self.numeric).any()
            and not (self.recurs[row] & self.is_word[row]).any()
            and not any(_MEASUREMENT.match(text) and "/" not in text for text in self.text[row])
            and (self.is_word[row] & self.numeric).sum() >= min(2, self.numeric.sum())
        )
