"""Python's many containers as plain numbers and labels. Every estimator, selector and helper comes through here."""

from typing import Any

import narwhals as nw
import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import quoted


def is_frame(X: Any) -> bool:
    """Whether X is a pandas or Polars data frame."""
    return nw.dependencies.is_pandas_dataframe(X) or nw.dependencies.is_polars_dataframe(X)


def plain_rows(X: Any) -> Any:
    """X as numbers, with NaN for every kind of missing cell.

    A frame stays one, for its names. Whatever else is wrong is left for scikit-learn to name.
    """
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(np.result_type(X.dtype, np.float32)), np.nan)
    if nw.dependencies.is_pandas_dataframe(X):
        return X if all(map(_is_numpy_number, set(X.dtypes))) else _pandas_numbers(X)
    if nw.dependencies.is_polars_dataframe(X):
        return X if all(dtype.is_float() for dtype in X.dtypes) else type(X)([_polars_numbers(column) for column in X])
    if isinstance(X, np.ndarray) and X.dtype == object:
        is_missing = np.frompyfunc(_is_missing, 1, 1)(X).astype(bool)
        return np.where(is_missing, np.nan, X)
    return X


def plain_labels(y: Any) -> Any:
    """The labels in their own type, where scikit-learn would turn nullable integers and booleans into floats.

    Refuses a missing label.
    """
    if isinstance(y, np.ma.MaskedArray):
        y = np.where(y.mask, np.array(None), y.data) if y.mask.any() else y.data
    has_foreign_dtype = hasattr(y, "to_numpy") and hasattr(y, "dtype") and not isinstance(y.dtype, np.dtype)
    if not (has_foreign_dtype or isinstance(y, list) or getattr(y, "dtype", None) == np.dtype(object)):
        return y
    labels = np.array(list(y) if has_foreign_dtype else y, dtype=object)
    for row, label in enumerate(labels.ravel()):
        if _is_missing(label):
            raise InputError(f"Input y contains NaN or None at row {row}. Leave out the rows that have no label.")
    if not has_foreign_dtype:
        return y
    is_text = len(labels) > 0 and isinstance(labels[0], str)
    return labels if is_text else np.array(labels.tolist())


def _is_missing(value: Any) -> bool:
    """Whether a cell is NaN, None, or a missing value of pandas or of a masked array."""
    is_nan = isinstance(value, float) and value != value
    return is_nan or value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def _is_numpy_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biufc"


def _pandas_numbers(frame: Any) -> Any:
    """A pandas frame as floats. Refuses a column of dates, durations, or anything else that is not numbers."""
    values = np.empty(frame.shape, order="F")
    for i, (name, column) in enumerate(frame.items()):
        try:
            if column.dtype.kind in "mM":
                raise TypeError
            cells = column if column.dtype.kind in "biuf" else column.astype(object)
            values[:, i] = cells.to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError):
            raise _not_numbers(name, column.dtype) from None
    return type(frame)(values, frame.index, frame.columns)


def _polars_numbers(column: Any) -> Any:
    """A Polars column as floats. Refuses one that has a cell which is not a number."""
    from polars import Boolean, Null, String

    if column.dtype.is_numeric() or column.dtype in (Boolean, Null, String):
        numbers = column.cast(float, strict=False)
        if numbers.null_count() == column.null_count():
            return numbers
    raise _not_numbers(column.name, column.dtype)


def _not_numbers(name: object, dtype: object) -> InputError:
    """The error for a column that does not hold numbers."""
    return InputError(
        f"The column {quoted(str(name))} ({dtype}) does not hold numbers. Leave it out, or read the frame with "
        "lvqkit.read_table, which turns categories into indicators and leaves out dates."
    )
