"""Give each sample of a table its row of the sample sheet, by name."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import (
    Exclusion,
    Guess,
    Message,
    Note,
    Option,
    Private,
    Question,
    counted,
    listed,
    quoted,
    sample_names,
)
from lvqkit.tables.cells import kinds
from lvqkit.tables.layout import Layout, with_attributes
from lvqkit.tables.layouts.matrix import numeric_columns
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.names import AS_WRITTEN, Names
from lvqkit.tables.samples.order import proof_of_order
from lvqkit.tables.samples.sheet import Join, Sheet, best_joins, could_name_samples, disagree

_MOST_KEYS, _MOST_NAMED = 10, 30
_SHEET = "the sample sheet"


def find_join(layout: Layout, sheet: Sheet) -> tuple[str, Join] | None:
    """The table's column of names, and how it matches the sheet."""
    body, first = layout.body, next(iter(layout.columns))
    if layout.sample is not None:
        join = sheet.join(Names(body.column(layout.columns[layout.sample]).to_list()))
        return None if join is None else (layout.sample, join)
    numeric, joins = numeric_columns(body), {}
    ends = [*list(layout.columns)[:_MOST_KEYS], *list(layout.columns)[-_MOST_KEYS:]]
    telling = [name for name in ends if kinds.named_as_identifier(name, len(body), 0)]
    texts = [name for name, place in layout.columns.items() if not numeric[place]]
    for name in list(dict.fromkeys([first, *telling, *texts]))[:_MOST_KEYS]:
        names = Names(body.column(layout.columns[name]).to_list())
        if could_name_samples(name, names, name == first) and (join := sheet.join(names)) is not None:
            joins[name] = join
    if not joins:
        return None
    best, *others = best_joins(list(joins.values()))
    name_of = {id(join): name for name, join in joins.items()}
    if rivals := [other for other in others if disagree(best, other)]:
        text = "The table's columns {names} both match the sample sheet, and give the samples different rows of it."
        remedy = "Name the sheet's column with {@sample_key}, or remove the wrong one from the table."
        raise InputError(
            Note(
                "ambiguous_key",
                text,
                remedy,
                answers=[Option("sample_key")],
                names=listed(name_of[id(one)] for one in (best, rivals[0])),
            )
        )
    return name_of[id(best)], best


def checked_join(layout: Layout, sheet: Sheet, notes: list[Message]) -> tuple[str, Join]:
    """As `find_join`, where there has to be one."""
    if (found := find_join(layout, sheet)) is None:
        column = layout.sample or next(iter(layout.columns))
        raise sheet.no_match(listed(layout.body.column(layout.columns[column])[:3]))
    found[1].check()
    notes += _how_joined(found[1], sheet)
    return found


def joined(layout: Layout, sheet: Sheet, reading: Reading, keep_all: bool, notes: list[Message]) -> Layout:
    """With `keep_all`, a sample that the sheet lacks stays, without attributes."""
    if proof := proof_of_order(layout, sheet):
        text = (
            "The sheet names no samples. It was joined row by row, since its {proof} agrees with the table's in each."
        )
        notes.append(Guess("same_order", text, proof=quoted(proof)))
        names, rows = [name for name in sheet.layout.columns if name not in layout.columns], np.arange(len(layout.body))
        return with_attributes(
            layout, sheet.cells(names, rows, reading), names, list(map(str, layout.body.row_names())), _SHEET
        )
    sample, join = checked_join(layout, sheet, notes)
    rows = np.full(len(layout.body), -1)
    rows[[name for name, _ in join.match.pairs]] = [key for _, key in join.match.pairs]
    notes += unmatched(join, keep_all)
    kept = np.flatnonzero((rows >= 0) | keep_all)
    layout, rows = replace(layout, body=layout.body.take(kept), sample=sample), rows[kept]
    names = [name for name in sheet.layout.columns if not _is_in_table(name, layout, sheet, rows)]
    if sample == join.key and sample in names:  # two spellings of one column
        columns = {(f"{name} in table" if name == sample else name): i for name, i in layout.columns.items()}
        layout = replace(layout, columns=columns, sample=f"{sample} in table")
    samples = [join.names.written[i] for i in kept]
    layout = with_attributes(layout, sheet.cells(names, rows, reading), names, samples, _SHEET)
    return replace(layout, repeated=layout.repeated | sheet.layout.repeated, sheet_key=join.key)


def _is_in_table(name: str, layout: Layout, sheet: Sheet, rows: Array) -> bool:
    """Whether the table has the same column, cell for cell."""
    if name not in layout.columns:
        return False
    theirs = sheet.layout.body.column(sheet.layout.columns[name]).gather(rows[rows >= 0])
    return layout.body.column(layout.columns[name]).filter(rows >= 0).equals(theirs)


def _how_joined(join: Join, sheet: Sheet) -> Iterator[Message]:
    pairs, names, keys = join.match.pairs, join.names.written, join.keys.written
    name, key = next(((names[i], keys[j]) for i, j in pairs if names[i] != keys[j]), ("", ""))
    example = "" if join.match.how == AS_WRITTEN else f": {quoted(name)} in the table is {quoted(key)} in the sheet"
    yield Guess(
        "sample_key",
        "Joined {samples} to the sheet by its column {column}. Names match {how}{example}.",
        samples=counted(len(pairs), "sample"),
        column=quoted(join.key),
        how=join.match.how,
        example=Private(example, ""),
    )
    if join.is_by_numbers and join.match.is_partial and sheet.key is None:
        text = "Is {name} in the table the sample {key} of the sheet? They match only by a number."
        remedy = "If so, {pass} {@sample_key}."
        yield Question(
            "weak_join",
            text,
            remedy,
            answers=[Option("sample_key", join.key)],
            name=Private(quoted(name), "a name"),
            key=Private(quoted(key), "with its number"),
        )


def unmatched(join: Join, keep_all: bool) -> Iterator[Message]:
    pairs, names, keys = join.match.pairs, join.names.written, join.keys.written
    sides = (
        ("not_in_sheet", "Not in the sheet" + ", and so left out" * (not keep_all), names, {i for i, _ in pairs}),
        ("not_in_table", "In the sheet, but not in the table", keys, {j for _, j in pairs}),
    )
    for code, text, written, matched in sides:
        if lone := [one for i, one in enumerate(written) if i not in matched and (one or written is names)]:
            many = len(lone) > 0.2 * len(written) and not (keep_all and written is keys)
            rows = Exclusion(len(lone) * (written is names and not keep_all), "as not in the sample sheet")
            yield Note(code, text + ": {names}.", warning=many, names=sample_names(lone, _MOST_NAMED), rows=rows)
