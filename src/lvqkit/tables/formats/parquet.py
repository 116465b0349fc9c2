"""Parquet."""

import base64
import io
import json
import re

import polars as pl

from lvqkit._base.limits import check_limit, check_shape
from lvqkit.tables.formats.parquet_footer import Footer
from lvqkit.tables.grid import Grid
from lvqkit.tables.typed_columns import TypedColumns

_DAMAGED = "The Parquet file is damaged or incomplete. Copy or write it again."
_ARROW = b"ARROW:schema"  # a key, which polars passes over in lower case
_OFFSET = re.compile(rb"(?<=\x06\0\0\0)[-+]\d\d:\d\d(?=\0)")  # a time zone such as +05:30, in Arrow's schema


def read_parquet(data: bytes) -> Grid:
    try:
        footer = Footer(data)
        data = _for_polars(data, footer)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise ValueError(_DAMAGED) from None
    check_shape(footer.n_rows, footer.n_columns)
    check_limit("LVQKIT_MAX_CELLS", footer.n_values)
    check_limit("LVQKIT_MAX_BYTES", footer.n_bytes)
    try:
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise ValueError(_DAMAGED) from None
    # A text that many cells share is stored once, and polars too has not copied it yet.
    texts = (column for column in frame if column.dtype in (pl.String, pl.Categorical, pl.Enum))
    check_limit(
        "LVQKIT_MAX_BYTES", sum(int(text.cast(pl.String).str.len_bytes().cast(pl.Int64).sum()) for text in texts)
    )
    columns, in_pandas = TypedColumns(frame.columns, len(frame)), _pandas_types(footer)
    for place, column in enumerate(frame.get_columns()):
        was = in_pandas.get(column.name, "")
        if column.dtype.is_integer() and ("period[" in was or "timedelta" in was):  # it would pass for a measurement
            columns.put_unreadable(place, column.is_null().to_numpy())
            continue
        if column.name in footer.wide_decimals and column.dtype == pl.Binary:
            column = _decimals(column, footer.wide_decimals[column.name].scale)
        columns.put_polars(place, column)
        if was.startswith("categorical") and place not in columns.declared:
            columns.declare_category(place)
    return columns.grid()


def _for_polars(data: bytes, footer: Footer) -> bytes:
    """Without the types that make polars panic: a fixed offset becomes UTC, and a wide decimal its bytes."""
    content, schema = footer.content, footer.noted.get(_ARROW, b"")
    for decimal in reversed(footer.wide_decimals.values()):
        content = content[: decimal.annotation.start] + content[decimal.annotation.stop :]
    if schema:
        types = _OFFSET.sub(b"+00:00", base64.b64decode(schema))
        content = content.replace(schema, base64.b64encode(types))
    if footer.wide_decimals:
        content = content.replace(_ARROW, _ARROW.lower())
    return data if content == footer.content else footer.replaced(data, content)


def _decimals(column: pl.Series, scale: int) -> pl.Series:
    numbers = [None if cell is None else float(f"{int.from_bytes(cell, signed=True)}e{-scale}") for cell in column]
    return pl.Series(column.name, numbers, dtype=pl.Float64)


def _pandas_types(footer: Footer) -> dict[str, str]:
    """Parquet has no type for periods or for categories of numbers, so pandas notes them beside the table."""
    try:
        noted = json.loads(footer.noted[b"pandas"])["columns"]
        return {column["field_name"]: f"{column['pandas_type']} {column['numpy_type']}" for column in noted}
    except (KeyError, TypeError, ValueError):
        return {}
