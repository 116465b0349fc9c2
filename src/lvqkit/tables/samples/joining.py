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

_MOST_KEYS = 10  # columns of the table that are tried
_MOST_NAMED = 30  # samples in a message
_SHEET = "the sample sheet"


def find_join(layout: Layout, sheet: Sheet) -> tuple[str, Join] | None:
    """The table's column of names, and how it matches the sheet."""
    body = layout.body
    if layout.sample is not None:
        join = sheet.join(Names(body.column(layout.columns[layout.sample]).to_list()))
        return None if join is None else (layout.sample, join)
    numeric = numeric_columns(body)
    first = next(iter(layout.columns))
    ends = [*list(layout.columns)[:_MOST_KEYS], *list(layout.columns)[-_MOST_KEYS:]]
    identifiers = [name for name in ends if kinds.named_as_identifier(name, len(body), 0)]
    texts = [name for name, place in layout.columns.items() if not numeric[place]]
    joins = {}
    for name in list(dict.fromkeys([first, *identifiers, *texts]))[:_MOST_KEYS]:
        names = Names(body.column(layout.columns[name]).to_list())
        join = sheet.join(names) if could_name_samples(name, names, name == first) else None
        if join is not None:
            joins[name] = join
    if not joins:
        return None
    best, *others = best_joins(list(joins.values()))
    name_of = {id(join): name for name, join in joins.items()}
    if rivals := [other for other in others if disagree(best, other)]:
        text = "The table's columns {names} both match the sample sheet, and give the samples different rows of it."
        remedy = "Name the sheet's column with {@sample_key}, or remove the wrong one from the table."
        both = listed([name_of[id(best)], name_of[id(rivals[0])]])
        raise InputError(Note("ambiguous_key", text, remedy, answers=[Option("sample_key")], names=both))
    return name_of[id(best)], best


def checked_join(layout: Layout, sheet: Sheet, notes: list[Message]) -> tuple[str, Join]:
    """As `find_join`, but refuse a table that has no join or an ambiguous one, and note how it was joined."""
    best = find_join(layout, sheet)
    if best is None:
        column = layout.sample or next(iter(layout.columns))
        raise sheet.no_match(listed(layout.body.column(layout.columns[column])[:3]))
    column, join = best
    join.check()
    notes += _how_joined(join, sheet)
    return column, join


def joined(layout: Layout, sheet: Sheet, reading: Reading, keep_all: bool, notes: list[Message]) -> Layout:
    """Add a sheet's columns to the table. With `keep_all`, a sample that the sheet lacks stays, without attributes."""
    if proof := proof_of_order(layout, sheet):
        text = (
            "The sheet names no samples. It was joined row by row, since its {proof} agrees with the table's in each."
        )
        notes.append(Guess("same_order", text, proof=quoted(proof)))
        names = [name for name in sheet.layout.columns if name not in layout.columns]
        cells = sheet.cells(names, np.arange(len(layout.body)), reading)
        return with_attributes(layout, cells, names, list(map(str, layout.body.row_names())), _SHEET)
    sample, join = checked_join(layout, sheet, notes)
    rows = np.full(len(layout.body), -1)
    rows[[name for name, _ in join.match.pairs]] = [key for _, key in join.match.pairs]
    notes += unmatched(join, keep_all)
    kept = np.flatnonzero((rows >= 0) | keep_all)
    layout = replace(layout, body=layout.body.take(kept), sample=sample)
    rows = rows[kept]
    names = [name for name in sheet.layout.columns if not _is_in_table(name, layout, sheet, rows)]
    if sample == join.key and sample in names:  # two spellings of one column
        columns = {(f"{name} in table" if name == sample else name): i for name, i in layout.columns.items()}
        layout = replace(layout, columns=columns, sample=f"{sample} in table")
    samples = [join.names.written[i] for i in kept]
    layout = with_attributes(layout, sheet.cells(names, rows, reading), names, samples, _SHEET)
    titles = {name: title for name, title in sheet.layout.names.items() if name in layout.attributes}
    repeated = layout.repeated | sheet.layout.repeated
    return replace(layout, repeated=repeated, sheet_key=join.key, names={**titles, **layout.names})


def _is_in_table(name: str, layout: Layout, sheet: Sheet, rows: Array) -> bool:
    """Whether the table has the same column, cell for cell."""
    if name not in layout.columns:
        return False
    in_sheet = sheet.layout.body.column(sheet.layout.columns[name]).gather(rows[rows >= 0])
    return layout.body.column(layout.columns[name]).filter(rows >= 0).equals(in_sheet)


def _how_joined(join: Join, sheet: Sheet) -> Iterator[Message]:
    """Say how the names were matched, and ask if that was only by a number within them."""
    pairs = [(join.names.written[i], join.keys.written[j]) for i, j in join.match.pairs]
    name, key = next(((name, key) for name, key in pairs if name != key), ("", ""))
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
        yield Question(
            "weak_join",
            "Is {name} in the table the sample {key} of the sheet? They match only by a number.",
            "If so, {pass} {@sample_key}.",
            answers=[Option("sample_key", join.key)],
            name=Private(quoted(name), "a name"),
            key=Private(quoted(key), "with its number"),
        )


def unmatched(join: Join, keep_all: bool) -> Iterator[Message]:
    """Name the samples that only the table has, and then those that only the sheet has."""
    reason = "as not in the sample sheet"
    matched_names = {name for name, _ in join.match.pairs}
    if lone := [name for i, name in enumerate(join.names.written) if i not in matched_names]:
        text = "Not in the sheet: {names}." if keep_all else "Not in the sheet, and so left out: {names}."
        is_many = len(lone) > 0.2 * len(join.names.written)
        rows = Exclusion(0 if keep_all else len(lone), reason)
        yield Note("not_in_sheet", text, warning=is_many, names=sample_names(lone, _MOST_NAMED), rows=rows)
    matched_keys = {key for _, key in join.match.pairs}
    if lone := [key for i, key in enumerate(join.keys.written) if key and i not in matched_keys]:
        text = "In the sheet, but not in the table: {names}."
        is_many = len(lone) > 0.2 * len(join.keys.written) and not keep_all
        rows = Exclusion(0, reason)
        yield Note("not_in_table", text, warning=is_many, names=sample_names(lone, _MOST_NAMED), rows=rows)
