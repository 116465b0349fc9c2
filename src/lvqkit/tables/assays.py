"""Several tables of measurements, joined by their samples' names to one sample sheet."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Exclusion, Message, Note, Option, counted, listed, quoted
from lvqkit._base.options import Named
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.numbers import read_numbers
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.cells.typed_grid import TypedGrid
from lvqkit.tables.columns.features import column_roles
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.columns.names import names_to_show
from lvqkit.tables.columns.renaming import renamed, with_model_names
from lvqkit.tables.formats import Source
from lvqkit.tables.layout import Layout, of_measurements, with_attributes
from lvqkit.tables.layouts.matrix import numeric_columns
from lvqkit.tables.loading import as_sheet, notes_about_file, read_one_file, read_sample_sheets
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.joining import checked_join, joined, unmatched
from lvqkit.tables.samples.sheet import Sheet
from lvqkit.tables.schema import CLINICAL

_CHANCE = 0.01  # that lacking an assay seems to follow the class
_MANY = 0.2  # a share of the samples
_MOST_ATTRIBUTES = 50  # of one assay


@dataclass(frozen=True)
class _Assay:
    """One table of measurements, with its samples in the order of the sheet."""

    name: str
    key: str  # the sheet's column that names its samples
    features: list[str]
    values: Array  # features x the sheet's rows
    names: dict[str, str]
    annotations: dict[str, list[str]]
    choices: Mapping[str, list[str]]
    attributes: dict[str, pl.Series]  # its columns that describe the samples, with a text for each row of the sheet

    @property
    def is_there(self) -> Array:
        """A mask of the sheet's samples that have some value in this assay."""
        return np.count_nonzero(~np.isnan(self.values), axis=0) > 0


def read_assays(
    source: Source,
    reading: Reading,
    wanted: Sequence[str],
    notes: list[Message],
    known: Sequence[str] = (),
    target: str | None = None,
    keep_all: bool = False,
    trained_with: Mapping[str, list[str]] | None = None,
) -> Layout:
    """As `read_layout`, for a source that is the sample sheet of several assays. A feature is named ASSAY:COLUMN.

    Unless `keep_all`, only the samples that have every assay stay. Filled in, a lack could pass for a marker.
    """
    _check_names(reading.assay)
    of_sheet = replace(reading, long=None, block=None, taxon_rank=None)
    sheet_layout = as_sheet(source, of_sheet, [target] if target else [], notes)
    key = None if reading.sample_key is None else Finder(sheet_layout).find(reading.sample_key, "sample_key")
    sheet = Sheet(sheet_layout, key)
    assays = [_read_assay(assay, sheet, reading, known, trained_with or {}, notes) for assay in reading.assay]
    rows = np.flatnonzero(np.all([assay.is_there for assay in assays], axis=0) | keep_all)
    if not keep_all:
        notes += _availability_notes(assays, rows, _classes(sheet_layout, target, reading))
    layout = _side_by_side(assays, sheet, rows, reading, notes)
    for other in read_sample_sheets(replace(reading, sample_key=None), [], notes):
        layout = joined(layout, other, reading, keep_all, notes)
    layout = renamed(layout, reading.rename, notes)
    of_place = [assay.name for assay in assays for _ in assay.features]
    measured = {name: place for name, place in layout.columns.items() if place in layout.measured}
    counts = {assay.name: int(assay.is_there.sum()) for assay in assays}
    return replace(layout, assays={name: of_place[place - 1] for name, place in measured.items()}, assay_counts=counts)


def _check_names(assays: Sequence[Named]) -> None:
    """Refuse two assays of one name, and one that is named "clinical"."""
    for name, count in Counter(loose(assay.name) for assay in assays).items():
        if count > 1:
            text = "Two assays have the same name: {given}."
            remedy = "Give each {@assay} a name of its own."
            given = listed(str(assay) for assay in assays if loose(assay.name) == name)
            raise InputError(Note("repeated_assay", text, remedy, answers=[Option("assay")], given=given))
        if name == CLINICAL:
            text = "No assay can be named 'clinical'."
            remedy = "Give the chart as {@samples}, and its columns as {@clinical}."
            raise InputError(Note("clinical_assay", text, remedy, answers=[Option("samples"), Option("clinical")]))


def _read_assay(
    assay: Named,
    sheet: Sheet,
    reading: Reading,
    known: Sequence[str],
    trained_with: Mapping[str, list[str]],
    notes: list[Message],
) -> _Assay:
    """Read one assay's file, and join its samples to the sheet."""
    prefix = f"{assay.name}:"
    needed = [name.removeprefix(prefix) for name in known if name.startswith(prefix)]
    # These hold for the files that offer such a choice.
    choices = {name.removeprefix(prefix): choice for name, choice in trained_with.items() if name.startswith(prefix)}
    if reading.long:
        choices["long"] = [*map(str, reading.long)]
    if reading.block:
        choices["block"] = [reading.block]
    shared = ("hidden", "encoding", "missing", "not_missing", "detection_limits", "taxon_rank", "absent_as_zero")
    of_assay = Reading(assay=(assay,), **{name: getattr(reading, name) for name in shared})
    file = f" ({assay.source.name})" if isinstance(assay.source, Path) else ""
    with notes_about_file(f"the assay {quoted(assay.name)}{file}", notes) as file_notes:
        layout, _ = read_one_file(assay.source, of_assay, needed[:50], file_notes, needed, sheet, True, choices)
        sample, join = checked_join(layout, sheet, file_notes)
        file_notes += unmatched(join, keep_all=False)
        layout = with_model_names(replace(layout, sample=sample), needed, file_notes)
        file_rows, sheet_rows = np.array(join.match.pairs).T
        features, numbers = _measurements(layout, sheet, of_assay, needed, file_notes)
        attributes = _attributes(layout, sheet, features, file_rows, sheet_rows)
        values = np.full((len(features), len(sheet.layout.body)), np.nan)
        values[:, sheet_rows] = numbers[np.ix_([layout.columns[name] for name in features], file_rows)]
        names = names_to_show(layout, assay.source, None, file_notes)
    places = [layout.columns[name] - layout.measured.start for name in features]
    return _Assay(
        assay.name,
        join.key,
        [prefix + name for name in features],
        values,
        {prefix + key: prefix + name for key, name in names.items()},
        {
            title: texts.gather(places, null_on_oob=True).fill_null("").to_list()
            for title, texts in layout.annotations.items()
        },
        {prefix + name: choice for name, choice in layout.choices.items()},
        attributes,
    )


def _measurements(
    layout: Layout, sheet: Sheet, reading: Reading, needed: list[str], notes: list[Message]
) -> tuple[list[str], Array]:
    """The names of an assay's measurements, and the numbers of all its columns."""
    numbers = read_numbers(layout.body, reading)
    of_sheet = set(map(loose, sheet.layout.columns))
    unmeasured = [name for name, place in layout.columns.items() if place not in layout.measured]
    apart = {name for name in unmeasured if loose(name) in of_sheet or _describes_samples(name)} - set(needed)
    if needed:  # and other numbers too, in case one is to be renamed
        for name in filter(layout.columns.__contains__, needed):
            numbers.check(layout.body, layout.columns[name], name)
        is_numeric = numeric_columns(layout.body)
        apart |= {name for name in unmeasured if not is_numeric[layout.columns[name]] and name not in needed}
        apart |= {str(layout.sample), *layout.attributes}
        return [name for name in layout.columns if name not in apart], numbers.values
    roles = dict(column_roles(layout, numbers, dict.fromkeys(apart, "drop"), reading, [], {}))
    features = [name for name, role in roles.items() if role == kinds.NUMBER]
    if not features:
        raise InputError(Note("no_features", "No column holds measurements.", "Check the file."))
    if others := [name for name, role in roles.items() if role != kinds.NUMBER and name != layout.sample]:
        text = "No part of the assay, since they are empty, no numbers, or about the samples: {names}."
        notes.append(Note("not_of_assay", text, names=listed(others, 12)))
    return features, numbers.values


def _describes_samples(name: str) -> bool:
    return kinds.named_as_bookkeeping(name) or kinds.named_as_person(name) or kinds.named_as_centre(name)


def _attributes(
    layout: Layout, sheet: Sheet, features: list[str], file_rows: Array, sheet_rows: Array
) -> dict[str, pl.Series]:
    """An assay's other columns, in the sheet's order, unless the sheet has the same."""
    taken = {layout.sample, *features}
    body = sheet.layout.body
    attributes = {}
    for name in [name for name in layout.columns if name not in taken][:_MOST_ATTRIBUTES]:
        cells = layout.body.column(layout.columns[name]).gather(file_rows)
        twin = Finder(sheet.layout).get(name)
        is_in_sheet = twin is not None and body.column(sheet.layout.columns[twin]).gather(sheet_rows).equals(cells)
        is_control_probe = layout.bookkeeping.get(layout.columns[name]) == kinds.CONTROL_PROBE
        if not is_in_sheet and (cells != "").any() and not is_control_probe:
            attributes[name] = pl.Series([""] * len(body)).scatter(sheet_rows, cells)
    return attributes


def _side_by_side(assays: list[_Assay], sheet: Sheet, rows: Array, reading: Reading, notes: list[Message]) -> Layout:
    """One layout of these rows of the sheet: all assays' features, the sheet's columns and the assays' attributes."""
    features = [name for assay in assays for name in assay.features]
    key = assays[0].key
    samples = sheet.layout.body.column(sheet.layout.columns[key]).gather(rows).to_list()
    body = TypedGrid.of(features, np.vstack([assay.values[:, rows] for assay in assays]), {}, {})
    layout = of_measurements(body, key, samples, features, "a sample sheet and its assays", notes)
    attributes = [name for name in sheet.layout.columns if name != key]
    layout = with_attributes(layout, sheet.cells(attributes, rows, reading), attributes, samples)
    for assay in assays:
        # Under its own name, such a column is taken as it would be in one table.
        names = [f"{assay.name}:{name}" if name in layout.columns else name for name in assay.attributes]
        cells = Grid.of_columns([column.gather(rows) for column in assay.attributes.values()])
        layout = with_attributes(layout, cells, names, samples, f"the assay {quoted(assay.name)}")
    titles = dict.fromkeys(title for assay in assays for title in assay.annotations)
    return replace(
        layout,
        repeated=layout.repeated | sheet.layout.repeated,
        names={key: name for assay in assays for key, name in assay.names.items()},
        choices={name: choice for assay in assays for name, choice in assay.choices.items()},
        annotations={
            title: pl.Series(
                [text for assay in assays for text in assay.annotations.get(title, [""] * len(assay.features))]
            )
            for title in titles
        },
    )


def _classes(sheet: Layout, target: str | None, reading: Reading) -> Levels | None:
    """The levels of the target, if the sheet has it."""
    name = target and Finder(sheet).get(target)
    return Levels.of(sheet.body, sheet.columns[name], reading).unified() if name else None


def _availability_notes(assays: list[_Assay], rows: Array, classes: Levels | None) -> Iterator[Message]:
    """Say how many samples have each assay, and warn if lacking one follows the class, by Pearson's χ² test."""
    from scipy.stats import contingency  # not at the top, since predicting needs no SciPy

    total = len(assays[0].is_there)
    having = ", ".join(f"{int(assay.is_there.sum()):,} have {quoted(assay.name)}" for assay in assays)
    answers = [Option("assay")]
    if not len(rows):
        text = "No sample has all of the assays: of {total}, {having}."
        remedy = "Leave out an {@assay}."
        raise InputError(Note("no_common_samples", text, remedy, answers=answers, total=total, having=having))
    lost = Exclusion(total - len(rows), "for lack of an assay")
    text = "Of the {total} in the sheet, {having}."
    if lost.count:
        text += " Left out {rows} for lack of one."
    is_many = lost.count > _MANY * total
    remedy = "Without the rarest {@assay}, more would take part." if is_many and len(assays) > 1 else ""
    facts: dict[str, Any] = {"total": counted(total, "sample"), "having": having, "rows": lost}
    yield Note("assay_counts", text, remedy, answers=answers, warning=is_many, **facts)
    if classes is None or not lost.count:
        return
    has_class = classes.codes >= 0
    for assay in assays:
        table = contingency.crosstab(classes.codes[has_class], assay.is_there[has_class]).count
        if min(table.shape) > 1 and contingency.chi2_contingency(table).pvalue < _CHANCE:
            text = "Lacking the assay {name} follows the class. Such samples are left out, so the lack is no marker."
            remedy = "But those that remain may not be typical of their class: find out why the others lack it."
            yield Note("assay_follows_class", text, remedy, warning=True, name=quoted(assay.name))
