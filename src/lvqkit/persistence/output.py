"""Results as the bytes of JSON and CSV files."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any


def json_bytes(result: Mapping[str, object]) -> bytes:
    return (json.dumps(result, indent=2) + "\n").encode()


def csv_bytes(columns: Mapping[str, Iterable[object]]) -> bytes:
    return csv_rows(chain([columns], zip(*columns.values(), strict=True)))


def csv_rows(rows: Iterable[Iterable[object]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(map(_cell, row) for row in rows)
    # Excel takes a file without a byte-order mark for the system's code page, and other programs stumble over one.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    """NaN as an empty cell, and an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, float):
        return "" if value != value else value
    if isinstance(value, str) and (value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))):
        is_number = value[0] in "+-" and value[1:].replace(".", "", 1).isdecimal()
        return value if is_number else "'" + value
    return value


def with_identifiers(identifiers: Mapping[str, list[Any]], results: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Columns of results, after those that tell the rows apart or else the rows' numbers."""
    identifiers = identifiers or {"row": list(range(1, len(next(iter(results.values()))) + 1))}
    return {f"{name} (input)" if name in results else name: cells for name, cells in identifiers.items()} | results
