"""A column as text: its levels, as labels or as indicators."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Guess, Message, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import label_form, loose, missing_spellings, tidy
from lvqkit.tables.cells.typed_grid import TypedGrid
from lvqkit.tables.cells.views import View
from lvqkit.tables.options import Reading

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]{1,3})?")


@dataclass(frozen=True)
class Levels:
    """A column as text: its different values, sorted, and for each row the index of its own or -1 if missing."""

    names: list[str]
    codes: Array

    @classmethod
    def of(cls, body: Grid, column: int, reading: Reading, known: Sequence[str] = ()) -> "Levels":
        """Read a column's levels. `known` are levels even if they look like missing values, as a blank or NA does."""
        text = body.column(column)
        raw = text.unique().to_list()
        missing = set(missing_spellings(reading, among_numbers=False))
        if "-" not in reading.not_missing and not any(set(level) == {"+"} for level in raw):
            missing.add("-")
        never_missing = set(raw) - {""} if body.declared.get(column) == kinds.CATEGORY else set()
        given_as_missing = {text.strip().lower() for text in reading.missing} - {""}
        if isinstance(body, TypedGrid | View):  # which spells -999.0 as -999
            given_as_missing |= set(map(_level, given_as_missing))
            missing |= given_as_missing
        never_missing = {level for level in never_missing.union(known) if level.lower() not in given_as_missing}
        spelled = {level: _level(level) for level in raw if level in never_missing or level.lower() not in missing}
        names = sorted(set(spelled.values()))
        index = {name: i for i, name in enumerate(names)}
        codes = [index[spelled[level]] if level in spelled else -1 for level in raw]
        return cls(names, text.replace_strict(raw, codes, return_dtype=pl.Int64).to_numpy())

    @classmethod
    def of_feature(cls, body: Grid, column: int, reading: Reading) -> "Levels":
        """Read a feature's levels. If it has only one, a blank is a level too, since that is all the information."""
        levels = cls.of(body, column, reading)
        if len(levels.unified().names) == 1 and "" not in reading.missing:
            return cls.of(body, column, reading, [""])
        return levels

    def unified(self) -> "Levels":
        """Merge the spellings of each level into the commonest of them."""
        sizes = np.bincount(self.codes[self.codes >= 0], minlength=len(self.names))
        commonest: dict[str, str] = {}
        for index in np.argsort(-sizes, kind="stable"):
            commonest.setdefault(label_form(self.names[index]), self.names[index])
        if len(commonest) == len(self.names):
            return self
        return self.renamed([commonest[label_form(name)] for name in self.names])

    @property
    def indicated(self) -> Array:
        """The codes of the levels that get an indicator: all of them or, of two, the second."""
        first = 1 if len(self.names) == 2 else 0
        return np.arange(first, len(self.names))

    def renamed(self, new_names: Sequence[str]) -> "Levels":
        """Give each level a new name. Those that get the same name become one."""
        names = sorted(set(new_names))
        index = {name: i for i, name in enumerate(names)}
        return Levels(names, np.array([*(index[name] for name in new_names), -1])[self.codes])

    def as_labels(self) -> Array:
        """The rows' labels: whole numbers as integers, many fractions as floats, else text. Not valid in a gap."""
        names = pl.Series(self.names, dtype=pl.String)
        numbers = names.cast(pl.Float64, strict=False)
        if names.str.contains(r"^(0|-?[1-9][0-9]{0,17})$").all():
            return names.cast(pl.Int64).to_numpy()[self.codes]
        if not numbers.has_nulls() and len(names) > 10 and names.str.contains(".", literal=True).any():
            return numbers.to_numpy()[self.codes]
        return np.array(self.names)[self.codes]


def _level(text: str) -> str:
    """The standard spelling of a level: 1, 1. and 1.0 are one, whichever program wrote the file."""
    whole = re.fullmatch(r"(-?\d+)([.,]0{0,2}|\.0{4,})", text)
    if not whole and re.fullmatch(r"-?\d\.\d+[eE][-+]\d\d", text) and float(text).is_integer():
        return str(int(float(text)))
    return whole[1] if whole else tidy(text)


def unified(levels: Levels, name: str, notes: list[Message]) -> Levels:
    """`Levels.unified`, with a note if it changed anything in the column of this name."""
    merged = levels.unified()
    if others := sorted(set(levels.names) - set(merged.names)):
        kept = next(level for level in merged.names if label_form(level) == label_form(others[0]))
        text = "In {name}, {other} is read as {kept}, since they differ only in case or spacing."
        if len(others) > 1:
            text += " The same goes for {more}."
        facts: dict[str, Any] = {"other": quoted(others[0]), "kept": quoted(kept), "more": listed(others[1:])}
        notes.append(Guess("spelling", text, columns=[name], name=quoted(name), **facts))
    return merged


def indicators(codes: Array, wanted: Array) -> Array:
    """The indicator of each wanted code, codes x rows, with NaN where the level is missing."""
    return np.where(codes < 0, np.nan, codes == wanted[:, None])


def index_among(text: str, known: list[str]) -> int:
    """The place of the same text or of the only one that differs in case, spacing or needless zeros, or -1."""
    if text in known:
        return known.index(text)
    alike = [i for i, other in enumerate(known) if loose(other) == loose(text) or label_form(other) == label_form(text)]
    # A data frame has read a file's 2.50 as 2.5, and its 01 as 1.
    if not alike and all(_PLAIN_NUMBER.fullmatch(level) for level in (text, *known)):
        numbers = [Decimal(level) for level in known]
        alike = [i for i, number in enumerate(numbers) if number == Decimal(text) and len(set(numbers)) == len(known)]
    return alike[0] if len(alike) == 1 else -1
