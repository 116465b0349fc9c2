"""Which rows are compared: `where`, then `merge`, then `classes`."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Exclusion, Message, Note, Option, Private, counted, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.numbers import read_numbers
from lvqkit.tables.cells.spellings import for_column
from lvqkit.tables.checks.missing_codes import is_code
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels, index_among
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading

_ORDERS: dict[str, Callable[[Array, float], Array]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
SIGN = re.compile(r"[!<>=]=|[<>=]")
_MOST_LISTED = 30


@dataclass(frozen=True)
class Filtered:
    """The rows that meet the conditions of `where`, and the columns that those name."""

    layout: Layout
    columns: list[str]  # of the conditions
    compared: dict[str, Array]  # the numbers of those that were compared by size, in all rows of the file


def filtered(layout: Layout, where: Sequence[str], reading: Reading, notes: list[Message]) -> Filtered:
    """Keep the rows that meet every condition."""
    conditions = defaultdict(list)
    for text in where:
        name, sign, value = condition(text, Finder(layout), "where")
        conditions[name, sign, "" if sign == "=" else value].append(value)
    kept = np.ones(len(layout.body), dtype=bool)
    for (name, sign, _), values in conditions.items():
        is_met = meets(layout, name, sign, values, reading, "where")
        spelled = f"{name}{sign}{' or '.join(values)}"
        public = f"a condition on {name}" if names_people(layout, name) else spelled
        asked = Option("where", Private(spelled, public))
        if not (kept & is_met).any():
            text = "No row is left after {asked}."
            raise InputError(Note("no_rows", text, "Loosen it.", columns=[name], asked=asked))
        lost = Exclusion(int((kept & ~is_met).sum()), f"not meeting {public}")
        text = "{asked} left out {rows}."
        notes.append(Note("filtered_rows", text, columns=[name], asked=asked, rows=lost, is_private=public != spelled))
        kept &= is_met
    compared = {name: _numbers(layout, name, reading) for name, sign, _ in conditions if sign in _ORDERS}
    # A code in a row that is left out does no harm.
    compared = {name: np.where(~kept & is_code(values), np.nan, values) for name, values in compared.items()}
    rows = replace(layout, body=layout.body.take(kept)) if conditions else layout
    return Filtered(rows, [name for name, _, _ in conditions], compared)


def names_people(layout: Layout, name: str) -> bool:
    """Whether a column's values may tell who a row is."""
    title = layout.title(name)
    if name in (layout.sample, layout.sheet_key) or kinds.named_as_private(title) or kinds.named_as_person(title):
        return True
    cells = layout.body.column(layout.columns[name])
    is_text = cells.filter(cells != "").head(1000).str.contains(r"\p{L}").all()
    is_varied_text = is_text and cells.n_unique() > len(cells) / 4
    return kinds.named_as_identifier(title, cells.n_unique(), len(cells)) or is_varied_text


def _numbers(layout: Layout, name: str, reading: Reading) -> Array:
    """A column's values, which must all be numbers or gaps."""
    numbers = read_numbers(layout.body, for_column(reading, name))
    numbers.check(layout.body, layout.columns[name], name)
    return numbers.values[layout.columns[name]].copy()


def condition(text: str, finder: Finder, option: str) -> tuple[str, str, str]:
    """Split a condition into its column, its sign and its value.

    Names and values may hold signs themselves, so the sign is the first that follows a column's name.
    """
    splits = [(text[: sign.start()].strip(), sign[0], text[sign.end() :].strip()) for sign in SIGN.finditer(text)]
    if not splits:
        raise InputError(
            Note("bad_value", "{given} is no condition.", "Write COLUMN=VALUE.", given=Option(option, text))
        )
    name, sign, value = next((split for split in splits if finder.get(split[0])), splits[0])
    return finder.find(name, option), sign.replace("==", "="), value


def meets(layout: Layout, name: str, sign: str, values: list[str], reading: Reading, option: str) -> Array:
    """A mask of the rows that meet a condition. With `=`, several values are alternatives."""
    if sign not in _ORDERS:
        levels = Levels.of(layout.body, layout.columns[name], for_column(reading, name)).unified()
        if (sign, values) == ("!=", [""]):
            return levels.codes >= 0
        codes = [index for value in values for index in _indices(value, levels.names, name, option)]
        return np.isin(levels.codes, codes) == (sign == "=")
    try:
        bound = float(values[0])
    except ValueError:
        text = "{sign} in {option} needs a number, not {value}."
        raise InputError(
            Note("bad_value", text, columns=[name], sign=sign, option=Option(option), value=quoted(values[0]))
        ) from None
    return _ORDERS[sign](_numbers(layout, name, reading), bound)


def merges(given: Sequence[str], levels: list[str], target: str) -> dict[str, str]:
    """Read the texts of `merge`, and return the new class of each level that has one."""
    named: list[tuple[str, int]] = []
    spared = defaultdict[str, set[int]](set)  # as in `where`, several != for one class must all hold
    for text in given:
        new, sign, old = re.fullmatch(r"(.*?)(!=|==?|$)(.*)", text, re.DOTALL).groups()  # type: ignore[union-attr]
        new = new.strip()
        if not new or not old.strip():
            raise InputError(Note("bad_value", "{@merge=given} names no level.", "Write NEW=LEVEL.", given=text))
        indices = _indices(old.strip(), levels, target, "merge")
        if sign == "!=":
            spared[new].update(indices)
        else:
            named += [(new, index) for index in indices]
    named += [(new, index) for new, others in spared.items() for index in range(len(levels)) if index not in others]
    merged: dict[str, str] = {}
    for new, index in named:
        level = levels[index]
        if merged.setdefault(level, new) != new:
            text = "{@merge} puts {level} into both {classes}."
            raise InputError(Note("bad_value", text, level=quoted(level), classes=listed([merged[level], new])))
    return merged


def relabelled(labels: Levels, merged: Mapping[str, str]) -> Levels:
    """The labels, with each merged level under the name of its new class."""
    known = list(merged)
    new_names = []
    for name in labels.names:
        index = index_among(name, known)
        new_names.append(merged[known[index]] if index >= 0 else name)
    return labels.renamed(new_names)


def merge_notes(labels: Levels, merged: Mapping[str, str]) -> Iterator[Message]:
    """Say which levels, and how many rows, each merged class has."""
    for new in dict.fromkeys(merged.values()):
        old = [level for level in labels.names if merged.get(level, level) == new]
        rows = counted(int(np.isin(labels.codes, [labels.names.index(level) for level in old]).sum()), "row")
        yield Note("merged", "The class {new} is {old}: {rows}.", new=quoted(new), old=listed(old, 12), rows=rows)


def of_classes(labels: Levels, classes: Sequence[str], target: str, notes: list[Message]) -> Array:
    """A mask of the rows of these classes or, if none is named, of all rows that have a label."""
    wanted = [index for text in classes for index in _indices(text, labels.names, target, "classes")]
    if not wanted:
        return labels.codes >= 0
    kept = np.isin(labels.codes, wanted)
    others = [name for i, name in enumerate(labels.names) if i not in wanted]
    if others:
        rows = Exclusion(int((~kept & (labels.codes >= 0)).sum()), f"of other classes ({listed(others)})")
        notes.append(Note("other_classes", "{@classes} left out {rows}, of {names}.", rows=rows, names=listed(others)))
    return kept


def _indices(text: str, levels: list[str], column: str, option: str) -> list[int]:
    """The indices of the level that a text names, or of several with commas between them."""
    for parts in ([text], text.split(",")):
        indices = [index_among(part.strip(), levels) for part in parts]
        if min(indices) >= 0:
            return indices
    message = "{column} has no level {text} for {option}."
    remedy = "Its levels are {levels}."
    facts: dict[str, Any] = {"column": quoted(column), "option": Option(option), "levels": listed(levels, _MOST_LISTED)}
    raise InputError(Note("no_such_level", message, remedy, columns=[column], text=quoted(text), **facts))
