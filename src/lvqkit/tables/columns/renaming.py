"""Columns that go by other names: those that the user maps, and a model's among new rows."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, counted, listed, quoted
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts.matrix import numeric_columns
from lvqkit.tables.samples.names import differ_in_sign, plain_form
from lvqkit.tables.schema import Schema


def renamed(layout: Layout, given: Sequence[str], notes: list[Message]) -> Layout:
    """Rename columns by texts OLD=NEW. Either side may be the table's, since "old" may as well mean the model's."""
    finder = Finder(layout)
    new_names: dict[str, str] = {}
    for text in given:
        splits = [(text[:i].strip(), text[i + 1 :].strip()) for i in range(1, len(text) - 1) if text[i] == "="]
        splits += [(right, left) for left, right in splits]
        readings = ((finder.get(left), right) for left, right in splits)
        old, new = next(((old, new) for old, new in readings if old), ("", ""))
        if not old or not new or new_names.setdefault(old, new) != new:
            problem = "{@rename=given} names no column, or one twice."
            raise InputError(Note("bad_value", problem, "Write OLD=NEW, once for each column.", given=text))
        notes.append(Note("renamed", "Read {old} as {new}.", columns=[new], old=quoted(old), new=quoted(new)))
    return _with_names(layout, new_names) if new_names else layout


def _with_names(layout: Layout, new_names: Mapping[str, str]) -> Layout:
    """The layout with these new names for its columns, its attributes and its keys."""
    columns: dict[str, int] = {}
    for name, place in layout.columns.items():
        new = new_names.get(name, name)
        if columns.setdefault(new, place) != place:
            text = "After {@rename}, two columns would be named {name}."
            raise InputError(Note("bad_value", text, "Rename the other one too.", name=quoted(new)))
    attributes = frozenset(new_names.get(name, name) for name in layout.attributes)
    repeated = frozenset(new_names.get(name, name) for name in layout.repeated)
    sample = layout.sample and new_names.get(layout.sample, layout.sample)
    key = layout.sheet_key and new_names.get(layout.sheet_key, layout.sheet_key)
    return replace(layout, columns=columns, attributes=attributes, repeated=repeated, sample=sample, sheet_key=key)


def with_model_names(layout: Layout, needed: Sequence[str], notes: list[Message]) -> Layout:
    """Undo what R and the like do to names, where only one column and only one of the model's can be meant."""
    finder = Finder(layout)
    column_of = {name: finder.get(name) for name in needed}
    if all(column_of.values()):
        return layout
    in_table = _by_plain_form(layout.columns)
    new_names: dict[str, str] = {}
    for form, names in _by_plain_form(needed).items():
        absent = [name for name in names if column_of[name] is None]
        if not absent or not form:
            continue
        taken = {column_of[name] for name in names}
        alike = [name for name in in_table[form] if name not in taken and not differ_in_sign(name, absent[0])]
        if alike and len(alike) + len(absent) > 2:
            text = "The match is ambiguous: the table has {alike} where the model has {names}."
            remedy = "Say which is which with {@rename=OLD=NEW}."
            facts: dict[str, Any] = {"alike": listed(alike), "names": listed(absent)}
            raise InputError(Note("ambiguous_column", text, remedy, answers=[Option("rename")], **facts))
        new_names |= dict.fromkeys(alike, absent[0])
    if new_names:
        here, name = next(iter(new_names.items()))
        text = "Matched {count} to the model's apart from case, punctuation and R's X: {here} is {name}."
        count = counted(len(new_names), "name")
        notes.append(Note("rewritten_names", text, count=count, here=quoted(here), name=quoted(name)))
    return _with_names(layout, new_names)


def _by_plain_form(names: Iterable[str]) -> defaultdict[str, list[str]]:
    by_form = defaultdict(list)
    for name in names:
        by_form[plain_form(name)].append(name)
    return by_form


def spare_columns(layout: Layout, schema: Schema) -> list[str]:
    """Columns of numbers that the model has no use for, and that may be its own under another name."""
    finder = Finder(layout)
    numeric = numeric_columns(layout.body)
    known = (*(name for name, _ in schema.features), *schema.identifiers, schema.target or "", layout.sample or "")
    used = {*map(finder.get, known), *layout.attributes}
    return [name for name, place in layout.columns.items() if numeric[place] and name not in used]


def absent_advice(layout: Layout, schema: Schema, absent: Sequence[str]) -> Message:
    """Advice on where the model's absent columns may be: in a sample sheet, under other names, or all zero."""
    spare = spare_columns(layout, schema)
    if absent[0] in schema.levels or absent[0] in schema.roles:
        remedy = "If a sample sheet has them, give it as {@samples}; if they were renamed, {pass} {@rename=OLD=NEW}."
        return Note("absent_attributes", remedy, answers=[Option("samples"), Option("rename")])
    zero = "If they are taxa or the like that were not found in these samples, {pass} {@absent_as_zero=True}."
    answers = [Option("absent_as_zero", True)]
    n_never_zero = sum(schema.ranges.get(name, [0])[0] > 0 for name in absent)
    if n_never_zero > len(absent) / 2:
        zero = "Without them the model cannot be used, so check that this is the right table."
        answers = []
    if not spare:
        return Note("absent_as_zero", zero, answers=answers)
    nearest = difflib.get_close_matches(absent[0], spare, n=6, cutoff=0)
    option = Option("rename", f"{nearest[0]}={absent[0]}" if len(spare) == 1 else None)
    text = "The model does not use {spare}; if one was renamed, {pass} "
    text += "{@rename}." if option.value else "{@rename=OLD=NEW}."
    shown = listed([*nearest, *(name for name in spare if name not in nearest)])
    return Note("spare_columns", text, zero, answers=[option, *answers], spare=shown)
