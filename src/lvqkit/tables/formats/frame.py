"""Data frames. A pandas frame is read without pyarrow, which it need not have."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import narwhals as nw
import numpy as np
import polars as pl
from narwhals.typing import IntoFrame

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.typed_columns import TypedColumns
from lvqkit.tables.cells.typed_grid import EXACT
from lvqkit.tables.options import Reading

if TYPE_CHECKING:
    import pandas as pd

_ONLY_FOR_FILES = ("sheet", "hidden", "separator", "encoding", "header", "last_row")


def read_frame(source: IntoFrame, reading: Reading) -> Grid:
    # Narwhals refuses repeated names, and needs pyarrow to turn a pandas frame into a polars one.
    if nw.dependencies.is_pandas_dataframe(source):
        grid = _of_pandas(source, reading.transpose)
    else:
        grid = _of_polars(collected(source))
    for name in _ONLY_FOR_FILES:
        if getattr(reading, name) is not None and not (name == "encoding" and reading.other_sources):
            text = "The option {option} is for files, and this is a data frame."
            raise InputError(Note("option_for_files", text, "Leave it out.", option=Option(name)))
    if not len(grid) or not grid.width:
        raise InputError(f"The data frame has no {'columns' if len(grid) else 'rows'}. Check how it was made.")
    return replace(grid, is_frame=True)


def collected(source: IntoFrame) -> pl.DataFrame:
    """Any data frame that narwhals knows, lazy or not, as a polars one."""
    frame = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise InputError(f"A table is a path, or a pandas or polars data frame, not {type(source).__name__}.")
    return frame.to_polars()


def _of_polars(frame: pl.DataFrame) -> Grid:
    columns = TypedColumns(frame.columns, len(frame))
    for place, column in enumerate(frame.get_columns()):
        if column.dtype == pl.Boolean:  # spelled as in Python, whichever library holds it
            column = column.cast(pl.String).str.to_titlecase()
        columns.put_polars(place, column)
    return replace(columns.grid(), name_of_line=_by_position)


def _of_pandas(frame: "pd.DataFrame", transpose: bool) -> Grid:
    if frame.columns.nlevels > 1:
        raise InputError(
            "The data frame's columns have several levels of names. Give each one name, as with "
            "frame.set_axis([' '.join(map(str, names)) for names in frame.columns], axis=1)."
        )
    if transpose and frame.index.inferred_type in ("string", "categorical"):  # the features' names
        frame = frame.reset_index(allow_duplicates=True)
    dtypes = list(frame.dtypes)
    columns = TypedColumns(["" if name is None else str(name) for name in frame.columns], len(frame))
    # Many columns at a time: one by one, a wide frame takes ten times as long.
    is_number = np.array([dtype.kind in "iuf" for dtype in dtypes], dtype=bool)
    columns.numbers[is_number] = frame.iloc[:, is_number].to_numpy(dtype=float, na_value=np.nan, copy=True).T
    integers = np.flatnonzero([dtype.kind in "iu" for dtype in dtypes])
    is_number[integers] = ~(np.abs(columns.numbers[integers]) >= EXACT).any(axis=1)
    others = frame.iloc[:, ~is_number].astype(object)
    cells = others.to_numpy(copy=True)
    cells[others.isna().to_numpy(dtype=bool)] = None
    is_category: dict[str, bool] = {}
    for place, column in zip(np.flatnonzero(~is_number).tolist(), cells.T, strict=True):
        columns.put_objects(place, column.tolist())
        name = dtypes[place].name
        if name not in is_category:
            is_category[name] = _is_categorical(frame.iloc[:0, place])
        if is_category[name]:
            columns.declare_category(place)
    has_number_names = any(isinstance(name, int | np.integer) for name in frame.columns)
    return replace(columns.grid(), name_of_line=_by_label(frame.index), has_number_names=has_number_names)


def _is_categorical(column: "pd.Series") -> bool:
    return isinstance(nw.from_native(column, series_only=True).dtype, nw.Categorical | nw.Enum)


def _by_position(line: int) -> str:
    return f"{line - 1} (from 0)"


def _by_label(index: "pd.Index") -> Callable[[int], str]:
    """A function that names a row by its label in the index, or by its position if labels repeat."""

    def name(line: int) -> str:
        if not index.is_unique:
            return _by_position(line)
        label = index[line - 1 : line].tolist()[0]
        return repr(label) if isinstance(label, str) else str(label)

    return name
