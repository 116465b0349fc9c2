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
from lvqkit.tables.layouts.matrix import numeric_columns
from lvqkit.tables.options import Reading

_TOP, _WIDEST = 20_000, 20  # rows and columns of a table that is looked at for being long


def fits(grid: Grid, reading: Reading) -> bool:
    return reading.long is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    given = several(reading.long)
    table = plain.read(grid, reading, [name for name in given if isinstance(name, str)], notes)
    columns = [Finder(table).find(name, "long") for name in given]
    if len(set(columns)) != 3 or len(columns) != 3 or reading.transpose:
        text = "{@long} takes three different columns: the sample, the feature and the value."
        raise InputError(
            Note(
                "bad_value",
                text,
                "It does not go with {@transpose}." * reading.transpose,
                answers=[Option("transpose")],
            )
        )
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
    """`names` stand in for the cells of the column `feature`."""
    body = table.body
    (samples, in_sample), (features, in_feature) = (_filled_codes(table, name) for name in (sample, feature))
    if names is not None:
        levels, in_feature = Grid.of_columns([names]).codes(0)
        features = levels.to_list()
    check_shape(len(samples), len(features))
    index, rows = np.full((len(features), len(samples)), -1, dtype=np.int32), np.arange(len(body), dtype=np.int32)
    index[in_feature, in_sample] = rows
    if (n_filled := int((index >= 0).sum())) < len(body):
        row = int((index[in_feature, in_sample] != rows).argmax())
        raise InputError(
            Note(
                "two_values",
                "Rows {first} and {second} both give {feature} of the sample {sample} ({count} in all).",
                "Keep one value for each, or give repeats sample names of their own.",
                first=body.row_name(row),
                second=body.row_name(int(index[in_feature[row], in_sample[row]])),
                feature=quoted(features[in_feature[row]]),
                sample=quoted(samples[in_sample[row]]),
                count=counted(len(body) - n_filled, "surplus row"),
            )
        )
    text = "Read as a long table, of {samples} and {features}."
    notes.append(
        Note("long", text, samples=counted(len(samples), "sample"), features=counted(len(features), "feature"))
    )
    if n_filled < index.size:
        text = "There is no row for {cells}, which count as " + ("zero" if reading.absent_as_zero else "missing")
        notes.append(Note("absent_cells", text + " ({@absent_as_zero}).", cells=counted(index.size - n_filled, "cell")))
    attributes, annotations, varying = {}, {}, []
    of_samples, of_features = index.max(axis=0), index.max(axis=1)  # a row of each
    for name, place in table.columns.items():
        if name in (sample, feature, value):
            continue
        levels, codes = body.codes(place)
        if (own := _constant(levels, codes, in_sample, of_samples)) is not None:
            attributes[name] = own
        elif (own := _constant(levels, codes, in_feature, of_features)) is not None:
            annotations[name] = own
        else:
            varying.append(name)
    for code, text, some in (
        ("attributes", "The same within each sample, and so its attributes: {names}.", attributes),
        ("annotations", "Kept out of the data, as annotations of the features: {names}.", annotations),
        ("varying", "Left out, since they vary within samples and within features: {names}.", varying),
    ):
        notes += [Note(code, text, columns=some, names=listed(some, 12))] if some else []
    cells = Spread.of(body, table.columns[value], index, 0.0 if reading.absent_as_zero else np.nan)
    layout = of_measurements(cells, sample, samples, features, "long table", notes)
    layout = replace(layout, annotations=annotations, varying=frozenset(varying))
    return with_attributes(layout, Grid.of_columns(list(attributes.values())), list(attributes), samples)


def _filled_codes(table: Layout, name: str) -> tuple[list[str], Array]:
    levels, codes = table.body.codes(table.columns[name])
    if (blank := levels.index_of("")) is not None:
        place = table.body.where(int((codes == blank).argmax()), name)
        remedy = "Give every row of a long table its sample and its feature."
        raise InputError(Note("unnamed_measurement", "{place} is empty.", remedy, columns=[name], place=place))
    return levels.to_list(), codes


def _constant(levels: pl.Series, codes: Array, owners: Array, a_row: Array) -> pl.Series | None:
    """Each owner's text, if its rows agree on one. Blank cells do not disagree."""
    own = codes[a_row]
    if (blank := levels.index_of("")) is not None:
        owners, codes = owners[codes != blank], codes[codes != blank]
        own[owners] = codes
    return levels.gather(own) if (own[owners] == codes).all() else None


def suggestion(layout: Layout, target: str | None = None) -> Iterator[Message]:
    """For a table with hardly more than one column of numbers, whose rows are the pairs of two other columns."""
    if layout.measured or not 3 <= len(layout.columns) <= _WIDEST or len(layout.body) < 12:
        return
    top, numeric = layout.body.take(slice(_TOP)), numeric_columns(layout.body)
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
