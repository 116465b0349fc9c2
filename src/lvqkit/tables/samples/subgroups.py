"""The subgroups of the rows: the levels of a column, or the two sides of a condition."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, counted, quoted
from lvqkit.tables.cells.kinds import MOST_LEVELS
from lvqkit.tables.cells.spellings import for_column
from lvqkit.tables.checks.label_leaks import is_of_other_classes
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.contrasts import SIGN, condition, meets

_OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def read_subgroups(layout: Layout, given: Sequence[str], reading: Reading, notes: list[Message]) -> dict[str, Array]:
    """For each subgroup that is given, the level of each row, or an empty text."""
    subgroups = {}
    for text in given:
        name, sign, value = _parts(text, Finder(layout))
        levels = _levels(layout, name, reading)
        if sign:
            is_met = meets(layout, name, sign, [value], reading, "subgroup")
            cells = np.where(is_met, name + sign + value, name + _OPPOSITE[sign] + value)
        else:
            _check_count(name, levels)
            cells = np.array(levels.names)[levels.codes]
        subgroups[name + sign + value] = np.where(levels.codes < 0, "", cells)
        if n_blank := int((levels.codes < 0).sum()):
            message = "In no subgroup of {name}, since it is empty there: {rows}."
            notes.append(Note("no_subgroup", message, name=quoted(name), rows=counted(n_blank, "row")))
    return subgroups


def stages(layout: Layout, given: Sequence[str], y: Array, reading: Reading) -> Iterator[Message]:
    """Guess that a subgroup's column is no feature if a class has it empty, or has one level that is its own."""
    classes = np.unique(y, return_inverse=True)[1]
    for name in subgroup_columns(layout, given):
        codes = _levels(layout, name, reading).codes
        by_class = [np.unique(codes[classes == c]) for c in range(classes.max() + 1)]
        is_empty = any((present == [-1]).all() for present in by_class)
        is_apart = any(len(present) == 1 and len(np.unique(y[codes == present[0]])) == 1 for present in by_class)
        if is_empty or is_apart or is_of_other_classes(np.where(codes < 0, np.nan, codes), classes, is_named=True):
            text = "{name} is no feature, since it is not recorded for a whole class."
            yield Guess("left_out", text, columns=[name], answers=[Option("keep", name)], name=quoted(name))


def subgroup_columns(layout: Layout, given: Sequence[str]) -> list[str]:
    """The columns that the subgroups name, each once."""
    return list(dict.fromkeys(_parts(text, Finder(layout))[0] for text in given))


def _parts(text: str, finder: Finder) -> tuple[str, str, str]:
    """A subgroup's column, sign and value. A plain column has neither of the last two."""
    if finder.get(text) is None and SIGN.search(text):
        return condition(text, finder, "subgroup")
    return finder.find(text, "subgroup"), "", ""


def _levels(layout: Layout, name: str, reading: Reading) -> Levels:
    return Levels.of(layout.body, layout.columns[name], for_column(reading, name)).unified()


def _check_count(name: str, levels: Levels) -> None:
    """Refuse a subgroup's column that has no level, or too many."""
    if not 0 < len(levels.names) <= MOST_LEVELS:
        text = "{name} has {count:,} different values, and {@subgroup} takes from 1 to {most}."
        remedy = "Cut a measurement in two, as with {@subgroup=example}."
        facts: dict[str, Any] = {
            "name": quoted(name),
            "count": len(levels.names),
            "most": MOST_LEVELS,
            "example": f"{name}>=65",
        }
        raise InputError(Note("bad_subgroup", text, remedy, answers=[Option("subgroup")], columns=[name], **facts))
