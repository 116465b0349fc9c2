"""Find a model's columns among those of new rows, and read them as its inputs."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.numbers import OPEN_POINT, TWO_MARKS, Numbers, cell_refusal
from lvqkit.tables.cells.spellings import UNTICKED, for_column
from lvqkit.tables.columns.covariates import check_complete
from lvqkit.tables.columns.features import column_roles
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels, index_among, indicators
from lvqkit.tables.columns.renaming import absent_advice, spare_columns
from lvqkit.tables.formats import Source
from lvqkit.tables.layout import Layout, places_of_namesakes
from lvqkit.tables.layouts.long import suggestion
from lvqkit.tables.options import Reading
from lvqkit.tables.schema import Schema


def named_by_position(
    layout: Layout, schema: Schema, numbers: Numbers, reading: Reading, target: str | int | None, notes: list[Message]
) -> Layout:
    """Name the columns by their order, for a model that learned without names. Their number must fit."""
    if schema.unnamed_columns is None:
        return layout
    columns = layout.columns
    expected = schema.unnamed_columns
    if layout.has_header and all(name in columns for name, _ in schema.features):
        return layout
    if len(columns) != len(expected):
        expected = [name for name in expected if name != schema.target]
    if len(columns) != len(expected) and schema.target is None:
        given = {Finder(layout).find(target, "target"): "target"} if target is not None else {}
        roles = column_roles(layout, numbers, given, reading, [], {})
        columns = {name: columns[name] for name, role in roles if role == kinds.NUMBER}
    if len(columns) != len(expected):
        text = "The model learned from {expected} columns without names, and this table has {found}."
        remedy = "Give the same columns in the same order; name a column of labels with {@target}."
        counts: dict[str, Any] = {"expected": len(expected), "found": len(columns)}
        raise InputError(Note("column_count", text, remedy, answers=[Option("target")], **counts))
    text = "The model has no column names, so columns are matched by position."
    notes.append(Note("matched_by_position", text, warning=layout.has_header))
    others = {name: i for name, i in layout.columns.items() if name not in columns}
    return replace(layout, columns=others | dict(zip(expected, columns.values(), strict=True)))


def find_inputs(
    source: Source, layout: Layout, schema: Schema, reading: Reading, notes: list[Message]
) -> dict[str, str]:
    """The table's name for each of the model's columns. One that is absent is refused, unless it counts as zero."""
    finder = Finder(layout)
    matches = {name: finder.get(name) for name, _ in schema.features}
    column_of = {name: here for name, here in matches.items() if here is not None}
    if absent := [name for name in matches if name not in column_of]:
        _check_absent(source, layout, schema, absent, bool(column_of), reading, notes)
    return column_of


def _check_absent(
    source: Source,
    layout: Layout,
    schema: Schema,
    absent: list[str],
    has_others: bool,
    reading: Reading,
    notes: list[Message],
) -> None:
    """Refuse absent columns, or note that they count as zero.

    Only measurements can count as zero, and not all of them: that is another table.
    """
    if reading.absent_as_zero and has_others:
        others = [name for name in absent if name in schema.levels or name in schema.roles]
        if not others:
            notes.append(_counted_as_zero(absent, spare_columns(layout, schema)))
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


def _counted_as_zero(absent: list[str], spare: list[str]) -> Message:
    text = "Counted as zero, since the table lacks them: {names}."
    remedy = "If one is there under another name, such as {spare}, {pass} {@rename}." if spare else ""
    answers = [Option("rename")]
    facts: dict[str, Any] = {"names": listed(absent, 30), "spare": listed(spare, 3)}
    return Note("absent_as_zero", text, remedy, answers=answers, columns=absent, warning=bool(spare), **facts)


def read_inputs(
    layout: Layout, numbers: Numbers, schema: Schema, column_of: dict[str, str], reading: Reading
) -> tuple[Array, dict[str, Array]]:
    """The model's features, rows x features, and each row's unknown level in the columns that have some."""
    _check_namesakes(layout, schema, column_of)
    codes = {}
    unseen = {}
    companions = schema.companions
    for name, here in column_of.items():
        column = layout.columns[here]
        if here in layout.repeated and name not in schema.repeated:
            raise InputError(f"Several columns are named {quoted(here)}, and the model needs one. Rename the others.")
        if name in schema.levels:
            levels = Levels.of(layout.body, column, for_column(reading, here), schema.levels[name])
            if name in companions:
                check_complete(levels.codes < 0, layout, here, schema.roles[name])
                _check_levels(levels, schema.levels[name], here)
            codes[name] = _known_codes(levels, schema.levels[name])
            is_unseen = (codes[name] < 0) & (levels.codes >= 0)
            if is_unseen.any():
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
    features = []
    for name, level in schema.features:
        if level is not None:
            features.append(indicators(codes[name], np.array([schema.levels[name].index(level)]))[0])
        elif name in column_of:
            features.append(numbers.values[layout.columns[column_of[name]]])
        else:
            features.append(np.zeros(len(layout.body)))
    return np.array(features).T, unseen


def _check_namesakes(layout: Layout, schema: Schema, column_of: dict[str, str]) -> None:
    """Refuse a column that shared its name in training, if neither of its neighbours is the same here."""
    neighbours = places_of_namesakes(layout) if schema.beside else {}
    for name, trained in schema.beside.items():
        if name not in column_of:
            continue
        here = neighbours.get(column_of[name], [None, None])
        if not any(a == b for a, b in zip(trained, here, strict=True)):
            text = "The training table had several columns named like {name}, and here they stand in another order."
            remedy = "Keep the order of the training table, or give them names of their own in both."
            raise InputError(Note("namesakes", text, remedy, columns=[name], name=quoted(name)))


def _check_levels(levels: Levels, known: list[str], name: str) -> None:
    """Refuse a level of a covariate that the model does not know."""
    if unseen := [level for level in levels.names if index_among(level, known) < 0]:
        text = "{name} has the unseen level {unseen}. The model is adjusted for {name}, and knows only {known}."
        remedy = "Remove those rows, or train without that {@adjust}."
        facts: dict[str, Any] = {"name": quoted(name), "unseen": listed(unseen), "known": listed(known, 20)}
        raise InputError(Note("unseen_covariate", text, remedy, answers=[Option("adjust")], columns=[name], **facts))


def _known_codes(levels: Levels, known: list[str]) -> Array:
    """Each row's index into `known`, or -1."""
    spelled = ["" if "" in known and level.lower() in UNTICKED else level for level in levels.names]
    return np.array([*(index_among(level, known) for level in spelled), -1])[levels.codes]


def _check_thousands(body: Grid, column: int, name: str, values: Array, low: float, high: float) -> None:
    """Refuse a cell such as 1.225 if it fits the training range only as 1225. A few new rows seldom show which."""
    for row in np.flatnonzero((values < low / 2) & (values >= 1) & (1000 * values < 2 * high))[:20].tolist():
        if not body.is_typed and re.match(OPEN_POINT, body.row(row)[column]):
            raise cell_refusal(body, row, column, name, TWO_MARKS)
