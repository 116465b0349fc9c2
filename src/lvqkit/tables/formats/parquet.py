"""Parquet."""

import base64
import io
import json
import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit, check_shape
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.typed_columns import TypedColumns

_DAMAGED = "The Parquet file is damaged or incomplete. Copy or write it again."
_ODD_TYPE = "The Parquet file has {}, which cannot be read. Write it again with that column as {}, or without it."
_ODD_OFFSET = re.compile(rb"\x06\0\0\0[-+]\d\d:(?!00)\d\d\0")  # a time zone such as +05:30, in Arrow's schema
_MOST_DIGITS = 38  # of a decimal in polars


def read_parquet(data: bytes) -> Grid:
    try:
        metadata = pl.read_parquet_metadata(io.BytesIO(data))
        schema = _schema(data, metadata)
        n_rows = _checked_size(data, schema)
        plain = [name for name, dtype in schema.items() if not _is_opaque(dtype)]
        frame = pl.read_parquet(io.BytesIO(data), columns=plain) if plain else pl.DataFrame()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        if "Decimal256" in str(error):
            raise InputError(_ODD_TYPE.format("a 256-bit decimal", "float64")) from None
        raise InputError(_DAMAGED) from None
    columns = TypedColumns(list(schema), n_rows)
    pandas_types = _pandas_types(metadata)
    for place, (name, dtype) in enumerate(schema.items()):
        pandas_type = pandas_types.get(name, "")
        is_coded_time = dtype.is_integer() and (
            "period[" in pandas_type or "timedelta" in pandas_type
        )  # no measurement
        if _is_opaque(dtype) or is_coded_time:
            columns.put_unreadable(place, np.zeros(n_rows, dtype=bool))
            continue
        columns.put_polars(place, frame.get_column(name))
        if pandas_type.startswith("categorical") and place not in columns.declared:
            columns.declare_category(place)
    return columns.grid()


def _is_opaque(dtype: pl.DataType) -> bool:
    """Whether a type is nested or binary. Such a column is no feature, and is never unpacked."""
    return dtype.is_nested() or dtype == pl.Binary


def _schema(data: bytes, metadata: Mapping[str, str]) -> Mapping[str, pl.DataType]:
    """Read the columns' types, and refuse those at which polars would panic."""
    try:
        arrow_schema = base64.b64decode(metadata.get("ARROW:schema", ""))
    except ValueError:
        raise InputError(_DAMAGED) from None
    if _ODD_OFFSET.search(arrow_schema):
        raise InputError(_ODD_TYPE.format("times at a fixed offset such as +05:30", "UTC"))
    schema = pl.read_parquet_schema(io.BytesIO(data))
    if any(isinstance(dtype, pl.Decimal) and dtype.precision > _MOST_DIGITS for dtype in schema.values()):
        raise InputError(_ODD_TYPE.format("a 256-bit decimal", "float64"))
    return schema


def _checked_size(data: bytes, schema: Mapping[str, pl.DataType]) -> int:
    """The number of rows. A small file can unpack to any size, so its text is measured piece by piece."""
    file = pl.scan_parquet(io.BytesIO(data))
    n_rows = file.select(pl.len()).collect().item()
    check_shape(n_rows, len(schema))
    lengths = [
        pl.nth(place).cast(pl.String).str.len_bytes().cast(pl.Int64).sum()
        for place, dtype in enumerate(schema.values())
        if dtype in (pl.String, pl.Categorical, pl.Enum)
    ]
    if lengths:
        check_limit("LVQKIT_MAX_BYTES", sum(file.select(lengths).collect(engine="streaming").row(0)))
    return n_rows


def _pandas_types(metadata: Mapping[str, str]) -> dict[str, str]:
    """The types that pandas notes beside the table, since Parquet has none for periods or categories of numbers."""
    try:
        columns = json.loads(metadata["pandas"])["columns"]
        return {column["field_name"]: f"{column['pandas_type']} {column['numpy_type']}" for column in columns}
    except (KeyError, TypeError, ValueError):
        return {}
