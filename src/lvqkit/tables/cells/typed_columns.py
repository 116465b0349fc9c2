"""Sort the cells of typed columns into numbers and text, and say what kind of column a type stands for."""

import datetime
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cache
from numbers import Integral, Real

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.typed_grid import EXACT, TypedGrid, spelled

_TEXT = "text"


class TypedColumns:
    """Takes a table's columns in any order, and makes a grid of them."""

    def __init__(self, names: Sequence[str], n_rows: int) -> None:
        self.names = names
        self.numbers = np.full((len(names), n_rows), np.nan)
        self.texts: dict[int, pl.Series] = {}
        self.declared: dict[int, str] = {}

    def grid(self) -> TypedGrid:
        return TypedGrid.of(self.names, self.numbers, self.texts, self.declared)

    def put_polars(self, place: int, column: pl.Series) -> None:
        """Store a polars column at this place, as its type says."""
        dtype = column.dtype
        if dtype.is_numeric():
            # NumPy has no type for these two, and their digits give the nearest float.
            too_wide = dtype.is_decimal() or "128" in str(dtype)
            self.numbers[place] = (column.cast(pl.String).cast(pl.Float64) if too_wide else column).to_numpy()
            if not dtype.is_float() and (np.abs(self.numbers[place]) >= EXACT).any():
                self.texts[place] = column.cast(pl.String)
        elif dtype in (pl.Object, pl.Duration):
            self.put_objects(place, column.to_list())
        elif dtype.is_temporal():
            self.texts[place] = column.cast(pl.String)
            self.declared[place] = kinds.DATE
        elif dtype in (pl.Categorical, pl.Enum):
            self.texts[place] = column.cast(pl.String)
            self.declared[place] = kinds.CATEGORY
        elif dtype in (pl.String, pl.Boolean, pl.Null):
            self.texts[place] = column.cast(pl.String)
        else:
            self.put_unreadable(place, column.is_null().to_numpy())

    def put_objects(self, place: int, cells: Sequence[object]) -> None:
        """Store a column of Python objects, in which None is missing.

        Each cell keeps its own type, so that a slip among numbers is refused as in a file.
        """
        kind_of = {cls: _kind_of_type(cls) for cls in set(map(type, cells)) - {type(None)}}
        cell_kinds = set(kind_of.values())
        if cell_kinds == {kinds.UNREADABLE}:
            self.put_unreadable(place, np.array([cell is None for cell in cells]))
            return
        if kinds.NUMBER in cell_kinds:
            numeric = {cls for cls, kind in kind_of.items() if kind == kinds.NUMBER}
            self.numbers[place] = [cell if type(cell) in numeric else np.nan for cell in cells]
            if cell_kinds == {kinds.NUMBER} and not (np.abs(self.numbers[place]) >= EXACT).any():
                return
            cells = [None if type(cell) in numeric and not _is_long(cell) else cell for cell in cells]
        if set(kind_of) != {str}:
            cells = [None if cell is None else _as_text(cell) for cell in cells]
        self.texts[place] = pl.Series(cells, dtype=pl.String)
        if len(cell_kinds) == 1 and cell_kinds.isdisjoint([_TEXT, kinds.NUMBER]):
            self.declared[place] = cell_kinds.pop()

    def put_unreadable(self, place: int, is_missing: Array) -> None:
        """Store a placeholder for a column that cannot be read, so that those after it keep their positions."""
        self.texts[place] = pl.Series(np.where(is_missing, "", "(...)"), dtype=pl.String)
        self.numbers[place] = np.nan
        self.declared[place] = kinds.UNREADABLE

    def declare_category(self, place: int) -> None:
        """Make a stored column a category, with its numbers spelled as levels."""
        levels = spelled(self.numbers[place])
        self.texts[place] = self.texts[place].fill_null(levels) if place in self.texts else levels
        self.declared[place] = kinds.CATEGORY


@cache
def _kind_of_type(cls: type) -> str:
    by_type: Mapping[str, tuple[type, ...]] = {
        _TEXT: (str, bool, np.bool_),
        kinds.DATE: (datetime.date, datetime.time, np.datetime64),
        kinds.DURATION: (datetime.timedelta, np.timedelta64),
        kinds.NUMBER: (Real, Decimal),
        kinds.UNREADABLE: (list, tuple, set, frozenset, dict, bytes, complex, np.complexfloating, np.ndarray),
    }
    # By name, since pandas need not be installed.
    other = {"Period": kinds.DATE, "Interval": kinds.INTERVAL}.get(cls.__name__, _TEXT)
    return next((kind for kind, types in by_type.items() if issubclass(cls, types)), other)


def _is_long(number: object) -> bool:
    """Whether a number is too long for a float. It may be an identifier, which needs its digits."""
    return isinstance(number, Integral | Decimal) and abs(float(number)) >= EXACT


def _as_text(cell: object) -> str:
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.datetime) else str(cell)
