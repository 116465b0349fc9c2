"""Read new rows the way that a model's table was read."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Question, listed, quoted, refuse_if_open
from lvqkit._base.options import Named, several
from lvqkit.tables.assays import read_assays
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.numbers import OPEN_POINT, TWO_MARKS, Numbers, cell_refusal
from lvqkit.tables.cells.spellings import UNTICKED, for_column, loose
from lvqkit.tables.checks.rows import without_summaries
from lvqkit.tables.columns.covariates import check_complete
from lvqkit.tables.columns.features import column_kind, column_roles, numbers_of
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels, index_among, indicators
from lvqkit.tables.columns.renaming import absent_advice, spare_columns, with_model_names
from lvqkit.tables.formats import Source
from lvqkit.tables.layout import Layout, places_of_namesakes
from lvqkit.tables.layouts.long import suggestion
from lvqkit.tables.loading import read_layout
from lvqkit.tables.options import Design, Reading
from lvqkit.tables.samples.contrasts import filtered, relabelled
from lvqkit.tables.samples.labels import Labelled, labelled_rows
from lvqkit.tables.samples.origin import Origin
from lvqkit.tables.samples.subgroups import read_subgroups
from lvqkit.tables.samples.subjects import named_subjects
from lvqkit.tables.schema import Schema

_LOOKED_AT = 30  # other columns at each end, for identifiers


@dataclass(frozen=True)
class NewRows:
    X: Array
    identifiers: dict[str, list[str]]
    labels: Levels | None
    notes: list[str]
    origin: Origin
    groups: Array | None
    unseen: dict[str, Array]  # for each column with levels that the model does not know: each row's, or ""
    subgroups: dict[str, Array]

    def take(self, kept: Array) -> "NewRows":
        """By a mask."""
        return NewRows(
            self.X[kept],
            {name: list(compress(cells, kept)) for name, cells in self.identifiers.items()},
            self.labels and replace(self.labels, codes=self.labels.codes[kept]),
            self.notes,
            self.origin.take(np.flatnonzero(kept)),
            None if self.groups is None else self.groups[kept],
            {name: cells[kept] for name, cells in self.unseen.items()},
            {name: cells[kept] for name, cells in self.subgroups.items()},
        )


def new_layout(
    source: Any, schema: Schema, reading: Reading, target: str | int | None, keep_all: bool, notes: list[str]
) -> Layout:
    needed = list(dict.fromkeys(column for column, _ in schema.features))
    known = needed if schema.unnamed_columns is None else []
    class_name = target if isinstance(target, str) else schema.target
    reading = _with_used_assays(reading, schema, notes)
    read = read_assays if reading.assay else read_layout
    layout = read(source, reading, needed[:50], notes, known, class_name, keep_all, schema.choices)
    layout = with_model_names(layout, known, notes)
    _check_assays(layout, schema, reading)
    return layout


def _check_assays(layout: Layout, schema: Schema, reading: Reading) -> None:
    """One table can also hold an assay, in columns named ASSAY:COLUMN."""
    given = {loose(one.name) for one in reading.assay}
    first_columns = {name: schema.features[own[0]][0] for name, own in schema.by_assay.items()}
    others = [name for name in first_columns if loose(name) not in given]
    if lacking := [name for name in others if Finder(layout).get(first_columns[name]) is None]:
        text = "The model needs the assay {names}."
        remedy = (
            "Give its file as {@assay=example}, and a list of the samples as the table. "
            "If these samples lack it, run the study again without that {@assay}."
        )
        raise InputError(Note("absent_assay", text, remedy, names=listed(lacking), example=f"{lacking[0]}=FILE"))


def _with_used_assays(reading: Reading, schema: Schema, notes: list[str]) -> Reading:
    """Under the model's spelling of their names."""
    used = {loose(column.partition(":")[0]): column.partition(":")[0] for column, _ in schema.features if ":" in column}
    if unknown := [one.name for one in reading.assay if loose(one.name) not in map(loose, schema.assay_names)]:
        remedy = "Its assays are {known}." if schema.assay_names else "It was made from one table: leave out {@assay}."
        text = "The model knows no {@assay} {names}."
        raise InputError(Note("no_such_assay", text, remedy, names=listed(unknown), known=listed(schema.assay_names)))
    if unused := [one.name for one in reading.assay if loose(one.name) not in used]:
        notes.append(
            Note("unused_assays", "The model uses nothing of {names}, so that was not read.", names=listed(unused))
        )
    return replace(
        reading,
        assay=tuple(Named(used[loose(one.name)], one.source) for one in reading.assay if loose(one.name) in used),
    )


def read_new_rows(
    source: Any,
    schema: Schema,
    reading: Reading,
    target: str | int | None = None,
    identifiers: str | Sequence[str] = (),
    design: Design | None = None,
    groups: str | int | None = None,
) -> NewRows:
    """Only the model's columns are needed, in any order. `target` and `identifiers` overrule what it remembers.

    Every row of a data frame gives one row, in the same order. With a `design` the rows are a cohort to be scored: only
    those with a label are read, and their groups.
    """
    notes: list[str] = []
    target = None if target == "" else target
    reading = replace(
        reading,
        missing=(*schema.missing, *reading.missing),
        not_missing=(*schema.not_missing, *reading.not_missing),
        detection_limits=reading.detection_limits or schema.detection_limits,  # type: ignore[arg-type]
    )
    needed = list(dict.fromkeys(column for column, _ in schema.features))
    if not isinstance(source, str | os.PathLike) and reading.transpose and reading.samples is None:
        text = "{@transpose} cannot apply to new rows in a data frame, since each of its rows gets a prediction."
        raise InputError(Note("transposed_frame", text, "Give a frame with a row for each sample."))
    layout = new_layout(source, schema, reading, target, design is None, notes)
    numbers = numbers_of(layout, reading, doubt_points=not schema.ranges)
    layout, cohort = _named_by_position(layout, schema, numbers, reading, target, notes), None
    if design is not None:
        cohort = _cohort(layout, schema, target, groups, design, reading, notes)
        if len(cohort.layout.body) < len(layout.body):
            layout, numbers = cohort.layout, numbers_of(cohort.layout, reading, doubt_points=not schema.ranges)
    finder = Finder(layout)
    found = {name: here for name in needed if (here := finder.get(name)) is not None}
    if absent := [name for name in needed if name not in found]:
        _check_absent(source, layout, schema, absent, bool(found), reading, notes)
    _check_questions(notes, layout, {*found.values()}, is_cohort=design is not None)
    _check_namesakes(layout, schema, found)
    codes, unseen = {}, {}
    companions = schema.companions
    for name, here in found.items():
        column = layout.columns[here]
        if here in layout.repeated and name not in schema.repeated:
            raise InputError(f"Several columns are named {quoted(here)}, and the model needs one. Rename the others.")
        if name in schema.levels:
            levels = Levels.of(layout.body, column, for_column(reading, here), schema.levels[name])
            if name in companions:
                check_complete(levels.codes < 0, layout, here, schema.roles[name])
                _check_levels(levels, schema.levels[name], here)
            codes[name] = _known_levels(levels, schema.levels[name])
            if (is_unseen := (codes[name] < 0) & (levels.codes >= 0)).any():
                unseen[name] = np.where(is_unseen, np.array(levels.names)[levels.codes], "")
            continue
        numbers.check(layout.body, column, here)
        if name in companions:
            check_complete(np.isnan(numbers.values[column]), layout, here, schema.roles[name])
        if reading.decimal is None and name in schema.ranges:
            _check_thousands(layout.body, column, here, numbers.values[column], *schema.ranges[name])
        if column in numbers.units and numbers.units[column] != schema.units.get(name):
            trained = quoted(schema.units[name]) if name in schema.units else "plain numbers"
            raise InputError(f"{quoted(here)} is in {quoted(numbers.units[column])}, but the model learned {trained}.")
    features = [
        (numbers.values[layout.columns[found[name]]] if name in found else np.zeros(len(layout.body)))
        if level is None
        else indicators(codes[name], np.array([schema.levels[name].index(level)]))[0]
        for name, level in schema.features
    ]
    label = finder.find(target, "target") if target is not None else schema.target and finder.get(schema.target)
    shown = [finder.find(name, "id") for name in several(identifiers)]
    shown = shown or _identifiers(finder, schema, numbers, reading, {*found.values(), label})
    labels = Levels.of(layout.body, layout.columns[label], reading) if label else None
    return NewRows(
        np.array(features).T,
        {name: layout.body.column(layout.columns[name]).to_list() for name in shown},
        labels and relabelled(relabelled(labels, cohort.merged if cohort else {}), schema.merged),
        notes,
        Origin.of(layout, []),
        cohort.groups if cohort else None,
        unseen,
        read_subgroups(layout, design.subgroup if design else (), reading, notes),
    )


def _check_questions(notes: list[str], layout: Layout, needed: set[str], is_cohort: bool) -> None:
    """Those about columns that the model does not read are dropped, and weights matter only to a score."""

    def matters(note: Question) -> bool:
        is_of_others = bool(note.columns) and all(
            name in layout.columns and name not in needed for name in note.columns
        )
        return note.code == "coded_label" or not (is_of_others or (note.code == "row_weights" and not is_cohort))

    refuse_if_open(note for note in notes if isinstance(note, Question) and matters(note))
    notes[:] = [note for note in notes if not isinstance(note, Question)]


def _check_namesakes(layout: Layout, schema: Schema, found: dict[str, str]) -> None:
    here = places_of_namesakes(layout) if schema.beside else {}
    for name, trained in schema.beside.items():
        if name in found and not any(a == b for a, b in zip(trained, here.get(found[name], [None, None]), strict=True)):
            text = "The training table had several columns named like {name}, and here they stand in another order."
            remedy = "Keep the order of the training table, or give them names of their own in both."
            raise InputError(Note("namesakes", text, remedy, columns=[name], name=quoted(name)))


def _check_absent(
    source: Source,
    layout: Layout,
    schema: Schema,
    absent: list[str],
    has_others: bool,
    reading: Reading,
    notes: list[str],
) -> None:
    """Only measurements can count as zero, and not all of them: that is another table."""
    if reading.absent_as_zero and has_others:
        if not (others := [name for name in absent if name in schema.levels or name in schema.roles]):
            spare = spare_columns(layout, schema)
            text = "Counted as zero, since the table lacks them: {names}."
            remedy = "If one is there under another name, such as {spare}, pass {@rename}." * bool(spare)
            facts = {"names": listed(absent, 30), "spare": listed(spare, 3)}
            notes.append(Note("absent_as_zero", text, remedy, columns=absent, warning=bool(spare), **facts))
            return
        absent = others
    advice = absent_advice(layout, schema, absent) if has_others else Finder(layout).advice(absent[0])
    raise InputError(
        Note(
            "absent_columns",
            "{table} lacks columns that the model needs: {names}.",
            "{advice}",
            columns=absent,
            table=os.fspath(source) if isinstance(source, str | os.PathLike) else "The data frame",
            names=listed(absent, 30),
            advice=next((note.marked(False) for note in suggestion(layout)), advice),
        )
    )


def _cohort(
    layout: Layout,
    schema: Schema,
    target: str | int | None,
    groups: str | int | None,
    design: Design,
    reading: Reading,
    notes: list[str],
) -> Labelled:
    finder, target = Finder(layout), schema.target if target is None else target
    if target is None:
        raise InputError(
            Note("no_target", "The model does not know which column holds the class.", "Give a {@target}.")
        )
    groups = finder.find(groups, "groups") if groups is not None else schema.groups and finder.get(schema.groups)
    target = finder.find(target, "target")
    layout = without_summaries(filtered(layout, design.where, reading, notes)[0], target, notes)
    if not groups:
        people = [
            name
            for name, place in layout.columns.items()
            if place not in layout.measured and kinds.named_as_person(name)
        ]
        subjects = named_subjects(layout, people, reading)
        groups = next((name for name, levels in subjects.items() if (levels.codes >= 0).all()), None)
    return labelled_rows(layout, target, groups, design, reading, notes, schema.merged)


def _check_thousands(body: Grid, column: int, name: str, values: Array, low: float, high: float) -> None:
    """A few new rows seldom show what the point in 1.225 means, but the training values do."""
    for row in np.flatnonzero((values < low / 2) & (values >= 1) & (1000 * values < 2 * high))[:20].tolist():
        if not body.is_typed and re.match(OPEN_POINT, body.row(row)[column]):
            raise cell_refusal(body, row, column, name, TWO_MARKS)


def _named_by_position(
    layout: Layout, schema: Schema, numbers: Numbers, reading: Reading, target: str | int | None, notes: list[str]
) -> Layout:
    """A model that learned without names gets the columns in their order, which is safe only if their number fits."""
    if schema.unnamed_columns is None:
        return layout
    columns, expected = layout.columns, schema.unnamed_columns
    if layout.has_header and all(name in columns for name, _ in schema.features):
        return layout
    if len(columns) != len(expected):
        expected = [name for name in expected if name != schema.target]
    if len(columns) != len(expected) and schema.target is None:
        given = {Finder(layout).find(target, "target"): "target"} if target is not None else {}
        columns = {
            n: columns[n] for n, role in column_roles(layout, numbers, given, reading, [], {}) if role == kinds.NUMBER
        }
    if len(columns) != len(expected):
        raise InputError(
            Note(
                "column_count",
                "The model learned from {expected} columns without names, and this table has {found}.",
                "Give the same columns in the same order; name a column of labels with {@target}.",
                expected=len(expected),
                found=len(columns),
            )
        )
    text = "The model has no column names, so columns are matched by position."
    notes.append(Note("matched_by_position", text, warning=layout.has_header))
    others = {name: i for name, i in layout.columns.items() if name not in columns}
    return replace(layout, columns=others | dict(zip(expected, columns.values(), strict=True)))


def _check_levels(levels: Levels, known: list[str], name: str) -> None:
    if unseen := [level for level in levels.names if index_among(level, known) < 0]:
        text = "{name} has the unseen level {unseen}. The model is adjusted for {name}, and knows only {known}."
        remedy = "Remove those rows, or train without that {@adjust}."
        facts = {"name": quoted(name), "unseen": listed(unseen), "known": listed(known, 20)}
        raise InputError(Note("unseen_covariate", text, remedy, columns=[name], warning=False, **facts))


def _known_levels(levels: Levels, known: list[str]) -> Array:
    """Each row's index into `known`, or -1."""
    spelled = ["" if "" in known and level.lower() in UNTICKED else level for level in levels.names]
    return np.array([*(index_among(level, known) for level in spelled), -1])[levels.codes]


def _identifiers(
    finder: Finder, schema: Schema, numbers: Numbers, reading: Reading, used: set[str | None]
) -> list[str]:
    """In an order that does not depend on the table's."""
    layout = finder.layout
    others = [name for name, place in layout.columns.items() if name not in used and place not in layout.measured]
    expected = filter(None, (layout.sample, layout.sheet_key, *schema.identifiers))
    remembered = list(dict.fromkeys(here for name in expected if (here := finder.get(name)) in others))
    ends = {*others[:_LOOKED_AT], *others[-_LOOKED_AT:]} - {*remembered, *layout.attributes}
    kind_of = partial(column_kind, finder.layout, numbers, reading=reading)
    return [*map(str, remembered), *sorted(n for n in ends if kind_of(n) in (kinds.IDENTIFIER, kinds.COUNTER))]
