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
from lvqkit.tables.loading import as_sheet, read_one_file, read_sample_sheets, said_of
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.joining import checked_join, joined, unmatched
from lvqkit.tables.samples.sheet import Sheet
from lvqkit.tables.schema import CLINICAL

_CHANCE, _MANY = 0.01, 0.2  # that lacking an assay seems to follow the class; and a share of the samples
_MOST_ATTRIBUTES = 50  # of one assay


@dataclass(frozen=True)
class _Assay:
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
        """For each sample."""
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
    """As `read_layout`, where the source is the sample sheet. A feature is named ASSAY:COLUMN.

    Unless `keep_all`, only the samples that have every assay stay. Filled in, a lack could pass for a marker.
    """
    _check_names(reading.assay)
    of_sheet = replace(reading, long=None, block=None, taxon_rank=None)
    own = as_sheet(source, of_sheet, [target] if target else [], notes)
    sheet = Sheet(own, None if reading.sample_key is None else Finder(own).find(reading.sample_key, "sample_key"))
    assays = [_read_assay(one, sheet, reading, known, trained_with or {}, notes) for one in reading.assay]
    rows = np.flatnonzero(np.all([one.is_there for one in assays], axis=0) | keep_all)
    if not keep_all:
        notes += _account(assays, rows, _classes(own, target, reading))
    layout = _side_by_side(assays, sheet, rows, reading, notes)
    for other in read_sample_sheets(replace(reading, sample_key=None), [], notes):
        layout = joined(layout, other, reading, keep_all, notes)
    layout = renamed(layout, reading.rename, notes)
    of_place = [one.name for one in assays for _ in one.features]
    measured = {name: place for name, place in layout.columns.items() if place in layout.measured}
    counts = {one.name: int(one.is_there.sum()) for one in assays}
    return replace(layout, assays={name: of_place[place - 1] for name, place in measured.items()}, assay_counts=counts)


def _check_names(assays: Sequence[Named]) -> None:
    for name, count in Counter(loose(one.name) for one in assays).items():
        if count > 1:
            text = "Two assays have the same name: {given}."
            given = listed(str(one) for one in assays if loose(one.name) == name)
            raise InputError(
                Note(
                    "repeated_assay",
                    text,
                    "Give each {@assay} a name of its own.",
                    answers=[Option("assay")],
                    given=given,
                )
            )
        if name == CLINICAL:
            remedy = "Give the chart as {@samples}, and its columns as {@clinical}."
            raise InputError(
                Note(
                    "clinical_assay",
                    "No assay can be named 'clinical'.",
                    remedy,
                    answers=[Option("samples"), Option("clinical")],
                )
            )


def _read_assay(
    assay: Named,
    sheet: Sheet,
    reading: Reading,
    known: Sequence[str],
    trained_with: Mapping[str, list[str]],
    notes: list[Message],
) -> _Assay:
    prefix = f"{assay.name}:"
    needed = [name.removeprefix(prefix) for name in known if name.startswith(prefix)]
    # These hold for the files that offer such a choice.
    choices = {name.removeprefix(prefix): one for name, one in trained_with.items() if name.startswith(prefix)}
    choices |= {"long": [*map(str, reading.long)]} if reading.long else {}
    choices |= {"block": [reading.block]} if reading.block else {}
    shared = ("hidden", "missing", "not_missing", "detection_limits", "taxon_rank", "absent_as_zero")
    own = Reading(assay=(assay,), **{name: getattr(reading, name) for name in shared})
    file = f" ({assay.source.name})" if isinstance(assay.source, Path) else ""
    with said_of(f"the assay {quoted(assay.name)}{file}", notes) as said:
        layout, _ = read_one_file(assay.source, own, needed[:50], said, needed, sheet, True, choices)
        sample, join = checked_join(layout, sheet, said)
        said += unmatched(join, keep_all=False)
        layout = with_model_names(replace(layout, sample=sample), needed, said)
        theirs, ours = np.array(join.match.pairs).T
        features, numbers = _measurements(layout, sheet, own, needed, said)
        attributes = _attributes(layout, sheet, features, theirs, ours)
        values = np.full((len(features), len(sheet.layout.body)), np.nan)
        values[:, ours] = numbers[np.ix_([layout.columns[name] for name in features], theirs)]
        names = names_to_show(layout, assay.source, None, said)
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
        {prefix + name: one for name, one in layout.choices.items()},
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


def _attributes(layout: Layout, sheet: Sheet, features: list[str], theirs: Array, ours: Array) -> dict[str, pl.Series]:
    """The other columns, in the sheet's order, unless the sheet has the same."""
    taken = {layout.sample, *features}
    found = {}
    for name in [name for name in layout.columns if name not in taken][:_MOST_ATTRIBUTES]:
        cells = layout.body.column(layout.columns[name]).gather(theirs)
        twin = Finder(sheet.layout).get(name)
        is_in_sheet = twin is not None and sheet.layout.body.column(sheet.layout.columns[twin]).gather(ours).equals(
            cells
        )
        if (
            not is_in_sheet
            and (cells != "").any()
            and layout.bookkeeping.get(layout.columns[name]) != kinds.CONTROL_PROBE
        ):
            found[name] = pl.Series([""] * len(sheet.layout.body)).scatter(ours, cells)
    return found


def _side_by_side(assays: list[_Assay], sheet: Sheet, rows: Array, reading: Reading, notes: list[Message]) -> Layout:
    features, key = [name for one in assays for name in one.features], assays[0].key
    samples = sheet.layout.body.column(sheet.layout.columns[key]).gather(rows).to_list()
    body = TypedGrid.of(features, np.vstack([one.values[:, rows] for one in assays]), {}, {})
    layout = of_measurements(body, key, samples, features, "a sample sheet and its assays", notes)
    attributes = [name for name in sheet.layout.columns if name != key]
    layout = with_attributes(layout, sheet.cells(attributes, rows, reading), attributes, samples)
    for one in assays:
        # Under its own name, such a column is taken as it would be in one table.
        names = [f"{one.name}:{name}" if name in layout.columns else name for name in one.attributes]
        cells = Grid.of_columns([column.gather(rows) for column in one.attributes.values()])
        layout = with_attributes(layout, cells, names, samples, f"the assay {quoted(one.name)}")
    titles = dict.fromkeys(title for one in assays for title in one.annotations)
    return replace(
        layout,
        repeated=layout.repeated | sheet.layout.repeated,
        names={key: name for one in assays for key, name in one.names.items()},
        choices={name: choice for one in assays for name, choice in one.choices.items()},
        annotations={
            title: pl.Series([text for one in assays for text in one.annotations.get(title, [""] * len(one.features))])
            for title in titles
        },
    )


def _classes(sheet: Layout, target: str | None, reading: Reading) -> Levels | None:
    name = target and Finder(sheet).get(target)
    return Levels.of(sheet.body, sheet.columns[name], reading).unified() if name else None


def _account(assays: list[_Assay], rows: Array, classes: Levels | None) -> Iterator[Message]:
    from scipy.stats import contingency  # not at the top, since predicting needs no SciPy

    total, counts = len(assays[0].is_there), {one.name: int(one.is_there.sum()) for one in assays}
    having = ", ".join(f"{count:,} have {quoted(name)}" for name, count in counts.items())
    if not len(rows):
        text = "No sample has all of the assays: of {total}, {having}."
        raise InputError(
            Note(
                "no_common_samples",
                text,
                "Leave out an {@assay}.",
                answers=[Option("assay")],
                total=total,
                having=having,
            )
        )
    lost = Exclusion(total - len(rows), "for lack of an assay")
    text = "Of the {total} in the sheet, {having}." + " Left out {rows} for lack of one." * bool(lost.count)
    is_many = lost.count > _MANY * total
    remedy = "Without the rarest {@assay}, more would take part." * is_many * (len(assays) > 1)
    facts: dict[str, Any] = {"total": counted(total, "sample"), "having": having, "rows": lost}
    yield Note("assay_counts", text, remedy, answers=[Option("assay")], warning=is_many, **facts)
    for one in assays if classes is not None and lost.count else ():
        assert classes is not None
        table = contingency.crosstab(classes.codes[classes.codes >= 0], one.is_there[classes.codes >= 0]).count
        if min(table.shape) > 1 and contingency.chi2_contingency(table).pvalue < _CHANCE:
            text = "Lacking the assay {name} follows the class. Such samples are left out, so the lack is no marker."
            remedy = "But those that remain may not be typical of their class: find out why the others lack it."
            yield Note("assay_follows_class", text, remedy, warning=True, name=quoted(one.name))
