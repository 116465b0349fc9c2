"""Read new rows the way that a model's table was read."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError, refuse_if_open
from lvqkit._base.notes import Message, Note, Option, listed, quoted
from lvqkit._base.options import Named, several
from lvqkit.tables.assays import read_assays
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.numbers import OPEN_POINT, TWO_MARKS, Numbers, cell_refusal
from lvqkit.tables.cells.spellings import UNTICKED, for_column, loose
from lvqkit.tables.checks.base import Column, Role, Samples
from lvqkit.tables.checks.columns import ColumnSource
from lvqkit.tables.checks.copies import copies_guess, copies_of
from lvqkit.tables.checks.gate import checked
from lvqkit.tables.columns.covariates import check_complete
from lvqkit.tables.columns.features import column_kind, column_roles, numbers_of
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels, index_among, indicators
from lvqkit.tables.columns.renaming import absent_advice, spare_columns, with_model_names
from lvqkit.tables.formats import Source
from lvqkit.tables.layout import Layout, places_of_namesakes
from lvqkit.tables.layouts.long import suggestion
from lvqkit.tables.loading import read_layout
from lvqkit.tables.options import Reading, TableOptions
from lvqkit.tables.samples.cohort import CohortRows, cohort_rows
from lvqkit.tables.samples.contrasts import relabelled
from lvqkit.tables.samples.origin import Origin
from lvqkit.tables.samples.subgroups import read_subgroups
from lvqkit.tables.schema import Schema

_Reading = TypeVar("_Reading", bound=Reading)
_FEW_VALUES = 6  # more are a measurement's, or the names of subjects
_LOOKED_AT = 30  # other columns at each end, for identifiers


@dataclass(frozen=True)
class NewRows:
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

    def take(self, kept: Array) -> "NewRows":
        """By a mask."""
        return NewRows(
            self.X[kept],
            {name: list(compress(cells, kept)) for name, cells in self.identifiers.items()},
            self.labels and replace(self.labels, codes=self.labels.codes[kept]),
            self.messages,
            self.origin.take(np.flatnonzero(kept)),
            None if self.groups is None else self.groups[kept],
            {name: cells[kept] for name, cells in self.unseen.items()},
            {name: cells[kept] for name, cells in self.subgroups.items()},
            {name: cells[kept] for name, cells in self.names.items()},
            self.subject_column,
        )


def new_layout(
    source: Any, schema: Schema, reading: Reading, target: str | int | None, keep_all: bool, notes: list[Message]
) -> Layout:
    needed = list(dict.fromkeys(column for column, _ in schema.features))
    known = needed if schema.unnamed_columns is None else []
    class_name = target if isinstance(target, str) else schema.target
    if reading.assay and not schema.assay_names:
        return _by_titles(read_assays(source, reading, [], notes, (), class_name, keep_all), needed)
    reading = _with_used_assays(reading, schema, notes)
    read = read_assays if reading.assay else read_layout
    layout = read(source, reading, needed[:50], notes, known, class_name, keep_all, schema.choices)
    layout = with_model_names(layout, known, notes)
    _check_assays(layout, schema, reading)
    return layout


def _by_titles(layout: Layout, needed: list[str]) -> Layout:
    """For a model of one table, which knows an assay's columns without the assay's name."""
    titles = Counter(map(layout.title, layout.columns))
    wanted = {name for name in needed if titles[name] == 1}
    columns = {layout.title(name) if layout.title(name) in wanted else name: i for name, i in layout.columns.items()}
    return replace(layout, columns=columns)


def with_known_assays(reading: _Reading, schema: Schema, *others: Schema) -> _Reading:
    """Without the assays that only other models know. One that no model knows is refused."""
    known = list(dict.fromkeys(name for one in (schema, *others) for name in one.assay_names))
    if unknown := [one.name for one in reading.assay if loose(one.name) not in map(loose, known)]:
        remedy = "Its assays are {known}." if known else "It was made from one table: leave out {@assay}."
        text = "The model knows no {@assay} {names}."
        answers = [Option("assay")]
        raise InputError(
            Note("no_such_assay", text, remedy, answers=answers, names=listed(unknown), known=listed(known))
        )
    own = {loose(name) for name in schema.assay_names or known}
    return replace(reading, assay=tuple(one for one in reading.assay if loose(one.name) in own))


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
        raise InputError(
            Note(
                "absent_assay",
                text,
                remedy,
                answers=[Option("assay")],
                names=listed(lacking),
                example=f"{lacking[0]}=FILE",
            )
        )


def _with_used_assays(reading: Reading, schema: Schema, notes: list[Message]) -> Reading:
    """Under the model's spelling of their names."""
    used = {loose(column.partition(":")[0]): column.partition(":")[0] for column, _ in schema.features if ":" in column}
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
    cohort: TableOptions | None = None,
    rivals: Sequence[Schema] = (),
) -> NewRows:
    """Only the model's columns are needed, in any order. `target` and `identifiers` overrule what it remembers.

    Every row of a data frame gives one row, in the same order. With the options of a `cohort` the rows are to be
    scored: only those with a label are read, and their subjects. `rivals` are other models that read the same files.
    The questions among the messages are left to the caller, who may have more.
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
    layout = _named_by_position(layout, schema, numbers, reading, target, notes)
    chosen = None if cohort is None else cohort_rows(layout, schema, target, options, notes)
    if chosen is not None and len(chosen.rows.layout.body) < len(layout.body):
        layout = chosen.rows.layout
        numbers = numbers_of(layout, reading, doubt_points=not schema.ranges)

    finder = Finder(layout)
    needed = list(dict.fromkeys(column for column, _ in schema.features))
    found = {name: here for name in needed if (here := finder.get(name)) is not None}
    if absent := [name for name in needed if name not in found]:
        _check_absent(source, layout, schema, absent, bool(found), reading, notes)
    notes = [note for note in notes if _matters(note, layout, {*found.values()}, is_cohort=chosen is not None)]
    try:
        X, unseen = _inputs(layout, numbers, schema, found, reading)
    except InputError:
        refuse_if_open(notes)  # an answer may well mend it
        raise
    label = finder.find(target, "target") if target is not None else schema.target and finder.get(schema.target)
    guessed = _identifiers(finder, schema, numbers, reading, {*found.values(), label})
    shown = [finder.find(name, "id") for name in several(identifiers)] or guessed
    labels = Levels.of(layout.body, layout.columns[label], for_column(reading, label)) if label else None
    rows = NewRows(
        X,
        {name: layout.body.column(layout.columns[name]).to_list() for name in shown},
        labels and relabelled(relabelled(labels, chosen.rows.merged if chosen else {}), schema.merged),
        notes,
        Origin.of(layout, []),
        chosen.subjects if chosen else None,
        unseen,
        read_subgroups(layout, options.subgroup, reading, notes),
    )
    source_of = ColumnSource(layout, replace(options, target=label or None), {})
    inputs = [
        replace(source_of.as_read(here, Role.INPUT, numbers), trained_range=schema.ranges.get(name))
        for name, here in found.items()
    ]
    if chosen is None:
        samples = Samples(X, None, None, rows.origin, options, np.arange(0))
        return replace(rows, messages=checked(inputs, samples, notes))
    return _checked_cohort(rows, chosen, source_of, inputs, guessed, numbers)


def _checked_cohort(
    rows: NewRows,
    chosen: CohortRows,
    source: ColumnSource,
    inputs: list[Column],
    identifiers: list[str],
    numbers: Numbers,
) -> NewRows:
    """Pass all columns of a cohort through the checks of a study, and count copies once."""
    layout, options = source.layout, source.options
    taken = {chosen.target, chosen.groups, *(column.name for column in inputs)}
    others = [name for name in layout.columns if name not in taken]
    beside = list(source.beside(others, Role.SPARE, numbers, set(identifiers) - {chosen.centre}))
    spare = [column for column in beside if column.role is Role.SPARE]
    columns = [*source.of_design(chosen.rows, chosen.target, chosen.compared, numbers), *inputs, *beside]
    # Measurements that the model does not read show repeats too.
    measured = [one.values for one in spare if not one.is_text and len(np.unique(one.values)) > _FEW_VALUES]
    X = np.column_stack([rows.X, *measured])
    copies, originals = (np.arange(0),) * 2 if options.independent_rows else copies_of(X, chosen.rows.y)
    messages = checked(columns, Samples(X, chosen.rows.y, rows.groups, rows.origin, options, copies), rows.messages)
    if len(copies):
        messages.append(copies_guess(copies, originals, rows.origin))

    texts = [one.name for one in spare if one.is_text and len(one.levels.names) > _FEW_VALUES]
    identifiers = [column.name for column in beside if column.role is Role.IDENTIFIER]
    identifiers += [column.name for column in spare if kinds.named_as_person(column.title) and column.name not in texts]
    counters = _counters(layout, numbers, identifiers, options)
    identifiers = [name for name in identifiers if name not in counters]
    names = {name: layout.body.column(layout.columns[name]).to_numpy() for name in (*identifiers, *texts)}
    if chosen.groups is not None and chosen.rows.groups is not None:
        names = {chosen.groups: chosen.rows.groups} | {
            name: own for name, own in names.items() if name != chosen.groups
        }
    subject_column = chosen.groups or next(filter(kinds.named_as_person, names), None)
    rows = replace(rows, messages=messages, names=names, subject_column=subject_column)
    return rows.take(~np.isin(np.arange(len(X)), copies))


def _counters(layout: Layout, numbers: Numbers, names: list[str], reading: Reading) -> set[str]:
    """Those that only count the rows, and so would meet any study's patient numbers."""
    unnamed = [name for name in names if not kinds.named_as_person(name) and not kinds.named_as_sample(name)]
    return {name for name in unnamed if column_kind(layout, numbers, name, reading) == kinds.COUNTER}


def _inputs(
    layout: Layout, numbers: Numbers, schema: Schema, found: dict[str, str], reading: Reading
) -> tuple[Array, dict[str, Array]]:
    """The model's features, and each row's unknown level in the columns that have some."""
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
    return np.array(features).T, unseen


def _matters(note: Message, layout: Layout, needed: set[str], is_cohort: bool) -> bool:
    """A question about columns that the model does not read is needless, and weights matter only to a score."""
    if not note.is_question:
        return True
    is_of_others = bool(note.columns) and all(name in layout.columns and name not in needed for name in note.columns)
    return not is_of_others and (is_cohort or note.code != "row_weights")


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
    notes: list[Message],
) -> None:
    """Only measurements can count as zero, and not all of them: that is another table."""
    if reading.absent_as_zero and has_others:
        if not (others := [name for name in absent if name in schema.levels or name in schema.roles]):
            spare = spare_columns(layout, schema)
            text = "Counted as zero, since the table lacks them: {names}."
            remedy = "If one is there under another name, such as {spare}, {pass} {@rename}." * bool(spare)
            facts: dict[str, Any] = {"names": listed(absent, 30), "spare": listed(spare, 3)}
            notes.append(
                Note(
                    "absent_as_zero",
                    text,
                    remedy,
                    answers=[Option("rename")],
                    columns=absent,
                    warning=bool(spare),
                    **facts,
                )
            )
            return
        absent = others
    advice = absent_advice(layout, schema, absent) if has_others else Finder(layout).advice(absent[0])
    advice = next(suggestion(layout), advice)
    raise InputError(
        Note(
            "absent_columns",
            "{table} lacks columns that the model needs: {names}.",
            "{advice}",
            columns=absent,
            table=Path(source) if isinstance(source, str | os.PathLike) else "The data frame",
            names=listed(absent, 30),
            answers=advice.answers,
            advice=advice,
        )
    )


def _check_thousands(body: Grid, column: int, name: str, values: Array, low: float, high: float) -> None:
    """A few new rows seldom show what the point in 1.225 means, but the training values do."""
    for row in np.flatnonzero((values < low / 2) & (values >= 1) & (1000 * values < 2 * high))[:20].tolist():
        if not body.is_typed and re.match(OPEN_POINT, body.row(row)[column]):
            raise cell_refusal(body, row, column, name, TWO_MARKS)


def _named_by_position(
    layout: Layout, schema: Schema, numbers: Numbers, reading: Reading, target: str | int | None, notes: list[Message]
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
                answers=[Option("target")],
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
        facts: dict[str, Any] = {"name": quoted(name), "unseen": listed(unseen), "known": listed(known, 20)}
        raise InputError(Note("unseen_covariate", text, remedy, answers=[Option("adjust")], columns=[name], **facts))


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
