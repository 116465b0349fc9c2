"""Python's many containers as plain numbers and labels. Every estimator, selector and helper comes through here."""

from typing import Any

import narwhals as nw
import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import quoted


def is_frame(X: Any) -> bool:
    return nw.dependencies.is_pandas_dataframe(X) or nw.dependencies.is_polars_dataframe(X)


def plain_rows(X: Any) -> Any:
    """With NaN for every kind of missing cell. A frame stays one, for its names; what is wrong otherwise is left for
    scikit-learn to name."""
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(np.result_type(X.dtype, np.float32)), np.nan)
    if nw.dependencies.is_pandas_dataframe(X):
        return X if all(map(_is_plain, set(X.dtypes))) else _pandas_numbers(X)
    if nw.dependencies.is_polars_dataframe(X):
        return X if all(dtype.is_float() for dtype in X.dtypes) else type(X)([_polars_numbers(column) for column in X])
    if isinstance(X, np.ndarray) and X.dtype == object:
        return np.where(np.frompyfunc(_is_missing, 1, 1)(X).astype(bool), np.nan, X)
    return X


def plain_labels(y: Any) -> Any:
    """In their own type: scikit-learn would turn nullable integers and booleans into floats."""
    if isinstance(y, np.ma.MaskedArray):
        y = np.where(y.mask, np.array(None), y.data) if y.mask.any() else y.data
    is_foreign = hasattr(y, "to_numpy") and hasattr(y, "dtype") and not isinstance(y.dtype, np.dtype)
    if not (is_foreign or isinstance(y, list) or getattr(y, "dtype", None) == np.dtype(object)):
        return y
    labels = np.array(list(y) if is_foreign else y, dtype=object)
    for row in (row for row, label in enumerate(labels.ravel()) if _is_missing(label)):
        raise InputError(f"Input y contains NaN or None at row {row}. Leave out the rows that have no label.")
    if not is_foreign:
        return y
    return labels if any(isinstance(label, str) for label in labels[:1]) else np.array(labels.tolist())


def _is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float) and value != value
    return is_nan or value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biufc"


def _pandas_numbers(frame: Any) -> Any:
    values = np.empty(frame.shape, order="F")
    for i, (name, column) in enumerate(frame.items()):
        try:
            if column.dtype.kind in "mM":
                raise TypeError
            values[:, i] = (column if column.dtype.kind in "biuf" else column.astype(object)).to_numpy(
                float, na_value=np.nan
            )
        except (TypeError, ValueError):
            raise _not_numbers(name, column.dtype) from None
    return type(frame)(values, frame.index, frame.columns)


def _polars_numbers(column: Any) -> Any:
    from polars import Boolean, Null, String

    if column.dtype.is_numeric() or column.dtype in (Boolean, Null, String):
        numbers = column.cast(float, strict=False)
        if numbers.null_count() == column.null_count():
            return numbers
    raise _not_numbers(column.name, column.dtype)


def _not_numbers(name: object, dtype: object) -> InputError:
    return InputError(
        f"The column {quoted(str(name))} ({dtype}) does not hold numbers. Leave it out, or read the frame with "
        "lvqkit.read_table, which turns categories into indicators and leaves out dates."
    )
