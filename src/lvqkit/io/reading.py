"""The overrides for reading a file, and the notes on what was guessed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

WARNING = "Warning: "


@dataclass(frozen=True)
class Reading:
    """None leaves a choice to the reader. See `read_table`."""

    transpose: bool = False
    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    last_row: int | None = None
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    detection_limits: str | None = None


def listed(items: Iterable[Any], most: int = 6) -> str:
    """For a message: the first few items, text in quotes."""
    shown = [quoted(item) if isinstance(item, str) else str(item) for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 80 else f"'{text[:77]}...'"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
