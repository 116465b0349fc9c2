"""Columns that go by other names: those that the user maps, and a model's among new rows."""

import difflib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, counted, listed, quoted
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts.matrix import numeric_columns
from lvqkit.tables.samples.names import differ_in_sign, plain_form
from lvqkit.tables.schema import Schema


def renamed(layout: Layout, given: Sequence[str], notes: list[Message]) -> Layout:
    """Either side may be the table's name, since "old" may as well mean the model's."""
    finder, new_names = Finder(layout), dict[str, str]()
    for text in given:
        splits = [(text[:i].strip(), text[i + 1 :].strip()) for i in range(1, len(text) - 1) if text[i] == "="]
        splits += [(new, old) for old, new in splits]
        old, new = next(((here, new) for old, new in splits if (here := finder.get(old))), ("", ""))
        if not old or not new or new_names.setdefault(old, new) != new:
            problem, remedy = "{@rename=given} names no column, or one twice.", "Write OLD=NEW, once for each column."
            raise InputError(Note("bad_value", problem, remedy, given=text))
        notes.append(Note("renamed", "Read {old} as {new}.", columns=[new], old=quoted(old), new=quoted(new)))
    return _with_names(layout, new_names) if new_names else layout


def _with_names(layout: Layout, new_names: Mapping[str, str]) -> Layout:
    columns: dict[str, int] = {}
    for name, place in layout.columns.items():
        if columns.setdefault(new := new_names.get(name, name), place) != place:
            text = "After {@rename}, two columns would be named {name}."
            raise InputError(Note("bad_value", text, "Rename the other one too.", name=quoted(new)))
    attributes, repeated = (
        frozenset(new_names.get(n, n) for n in some) for some in (layout.attributes, layout.repeated)
    )
    sample, key = (name and new_names.get(name, name) for name in (layout.sample, layout.sheet_key))
    return replace(layout, columns=columns, attributes=attributes, repeated=repeated, sample=sample, sheet_key=key)


def with_model_names(layout: Layout, needed: Sequence[str], notes: list[Message]) -> Layout:
    """Undo what R and the like do to names, where only one column and only one of the model's can be meant."""
    finder = Finder(layout)
    found = {name: finder.get(name) for name in needed}
    if all(found.values()):
        return layout
    theirs, ours = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for names, by_form in ((layout.columns, theirs), (needed, ours)):
        for name in names:
            by_form[plain_form(name)].append(name)
    new_names: dict[str, str] = {}
    for form, names in ours.items():
        if not (absent := [name for name in names if found[name] is None]) or not form:
            continue
        alike = [one for one in theirs[form] if one not in map(found.get, names) and not differ_in_sign(one, absent[0])]
        if alike and len(alike) + len(absent) > 2:
            text = "The match is ambiguous: the table has {alike} where the model has {names}."
            remedy = "Say which is which with {@rename=OLD=NEW}."
            raise InputError(
                Note(
                    "ambiguous_column",
                    text,
                    remedy,
                    answers=[Option("rename")],
                    alike=listed(alike),
                    names=listed(absent),
                )
            )
        new_names |= dict.fromkeys(alike, absent[0])
    if new_names:
        here, name = next(iter(new_names.items()))
        text = "Matched {count} to the model's apart from case, punctuation and R's X: {here} is {name}."
        count = counted(len(new_names), "name")
        notes.append(Note("rewritten_names", text, count=count, here=quoted(here), name=quoted(name)))
    return _with_names(layout, new_names)


def spare_columns(layout: Layout, schema: Schema) -> list[str]:
    """Columns of numbers that the model has no use for, and that may be its own under another name."""
    finder, numeric = Finder(layout), numeric_columns(layout.body)
    known = (*(name for name, _ in schema.features), *schema.identifiers, schema.target or "", layout.sample or "")
    used = {*map(finder.get, known), *layout.attributes}
    return [name for name, place in layout.columns.items() if numeric[place] and name not in used]


def absent_advice(layout: Layout, schema: Schema, absent: Sequence[str]) -> Message:
    spare = spare_columns(layout, schema)
    if absent[0] in schema.levels or absent[0] in schema.roles:
        remedy = "If a sample sheet has them, give it as {@samples}; if they were renamed, {pass} {@rename=OLD=NEW}."
        return Note("absent_attributes", remedy, answers=[Option("samples"), Option("rename")])
    zero = "If they are taxa or the like that were not found in these samples, {pass} {@absent_as_zero=True}."
    if not spare:
        return Note("absent_as_zero", zero, answers=[Option("absent_as_zero", True)])
    nearest = difflib.get_close_matches(absent[0], spare, n=6, cutoff=0)
    option = Option("rename", f"{nearest[0]}={absent[0]}" if len(spare) == 1 else None)
    text = "The model does not use {spare}; if one was renamed, {pass} "
    text += "{@rename}." if option.value else "{@rename=OLD=NEW}."
    shown = listed([*nearest, *(name for name in spare if name not in nearest)])
    return Note("spare_columns", text, zero, answers=[option, Option("absent_as_zero", True)], spare=shown)
