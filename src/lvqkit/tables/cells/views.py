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

_CHUNK = 2**21  # cells that are converted at a time


@dataclass(frozen=True, kw_only=True)
class View(Grid):
    """A grid that has no cells of its own."""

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
    """A view of some of the source's columns as rows."""

    source: Grid
    places: Array  # each stored row's column in the source, rising

    @classmethod
    def of(cls, source: Grid, places: Array) -> "Turned":
        return cls(**_grid_fields(len(places), len(source), source), source=source, places=places)

    def at(self, rows: Array, columns: Array) -> pl.Series:
        return self.source.at(columns, self.places[self.rows[rows]])

    def fill(self, values: Array) -> Array:
        places = self.places[self.rows]
        text_at = []
        for first, chunk, others in _float_chunks(self.source, places):
            rows = slice(*np.searchsorted(places, [first, first + len(chunk)]))
            in_use = chunk if len(places[rows]) == len(chunk) else chunk[places[rows] - first]
            values[:, rows] = in_use.T
            columns, features = np.divmod(others, self.width)
            used = np.isin(columns + first, places)
            text_at.append(features[used] * len(self) + np.searchsorted(places, columns[used] + first))
        return np.concatenate(text_at)

    def stored_numbers(self) -> Array:
        stored = self.source.stored_numbers()
        return stored[self.places[self.rows]].T if stored.ndim else stored


@dataclass(frozen=True, kw_only=True)
class Spread(View):
    """A view of one column of a long table, spread over samples and features."""

    source: Grid
    place: int
    index: Array  # (features, stored rows): the source's row, or -1
    absent: float  # what a cell without a row holds

    @classmethod
    def of(cls, source: Grid, place: int, index: Array, absent: float) -> "Spread":
        fields = _grid_fields(index.shape[1], len(index), source)
        return cls(**fields, source=source, place=place, index=index, absent=absent)

    def at(self, rows: Array, columns: Array) -> pl.Series:
        index = self.index[columns, self.rows[rows]].ravel()
        cells = self.source.at(index, np.array(self.place))
        return cells.set(pl.Series(index < 0), "" if np.isnan(self.absent) else f"{self.absent:g}")

    def fill(self, values: Array) -> Array:
        first, chunk, others = next(_float_chunks(self.source, np.array([self.place])))
        index = self.index if len(self) == len(self.lines) else self.index[:, self.rows]
        for column, rows in zip(values, index, strict=True):
            column[:] = chunk[self.place - first][rows]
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
        """Put two grids side by side. `data` is the one that holds the measurements."""
        return cls(
            **_grid_fields(len(left), left.width + right.width, data, data.transposed),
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
        rows, columns = (indices.ravel() for indices in np.broadcast_arrays(self.rows[rows], columns))
        is_right = columns >= self.left.width
        left = self.left.at(rows[~is_right], columns[~is_right])
        right = self.right.at(rows[is_right], columns[is_right] - self.left.width)
        order = np.where(is_right, len(left) + np.cumsum(is_right), np.cumsum(~is_right)) - 1
        return pl.concat([left, right]).gather(order)

    def fill(self, values: Array) -> Array:
        text_at = []
        for first, part in ((0, self.left.take(self.rows)), (self.left.width, self.right.take(self.rows))):
            part_values = values[first : first + part.width]
            if isinstance(part, View):
                others = part.fill(part_values)
            else:
                part_values[:], others = part.floats()
            text_at.append(first * len(self) + others)
        return np.concatenate(text_at)

    def stored_numbers(self) -> Array:
        parts = self.left.take(self.rows), self.right.take(self.rows)
        return np.vstack([np.broadcast_to(part.stored_numbers(), (part.width, len(self))) for part in parts])


def _grid_fields(n_rows: int, width: int, source: Grid, transposed: bool = True) -> dict[str, Any]:
    """The fields of `Grid` for a view of this shape."""
    check_shape(n_rows, width)
    rows = np.arange(n_rows)
    cells = pl.Series(dtype=pl.String)
    return {
        "cells": cells,
        "width": width,
        "rows": rows,
        "lines": rows + 1,
        "transposed": transposed,
        "is_typed": source.is_typed,
    }


def _float_chunks(source: Grid, places: Array) -> Iterator[tuple[int, Array, Array]]:
    """For each chunk of the columns that cover `places`: the index of its first column, and its `floats`."""
    if type(source) is not Grid:
        yield 0, *source.floats()
        return
    n_stored = len(source.lines)
    end = int(places[-1]) + 1
    step = max(1, _CHUNK // n_stored)
    for first in range(places[0], end, step):
        yield first, *source.floats_of(first, min(step, end - first))
