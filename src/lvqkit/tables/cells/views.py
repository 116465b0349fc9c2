"""Grids that show the cells of others in another arrangement, without copying them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.limits import check_shape
from lvqkit._base.notes import quoted
from lvqkit.tables.cells.grid import Grid

_BLOCK = 2**21  # cells that are converted at a time


@dataclass(frozen=True, kw_only=True)
class View(Grid):
    def fill(self, values: Array) -> Array:
        """As `floats`, but into a given array, so that the numbers of a large table exist only once."""
        raise NotImplementedError

    def floats(self) -> tuple[Array, Array]:
        values = np.empty((self.width, len(self)))
        return values, np.sort(self.fill(values))

    def column(self, column: int) -> pl.Series:
        return self.at(np.arange(len(self)), np.array(column))


@dataclass(frozen=True, kw_only=True)
class Turned(View):
    """Some of the source's columns as rows."""

    source: Grid
    places: Array  # each stored row's column in the source, rising

    @classmethod
    def of(cls, source: Grid, places: Array) -> "Turned":
        return cls(**_shape(len(places), len(source), source), source=source, places=places)

    def at(self, rows: Array, columns: Array) -> pl.Series:
        return self.source.at(columns, self.places[self.rows[rows]])

    def fill(self, values: Array) -> Array:
        places, found = self.places[self.rows], []
        for first, part, others in _blocks(self.source, places):
            rows = slice(*np.searchsorted(places, [first, first + len(part)]))
            values[:, rows] = (part if len(places[rows]) == len(part) else part[places[rows] - first]).T
            columns, features = np.divmod(others, self.width)
            used = np.isin(columns + first, places)
            found.append(features[used] * len(self) + np.searchsorted(places, columns[used] + first))
        return np.concatenate(found)

    def stored_numbers(self) -> Array:
        stored = self.source.stored_numbers()
        return stored[self.places[self.rows]].T if stored.ndim else stored


@dataclass(frozen=True, kw_only=True)
class Spread(View):
    """One of the source's columns, spread over samples and features."""

    source: Grid
    place: int
    index: Array  # (features, stored rows): the source's row, or -1
    absent: float  # what a cell without a row holds

    @classmethod
    def of(cls, source: Grid, place: int, index: Array, absent: float) -> "Spread":
        return cls(**_shape(index.shape[1], len(index), source), source=source, place=place, index=index, absent=absent)

    def at(self, rows: Array, columns: Array) -> pl.Series:
        index = self.index[columns, self.rows[rows]].ravel()
        cells = self.source.at(index, np.array(self.place))
        return cells.set(pl.Series(index < 0), "" if np.isnan(self.absent) else f"{self.absent:g}")

    def fill(self, values: Array) -> Array:
        first, part, others = next(_blocks(self.source, np.array([self.place])))
        index = self.index if len(self) == len(self.lines) else self.index[:, self.rows]
        for column, rows in zip(values, index, strict=True):
            column[:] = part[self.place - first][rows]
        values[index < 0] = self.absent
        columns, rows = np.divmod(others, len(self.source))
        return np.flatnonzero(np.isin(index, rows[columns + first == self.place])) if len(others) else others

    def stored_numbers(self) -> Array:
        stored = self.source.stored_numbers()
        return stored[self.place][self.index[:, self.rows]] if stored.ndim else stored


@dataclass(frozen=True, kw_only=True)
class Beside(View):
    """Two grids of the same samples, side by side. Messages call a row by its sample."""

    left: Grid
    right: Grid
    samples: Sequence[str]

    @classmethod
    def of(cls, left: Grid, right: Grid, samples: Sequence[str], data: Grid) -> "Beside":
        """`data` is the one that holds the measurements."""
        return cls(
            **_shape(len(left), left.width + right.width, data, data.transposed),
            categorical=left.categorical | {left.width + column for column in right.categorical},
            declared={**left.declared, **{left.width + column: kind for column, kind in right.declared.items()}},
            left=left,
            right=right,
            samples=samples,
        )

    def row_name(self, row: int) -> str:
        return quoted(self.samples[self.rows[row]])

    def row_names(self) -> Array:
        return np.array([self.row_name(row) for row in range(len(self))], dtype=object)

    def where(self, row: int, name: str) -> str:
        return f"Sample {self.row_name(row)}, {quoted(name)}"

    def at(self, rows: Array, columns: Array) -> pl.Series:
        rows, columns = (one.ravel() for one in np.broadcast_arrays(self.rows[rows], columns))
        is_right = columns >= self.left.width
        left = self.left.at(rows[~is_right], columns[~is_right])
        right = self.right.at(rows[is_right], columns[is_right] - self.left.width)
        order = np.where(is_right, len(left) + np.cumsum(is_right), np.cumsum(~is_right)) - 1
        return pl.concat([left, right]).gather(order)

    def fill(self, values: Array) -> Array:
        found = []
        for first, part in ((0, self.left.take(self.rows)), (self.left.width, self.right.take(self.rows))):
            own = values[first : first + part.width]
            if isinstance(part, View):
                others = part.fill(own)
            else:
                own[:], others = part.floats()
            found.append(first * len(self) + others)
        return np.concatenate(found)

    def stored_numbers(self) -> Array:
        parts = self.left.take(self.rows), self.right.take(self.rows)
        return np.vstack([np.broadcast_to(part.stored_numbers(), (part.width, len(self))) for part in parts])


def _shape(n_rows: int, width: int, source: Grid, transposed: bool = True) -> dict[str, Any]:
    check_shape(n_rows, width)
    rows, cells = np.arange(n_rows), pl.Series(dtype=pl.String)
    return {
        "cells": cells,
        "width": width,
        "rows": rows,
        "lines": rows + 1,
        "transposed": transposed,
        "is_typed": source.is_typed,
    }


def _blocks(source: Grid, places: Array) -> Iterator[tuple[int, Array, Array]]:
    """`floats` for runs of columns that cover `places`, each after the number of its first column."""
    if type(source) is not Grid:
        yield 0, *source.floats()
        return
    stored, end = len(source.lines), int(places[-1]) + 1
    for first in range(places[0], end, step := max(1, _BLOCK // stored)):
        yield first, *source.floats_of(first, min(step, end - first))
