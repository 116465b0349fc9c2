"""Bounds on what a file may unpack to and on what a model may need, so that too much is refused before it is taken."""

import os

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note

# For each environment variable: its default, and what it counts.
_LIMITS = {
    "LVQKIT_MAX_BYTES": (2_000_000_000, "bytes when unpacked"),
    "LVQKIT_MAX_CELLS": (500_000_000, "cells"),
    "LVQKIT_MAX_SHEET_CELLS": (50_000_000, "cells between the corners of a sheet"),
    "LVQKIT_MAX_COLUMNS": (1_000_000, "columns"),
    "LVQKIT_MAX_CLASSES": (100, "classes"),
    "LVQKIT_MAX_LEVELS": (500, "levels"),
    "LVQKIT_MAX_PROTOTYPES": (2_000, "prototypes"),
    "LVQKIT_MAX_MEMORY": (8_000_000_000, "bytes of memory"),
}


def limit(name: str) -> int:
    """The limit of this name: that of the environment variable, or else the default."""
    default, _ = _LIMITS[name]
    given = os.environ.get(name, default)
    try:
        return int(float(given))
    except (ValueError, OverflowError):
        raise InputError(f"The environment variable {name} must be a number, not {given!r}.") from None


class LimitError(InputError):
    """The input is past a stated limit, and may otherwise be sound."""


def check_limit(name: str, amount: int, subject: str = "The file has", remedy: str = "") -> None:
    """Refuse an amount above the limit of this name. `remedy` is a message's template."""
    most = limit(name)
    if amount > most:
        _, things = _LIMITS[name]
        text = "{subject} more than the limit of {most:,} {things}."
        remedy += " If it really is that large, raise the limit with the environment variable {name}."
        raise LimitError(Note("too_large", text, remedy.strip(), subject=subject, most=most, things=things, name=name))


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a table with too many columns or cells."""
    check_limit("LVQKIT_MAX_COLUMNS", n_columns)
    check_limit("LVQKIT_MAX_CELLS", n_rows * n_columns)
