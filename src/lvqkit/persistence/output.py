"""Results as the bytes of JSON and CSV files."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any


def json_bytes(result: Mapping[str, object]) -> bytes:
    """A result as an indented JSON file."""
    return (json.dumps(result, indent=2) + "\n").encode()


def csv_bytes(columns: Mapping[str, Iterable[object]]) -> bytes:
    """Named columns as a CSV file with a header."""
    header = list(columns)
    rows = zip(*columns.values(), strict=True)
    return csv_rows(chain([header], rows))


def csv_rows(rows: Iterable[Iterable[object]]) -> bytes:
    """Rows of cells as a CSV file that is safe to open in a spreadsheet."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_cell, row) for row in rows)
    text = buffer.getvalue()
    # Excel takes a file without a byte-order mark for the system's code page, and other programs stumble over one.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    """A value as it is written: NaN as an empty cell, and text that a spreadsheet would run after an apostrophe."""
    if isinstance(value, float):
        return "" if value != value else value
    if isinstance(value, str) and (value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))):
        is_number = value[0] in "+-" and value[1:].replace(".", "", 1).isdecimal()
        return value if is_number else "'" + value
    return value


def with_identifiers(identifiers: Mapping[str, list[Any]], results: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Put the columns that tell the rows apart, or else the rows' numbers, in front of some columns of results."""
    if not identifiers:
        n_rows = len(next(iter(results.values())))
        identifiers = {"row": list(range(1, n_rows + 1))}
    renamed = {f"{name} (input)" if name in results else name: cells for name, cells in identifiers.items()}
    return renamed | results
