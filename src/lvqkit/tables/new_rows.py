"""Read new rows the way that a model's table was read."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError, refuse_if_open
from lvqkit._base.notes import Message, Note, Option, listed
from lvqkit._base.options import Named, several
from lvqkit.tables.assays import read_assays
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.numbers import Numbers
from lvqkit.tables.cells.spellings import for_column, loose
from lvqkit.tables.checks.base import Column, Role, Samples
from lvqkit.tables.checks.columns import ColumnSource
from lvqkit.tables.checks.copies import copies_guess, copies_of
from lvqkit.tables.checks.gate import checked
from lvqkit.tables.columns.features import column_kind, numbers_of
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.columns.model_inputs import find_inputs, named_by_position, read_inputs
from lvqkit.tables.columns.renaming import with_model_names
from lvqkit.tables.contents import with_joined_sheets
from lvqkit.tables.layout import Layout
from lvqkit.tables.loading import read_layout
from lvqkit.tables.options import Reading, TableOptions
from lvqkit.tables.samples.cohort import CohortRows, cohort_rows, possible_subject_names, spare_measurements
from lvqkit.tables.samples.contrasts import relabelled
from lvqkit.tables.samples.subgroups import read_subgroups
from lvqkit.tables.schema import Schema
from lvqkit.tables.table import Origin
from lvqkit.tables.targets import Target

_Reading = TypeVar("_Reading", bound=Reading)
_LOOKED_AT = 30  # other columns at each end, for identifiers


@dataclass(frozen=True)
class NewRows:
    """New rows as a model's inputs, with their identifiers and, where they are known, their labels and subjects."""

    X: Array
    identifiers: dict[str, list[str]]
    labels: Levels | None
    messages: list[Message]
    origin: Origin
    groups: Array | None
    unseen: dict[str, Array]  # for each column with levels that the model does not know: each row's, or ""
    subgroups: dict[str, Array]
    names: dict[str, Array] = field(default_factory=dict)  # of a cohort: each column that may name its subjects
    subject_column: str | None = None  # the one of them that does
    time: Array | None = None  # of a cohort's follow-up
    amounts: Array | None = None  # of a cohort's continuous outcome
    target_column: str | None = None
    time_column: str | None = None

    def take(self, kept: Array) -> "NewRows":
        """The rows in a mask."""
        return replace(
            self,
            X=self.X[kept],
            identifiers={name: list(compress(cells, kept)) for name, cells in self.identifiers.items()},
            labels=self.labels and replace(self.labels, codes=self.labels.codes[kept]),
            origin=self.origin.take(np.flatnonzero(kept)),
            groups=None if self.groups is None else self.groups[kept],
            unseen={name: cells[kept] for name, cells in self.unseen.items()},
            subgroups={name: cells[kept] for name, cells in self.subgroups.items()},
            names={name: cells[kept] for name, cells in self.names.items()},
            time=None if self.time is None else self.time[kept],
            amounts=None if self.amounts is None else self.amounts[kept],
        )


def new_layout(
    source: Any, schema: Schema, reading: Reading, target: str | int | None, keep_all: bool, notes: list[Message]
) -> Layout:
    """Read new rows, with their sample sheets and assays, into a layout whose columns have the model's names."""
    needed = list(dict.fromkeys(column for column, _ in schema.features))
    known = needed if schema.unnamed_columns is None else []
    class_name = target if isinstance(target, str) else schema.target
    source, reading = with_joined_sheets(source, reading, class_name, notes, needed, bool(schema.assay_names))
    if reading.assay and not schema.assay_names:
        return _by_titles(read_assays(source, reading, [], notes, (), class_name, keep_all), needed)
    reading = _with_used_assays(reading, schema, notes)
    read = read_assays if reading.assay else read_layout
    layout = read(source, reading, needed[:50], notes, known, class_name, keep_all, schema.choices)
    layout = with_model_names(layout, known, notes)
    _check_assays(layout, schema, reading)
    return layout


def _by_titles(layout: Layout, needed: list[str]) -> Layout:
    """Take the assay's name off the needed columns, for a model of one table, which knows them without it."""
    titles = Counter(map(layout.title, layout.columns))
    wanted = {name for name in needed if titles[name] == 1}
    columns = {layout.title(name) if layout.title(name) in wanted else name: i for name, i in layout.columns.items()}
    return replace(layout, columns=columns)


def with_known_assays(reading: _Reading, schema: Schema, *others: Schema) -> _Reading:
    """The options without the assays that only other models know. One that no model knows is refused."""
    known = list(dict.fromkeys(name for model in (schema, *others) for name in model.assay_names))
    if unknown := [assay.name for assay in reading.assay if loose(assay.name) not in map(loose, known)]:
        text = "The model knows no {@assay} {names}."
        remedy = "Its assays are {known}." if known else "It was made from one table: leave out {@assay}."
        facts: dict[str, Any] = {"names": listed(unknown), "known": listed(known)}
        raise InputError(Note("no_such_assay", text, remedy, answers=[Option("assay")], **facts))
    wanted = {loose(name) for name in schema.assay_names or known}
    return replace(reading, assay=tuple(assay for assay in reading.assay if loose(assay.name) in wanted))


def _check_assays(layout: Layout, schema: Schema, reading: Reading) -> None:
    """Refuse rows that lack an assay of the model. One table can also hold an assay, in columns named ASSAY:COLUMN."""
    given = {loose(assay.name) for assay in reading.assay}
    first_columns = {name: schema.features[indices[0]][0] for name, indices in schema.by_assay.items()}
    others = [name for name in first_columns if loose(name) not in given]
    if lacking := [name for name in others if Finder(layout).get(first_columns[name]) is None]:
        text = "The model needs the assay {names}."
        remedy = "Give its file as {@assay=example}, and a list of the samples as the table. "
        remedy += "If these samples lack it, run the study again without that {@assay}."
        facts: dict[str, Any] = {"names": listed(lacking), "example": f"{lacking[0]}=FILE"}
        raise InputError(Note("absent_assay", text, remedy, answers=[Option("assay")], **facts))


def _with_used_assays(reading: Reading, schema: Schema, notes: list[Message]) -> Reading:
    """The options with only the assays that the model uses, under its spelling of their names."""
    prefixes = [column.partition(":")[0] for column, _ in schema.features if ":" in column]
    used = {loose(name): name for name in prefixes}
    if unused := [assay.name for assay in reading.assay if loose(assay.name) not in used]:
        text = "The model uses nothing of {names}, so that was not read."
        notes.append(Note("unused_assays", text, names=listed(unused)))
    assays = [Named(used[loose(assay.name)], assay.source) for assay in reading.assay if loose(assay.name) in used]
    return replace(reading, assay=tuple(assays))


def read_new_rows(
    source: Any,
    schema: Schema,
    reading: Reading,
    target: str | int | None = None,
    identifiers: str | Sequence[str] = (),
    cohort: TableOptions | None = None,
    rivals: Sequence[Schema] = (),
) -> NewRows:
    """Read a model's inputs from new rows, and check them. Only its columns are needed, in any order.

    `target` and `identifiers` overrule what the model remembers. Every row of a data frame gives one row, in the same
    order. With the options of a `cohort` the rows are to be scored: only those with a label are read, and their
    subjects. `rivals` are other models that read the same files. The questions among the messages are left to the
    caller, who may have more.
    """
    notes: list[Message] = []
    target = None if target == "" else target
    reading = replace(
        with_known_assays(reading, schema, *rivals),
        missing=(*schema.missing, *reading.missing),
        not_missing=(*schema.not_missing, *reading.not_missing),
        detection_limits=reading.detection_limits or schema.detection_limits,  # type: ignore[arg-type]
    )
    if not isinstance(source, str | os.PathLike) and reading.transpose and reading.samples is None:
        text = "{@transpose} cannot apply to new rows in a data frame, since each of its rows gets a prediction."
        raise InputError(Note("transposed_frame", text, "Give a frame with a row for each sample."))
    options = replace(cohort or TableOptions(), missing=reading.missing, not_missing=reading.not_missing)
    layout = new_layout(source, schema, reading, target, cohort is None, notes)
    numbers = numbers_of(layout, reading, doubt_points=not schema.ranges)
    layout = named_by_position(layout, schema, numbers, reading, target, notes)
    column_of = find_inputs(source, layout, schema, reading, notes)  # first, since it shows a wrong table
    chosen = None if cohort is None else cohort_rows(layout, schema, target, options, notes)
    if chosen is not None and len(chosen.rows.layout.body) < len(layout.body):
        layout = chosen.rows.layout
        numbers = numbers_of(layout, reading, doubt_points=not schema.ranges)

    notes = [note for note in notes if _matters(note, layout, {*column_of.values()}, is_cohort=chosen is not None)]
    try:
        X, unseen = read_inputs(layout, numbers, schema, column_of, reading)
    except InputError:
        refuse_if_open(notes)  # an answer may well mend it
        raise
    finder = Finder(layout)
    label = finder.find(target, "target") if target is not None else schema.target and finder.get(schema.target)
    time_column = finder.get(schema.time or "") if chosen is None else chosen.time
    guessed = _identifiers(finder, schema, numbers, reading, {*column_of.values(), label, time_column})
    shown = [finder.find(name, "id") for name in several(identifiers)] or guessed
    labels = None
    if label:
        labels = Levels.of(layout.body, layout.columns[label], for_column(reading, label))
        labels = relabelled(labels, chosen.rows.merged if chosen else {})
        labels = relabelled(labels, schema.merged)
    rows = NewRows(
        X,
        {name: layout.body.column(layout.columns[name]).to_list() for name in shown},
        labels,
        notes,
        Origin.of(layout, []),
        chosen.subjects if chosen else None,
        unseen,
        read_subgroups(layout, options.subgroup, reading, notes),
    )
    column_source = ColumnSource(layout, replace(options, target=label or None), {})
    inputs = [
        replace(column_source.as_read(here, Role.INPUT, numbers), trained_range=schema.ranges.get(name))
        for name, here in column_of.items()
    ]
    if chosen is None:
        samples = Samples(X, None, None, rows.origin, options, np.arange(0))
        return replace(rows, messages=checked(inputs, samples, notes))
    return _checked_cohort(rows, chosen, column_source, inputs, guessed, numbers)


def _checked_cohort(
    rows: NewRows,
    chosen: CohortRows,
    source: ColumnSource,
    inputs: list[Column],
    identifiers: list[str],
    numbers: Numbers,
) -> NewRows:
    """Pass all columns of a cohort through the checks of a study, and count copies once."""
    options = source.options
    taken = {chosen.target, chosen.time, chosen.groups, *(column.name for column in inputs)}
    others = [name for name in source.layout.columns if name not in taken]
    unused = list(source.unused(others, Role.SPARE, numbers, set(identifiers) - {chosen.centre}))
    columns = [*source.of_design(chosen.rows, chosen.target, chosen.compared, numbers), *inputs, *unused]
    X = np.column_stack([rows.X, *spare_measurements(unused)])
    outcome = Target.read(chosen.rows, numbers, chosen.target, chosen.time, options.outcome_kind)
    columns += outcome.columns(source)
    copies, originals = copies_of(outcome.beside(X), outcome.classes, options.independent_rows)
    samples = Samples(X, outcome.classes, rows.groups, rows.origin, options, copies, outcome.time)
    messages = checked(columns, samples, rows.messages)
    if len(copies):
        messages.append(copies_guess(copies, originals, rows.origin))
    names = possible_subject_names(chosen, source.layout, unused, numbers, options)
    subject_column = chosen.groups or next(filter(kinds.named_as_person, names), None)
    rows = replace(rows, messages=messages, names=names, subject_column=subject_column)
    rows = replace(
        rows, time=outcome.time, amounts=outcome.amounts, target_column=chosen.target, time_column=chosen.time
    )
    return rows.take(~np.isin(np.arange(len(X)), copies))


def _matters(note: Message, layout: Layout, needed: set[str], is_cohort: bool) -> bool:
    """Whether a note is worth passing on.

    A question about columns that the model does not read is needless, and weights matter only to a score.
    """
    if not note.is_question:
        return True
    is_of_others = bool(note.columns) and all(name in layout.columns and name not in needed for name in note.columns)
    return not is_of_others and (is_cohort or note.code != "row_weights")


def _identifiers(
    finder: Finder, schema: Schema, numbers: Numbers, reading: Reading, used: set[str | None]
) -> list[str]:
    """The columns that name the rows, in an order that does not depend on the table's."""
    layout = finder.layout
    others = [name for name, place in layout.columns.items() if name not in used and place not in layout.measured]
    expected = [finder.get(name) for name in (layout.sample, layout.sheet_key, *schema.identifiers) if name]
    remembered = list(dict.fromkeys(name for name in expected if name in others))
    ends = {*others[:_LOOKED_AT], *others[-_LOOKED_AT:]} - {*remembered, *layout.attributes}
    named = [name for name in ends if column_kind(layout, numbers, name, reading) in (kinds.IDENTIFIER, kinds.COUNTER)]
    return [*map(str, remembered), *sorted(named)]
