"""A row for each measurement: its sample, its feature and its value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_shape
from lvqkit._base.notes import Message, Note, Option, Question, counted, listed, quoted
from lvqkit._base.options import several
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.views import Spread
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.layout import Layout, of_measurements, with_attributes
from lvqkit.tables.layouts import plain
from lvqkit.tables.layouts.matrix import FLAGGED_NAME, are_findings, numeric_columns
from lvqkit.tables.options import Reading

_TOP = 20_000  # rows that show whether a table is long
_WIDEST = 20  # columns of a table that is looked at for being long


def fits(grid: Grid, reading: Reading) -> bool:
    return reading.long is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    given = several(reading.long)
    table = plain.read(grid, reading, [name for name in given if isinstance(name, str)], notes)
    columns = [Finder(table).find(name, "long") for name in given]
    if len(set(columns)) != 3 or len(columns) != 3 or reading.transpose:
        text = "{@long} takes three different columns: the sample, the feature and the value."
        remedy = "It does not go with {@transpose}." if reading.transpose else ""
        raise InputError(Note("bad_value", text, remedy, answers=[Option("transpose")]))
    return widened(table, columns[0], columns[1], columns[2], reading, notes)


def widened(
    table: Layout,
    sample: str,
    feature: str,
    value: str,
    reading: Reading,
    notes: list[Message],
    names: pl.Series | None = None,
) -> Layout:
    """Give a long table a row for each sample. `names` stand in for the cells of the column `feature`."""
    body = table.body
    samples, sample_of = _filled_codes(table, sample)
    features, feature_of = _filled_codes(table, feature)
    by_name = pl.Series(features, dtype=pl.String).str.contains(FLAGGED_NAME).to_numpy()[feature_of]
    is_kept = are_findings(body, table.columns, table.columns[feature], by_name, notes)
    if not is_kept.all():
        names = None if names is None else names.filter(is_kept)
        return widened(replace(table, body=body.take(is_kept)), sample, feature, value, reading, notes, names)
    if names is not None:
        levels, feature_of = Grid.of_columns([names]).codes(0)
        features = levels.to_list()
    check_shape(len(samples), len(features))
    index = np.full((len(features), len(samples)), -1, dtype=np.int32)
    rows = np.arange(len(body), dtype=np.int32)
    index[feature_of, sample_of] = rows
    n_filled = int((index >= 0).sum())
    if n_filled < len(body):
        _, value_of = body.codes(table.columns[value])
        differs = value_of[index[feature_of, sample_of]] != value_of
        if differs.any():
            row = int(differs.argmax())
            other = int(index[feature_of[row], sample_of[row]])
            text = "Rows {first} and {second} both give {feature} of the sample {sample}, and differ ({count} in all)."
            remedy = "Keep one value for each, or give repeats sample names of their own."
            facts: dict[str, Any] = {"first": body.row_name(row), "second": body.row_name(other)}
            facts |= {"feature": quoted(features[feature_of[row]]), "sample": quoted(samples[sample_of[row]])}
            raise InputError(Note("two_values", text, remedy, count=counted(int(differs.sum()), "such row"), **facts))
        text = "A value that is repeated for its sample and feature counts once ({count})."
        notes.append(Note("equal_repeats", text, count=counted(len(body) - n_filled, "surplus row")))
    text = "Read as a long table, of {samples} and {count}."
    notes.append(Note("long", text, samples=counted(len(samples), "sample"), count=counted(len(features), "feature")))
    if n_filled < index.size:
        text = "There is no row for {cells}, which count as " + ("zero" if reading.absent_as_zero else "missing")
        notes.append(Note("absent_cells", text + " ({@absent_as_zero}).", cells=counted(index.size - n_filled, "cell")))
    attributes = {}
    annotations = {}
    varying = []
    a_row_of_sample = index.max(axis=0)
    a_row_of_feature = index.max(axis=1)
    for name, place in table.columns.items():
        if name in (sample, feature, value):
            continue
        levels, codes = body.codes(place)
        if (texts := _constant(levels, codes, sample_of, a_row_of_sample)) is not None:
            attributes[name] = texts
        elif (texts := _constant(levels, codes, feature_of, a_row_of_feature)) is not None:
            annotations[name] = texts
        else:
            varying.append(name)
    for code, text, columns in (
        ("attributes", "The same within each sample, and so its attributes: {names}.", attributes),
        ("annotations", "Kept out of the data, as annotations of the features: {names}.", annotations),
        ("varying", "Left out, since they vary within samples and within features: {names}.", varying),
    ):
        if columns:
            notes.append(Note(code, text, columns=columns, names=listed(columns, 12)))
    cells = Spread.of(body, table.columns[value], index, 0.0 if reading.absent_as_zero else np.nan)
    layout = of_measurements(cells, sample, samples, features, "long table", notes)
    layout = replace(layout, annotations=annotations, varying=frozenset(varying))
    return with_attributes(layout, Grid.of_columns(list(attributes.values())), list(attributes), samples)


def _filled_codes(table: Layout, name: str) -> tuple[list[str], Array]:
    """A column's different texts, and for each row the index of its text. An empty cell is refused."""
    levels, codes = table.body.codes(table.columns[name])
    blank = levels.index_of("")
    if blank is not None:
        place = table.body.where(int((codes == blank).argmax()), name)
        remedy = "Give every row of a long table its sample and its feature."
        raise InputError(Note("unnamed_measurement", "{place} is empty.", remedy, columns=[name], place=place))
    return levels.to_list(), codes


def _constant(levels: pl.Series, codes: Array, owners: Array, a_row: Array) -> pl.Series | None:
    """The text of each owner, a sample or a feature, if its rows agree on one. Blank cells do not disagree."""
    owner_codes = codes[a_row]
    blank = levels.index_of("")
    if blank is not None:
        is_filled = codes != blank
        owners = owners[is_filled]
        codes = codes[is_filled]
        owner_codes[owners] = codes
    return levels.gather(owner_codes) if (owner_codes[owners] == codes).all() else None


def suggestion(layout: Layout, target: str | None = None) -> Iterator[Message]:
    """Ask whether a table is long, if it has few columns of numbers and a row for each pair of two other columns."""
    if layout.measured or not 3 <= len(layout.columns) <= _WIDEST or len(layout.body) < 12:
        return
    top = layout.body.take(slice(_TOP))
    numeric = numeric_columns(layout.body)
    ids = {name for name in layout.columns if kinds.named_as_identifier(name, len(top), 0)}
    numbers = [name for name, place in layout.columns.items() if numeric[place] and name not in (target, *ids)]
    if not 1 <= len(numbers) <= 3:
        return
    cells = pl.DataFrame({name: top.column(place) for name, place in layout.columns.items()})
    sizes = {name: cells[name].n_unique() for name in cells.columns}
    keys = [name for name in sizes if name not in (*numbers, target) and 3 <= sizes[name] <= len(top) / 3]
    for sample, feature in permutations(sorted(keys, key=lambda name: name not in ids), 2):
        pairs = cells.select(pl.struct(sample, feature).n_unique()).item()
        has_one_class = target is None or cells.select(pl.struct(sample, target).n_unique()).item() == sizes[sample]
        if has_one_class and pairs >= max(0.95 * len(top), 0.5 * sizes[sample] * sizes[feature]):
            text = "The table looks long: it has a row for each {sample} and {feature}."
            option = Option("long", (sample, feature, max(numbers, key=sizes.__getitem__)))
            facts: dict[str, Any] = {"sample": quoted(sample), "feature": quoted(feature)}
            remedy = "If so, {pass} {@long}; if its rows are repeated measurements, name their subjects with {@groups}."
            yield Question("looks_long", text, remedy, answers=[option, Option("groups")], **facts)
            return
