"""A sample sheet, and the search for the column of it that names a table's samples."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.numbers import read_numbers
from lvqkit.tables.cells.typed_grid import TypedGrid
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.names import Match, Names, match

_ROW_NUMBER = re.compile(r"column_\d+|unnamed.*|x|\.\.\.1|#|no\.?|nr\.?|n|idx|index|row.*|.*order", re.IGNORECASE)
_FEWEST = 3  # names in common that are no accident


@dataclass(frozen=True)
class Join:
    """How a table's names match the keys in one column of a sheet."""

    key: str  # the sheet's column
    keys: Names
    names: Names
    match: Match
    rival: str | None = None  # another column, which pairs the samples differently

    @property
    def is_by_numbers(self) -> bool:
        return self.keys.are_numbers or self.names.are_numbers

    def check(self) -> None:
        """Refuse the join if another column, or another pairing of the names, is as good."""
        if self.rival is not None:
            text = "The sheet's columns {names} both match the samples, and give them different rows."
            remedy = "Name the right one with {@sample_key}."
            both = listed([self.key, self.rival])
            raise InputError(Note("ambiguous_key", text, remedy, answers=[Option("sample_key")], names=both))
        if self.match.rivals is None:
            return
        (name, key), (other_name, other_key) = self.match.rivals
        names = [self.names.written[i] for i in dict.fromkeys([name, other_name])]
        keys = [self.keys.written[i] for i in dict.fromkeys([key, other_key])]
        remedy = "Give each sample one row in the sheet, under the name that it has in the table"
        answers = [Option("long")]
        if len(set(names)) > 1:
            remedy += "; if each has several columns, give the words that mark the right ones as {@block}"
            marks = (name.removeprefix(keys[0]).removesuffix(keys[0]).strip() for name in names)
            answers = [Option("block", mark if mark not in ("", *names) else None) for mark in marks]
        elif len(names) > 1:
            remedy = "Give each sample a name of its own; if the table has a row for each measurement, {pass} {@long}"
        text = "The match is ambiguous: the table has {names} where the sheet's {key} has {keys}."
        facts: dict[str, Any] = {"names": " and ".join(map(quoted, names)), "keys": " and ".join(map(quoted, keys))}
        raise InputError(Note("ambiguous_sample", text, remedy + ".", answers=answers, key=quoted(self.key), **facts))


def could_name_samples(name: str, cells: Names, is_first: bool) -> bool:
    """Whether a column could name the samples.

    Numbers match other numbers by accident, and to join by row numbers is to join by order.
    """
    if not cells.are_numbers:
        return cells.count > 0
    in_order = any(cells.written == list(map(str, range(i, i + len(cells.written)))) for i in (0, 1))
    if _ROW_NUMBER.fullmatch(name) and (in_order or not is_first):
        return False
    return is_first or kinds.named_as_identifier(name, 11, 0)


def best_joins(joins: list[Join]) -> list[Join]:
    """The best join, and then those that come near it. Text is better evidence than numbers."""
    most = max((join.match.size for join in joins), default=0)
    near = [join for join in joins if 2 * join.match.size >= most]
    near = [join for join in near if not join.is_by_numbers] or near
    return sorted(near, key=lambda join: (-join.match.size, join.match.is_partial, join.match.rivals is not None))


def disagree(first: Join, second: Join) -> bool:
    """Whether the second join is unambiguous, and gives some sample another row than the first does."""
    rows = dict(first.match.pairs)
    return second.match.rivals is None and any(rows.get(name, key) != key for name, key in second.match.pairs)


@dataclass(frozen=True)
class Sheet:
    """A sample sheet, which has a row for each sample."""

    layout: Layout
    key: str | None  # if the user has named it

    @cached_property
    def keys(self) -> dict[str, Names]:
        """The columns that could name the samples."""
        body = self.layout.body
        columns = {name: Names(body.column(place).to_list()) for name, place in self.layout.columns.items()}
        if self.key is not None:
            return {self.key: columns[self.key]}
        first = next(iter(columns))
        return {name: cells for name, cells in columns.items() if could_name_samples(name, cells, name == first)}

    def join(self, names: Names) -> Join | None:
        """The best join of these names to a column of the sheet; None if no column has enough of them."""
        joins = [Join(key, keys, names, match(names, keys)) for key, keys in self.keys.items()]
        joins = [join for join in joins if join.match.size >= max(1, min(_FEWEST, names.count, join.keys.count))]
        if not joins:
            return None
        best, *others = best_joins(joins)
        rival = next((other.key for other in others if disagree(best, other)), None)
        return Join(best.key, best.keys, names, best.match, rival)

    def no_match(self, shown: str) -> InputError:
        """The refusal of a table that matches no column of the sheet. `shown` says what the table has."""
        columns = self.keys or {
            name: Names(self.layout.body.column(i)[:3].to_list()) for name, i in self.layout.columns.items()
        }
        key = max(columns, key=lambda name: len(set(columns[name].written)))
        text = "No column of the sample sheet matches the table's samples. "
        text += "The table has {shown}; the sheet's {key} has {keys}."
        remedy = "Give the samples the same names in both. A column of plain numbers may need {@sample_key}."
        keys = listed(columns[key].written, 3)
        return InputError(
            Note("no_match", text, remedy, answers=[Option("sample_key")], shown=shown, key=quoted(key), keys=keys)
        )

    def cells(self, names: list[str], rows: Array, reading: Reading) -> Grid:
        """The cells of these columns in these rows, blank for row -1.

        Fractions become numbers here, since the table may have another decimal mark.
        """
        body = self.layout.body
        places = [self.layout.columns[name] for name in names]
        numbers = read_numbers(body, reading)
        values = np.full((len(places), len(rows)), np.nan)
        texts: dict[int, pl.Series] = {}
        declared = {i: kinds.CATEGORY for i, place in enumerate(places) if place in body.categorical}
        for i, place in enumerate(places):
            column = numbers.values[place]
            is_plain = place not in {*numbers.doubts, *numbers.units, *body.declared} and i not in declared
            has_text = len(numbers.text_rows(place)) or len(numbers.limit_rows(place))
            if is_plain and not has_text and (np.floor(column) < column).any():
                values[i] = np.append(column, np.nan)[rows]
            else:
                texts[i] = body.column(place).extend_constant("", 1).gather(rows)
        declared |= {i: body.declared[place] for i, place in enumerate(places) if place in body.declared}
        return TypedGrid.of(names, values, texts, declared)
