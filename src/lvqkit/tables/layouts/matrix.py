"""A matrix with a row for each feature: tell its samples from its annotations, and turn it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, counted, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import MISSING
from lvqkit.tables.cells.views import Turned
from lvqkit.tables.layout import Layout, named, of_measurements, with_attributes, with_bookkeeping
from lvqkit.tables.samples.names import Names, are_numbers, plain_form
from lvqkit.tables.samples.sheet import Sheet

_ANNOTATION = re.compile(
    r"(.*\.)?(length|start|end|stop|width|pos|position|chr|chrom|chromosome|strand|gc|m\.?z|rt|ri|time|mass|mw|weight"
    r"|charge|score|[pq]\.?val(ue)?|padj|fdr|(base)?mean|median|sum|total|id|entrez(id|gene)?|taxid|index|peptides"
    r"|confidence|coverage|npeaks|(mz|rt)(min|max|med))(\.(min|s|sec|da|kda|bp|content|percent))?"
)
_LOOKED_AT = 200_000  # cells
# What HTSeq and STAR write among the genes.
_SUMMARY_COUNTS = (
    "^(__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    "|N_(unmapped|multimapping|noFeature|ambiguous))$"
)
# How a search marks what is no finding: by the start of a name, or by a mark in a column.
FLAGGED_NAME = r"^(REV__|CON__|contam_|rev_(sp|tr)\|)"
_FLAGS = {
    re.compile(r"(c\.)?(reverse|(potential\.)?contaminant|only\.identified\.by\.site)$"): r"^\+$",
    re.compile(r"(\w+\.)?((is\.?)?decoy|is\.?contaminant)$"): r"(?i)^(\+|true|1)$",
}
_EDGE = r"(?!(?<=\d)\d|(?<=[A-Za-z])[a-z]|(?<=[A-Z])[A-Z](?![a-z]))"  # not within a number or a word


@dataclass(frozen=True)
class FeatureRows:
    """A matrix with a row for each feature, and what its layout knows of it. The rest is worked out."""

    body: Grid
    header: Sequence[str]
    kind: str = "a row for each feature"
    key: int | None = None  # the column of the features' names
    features: pl.Series | None = None  # their names, if those are not that column's cells
    samples: dict[int, str] | None = None  # each sample's column and name
    ignored: frozenset[int] = frozenset()  # columns that are neither samples nor annotations
    attributes: dict[str, list[str]] = field(default_factory=dict)  # each with a text for each sample
    are_bookkeeping: bool = False  # the attributes
    controls: Array | None = None  # a mask of the rows that are control probes
    names_travel: bool = True  # a name means the same feature in another export


def numeric_columns(body: Grid) -> Array:
    """A mask of the columns of numbers. Words such as "Filtered" may stand for most of a sample's values."""
    rows = np.unique(np.linspace(0, len(body) - 1, np.clip(_LOOKED_AT // body.width, 5, 200)).astype(int))
    cells = body.at(rows[:, None], np.arange(body.width))
    numbers = cells.str.contains(r"^[<>]?[-+−]?[\d.,' ]*\d\.?([eE][-+]?\d+)?%?$").to_numpy().reshape(len(rows), -1)
    gaps = cells.str.to_lowercase().is_in(list(MISSING)).to_numpy().reshape(len(rows), -1)
    return 4 * numbers.sum(axis=0) >= (~numbers & ~gaps).sum(axis=0)


def candidates(matrix: FeatureRows, block: str | None) -> dict[int, str]:
    """The columns that could be samples, and their names."""
    if matrix.samples is not None:
        return matrix.samples
    numeric = (i for i in np.flatnonzero(numeric_columns(matrix.body)).tolist() if i not in matrix.ignored)
    columns = {i: matrix.header[i] for i in numeric if matrix.header[i] and i != matrix.key}
    if block is None:
        return columns
    # The last place, since a site or a patient may have the number that marks a kind of sample.
    pattern = re.compile(f"(?s)(.*){_EDGE}{re.escape(block)}{_EDGE}(.*)")
    matches = {i: match for i, name in columns.items() if (match := pattern.fullmatch(name))}
    return {i: " ".join(part.strip(" ._:-") for part in match.groups()).strip() for i, match in matches.items()}


def are_findings(body: Grid, columns: Mapping[str, int], key: int, by_name: Array, notes: list[Message]) -> Array:
    """A mask of the rows that neither one of `columns` nor the mask `by_name` flags as a decoy or a contaminant."""
    forms = {place: plain_form(name) for name, place in columns.items()}
    marks = [body.column(i).str.contains(mark) for flag, mark in _FLAGS.items() for i in forms if flag.match(forms[i])]
    is_flagged = np.any([by_name, *(cells.to_numpy() for cells in marks)], axis=0)
    if is_flagged.all():
        text = "Every protein group is a decoy, a contaminant or identified only by a site."
        raise InputError(Note("no_features", text, "Check the search."))
    if is_flagged.any():
        text = "Left out {rows} as decoys, contaminants or identified only by a site: {names}."
        names = listed(body.column(key).filter(is_flagged).unique(maintain_order=True))
        notes.append(Note("flagged_proteins", text, rows=counted(int(is_flagged.sum()), "row"), names=names))
    return ~is_flagged


def turned(
    matrix: FeatureRows, sheet: Sheet | None, block: str | None, known: Sequence[str], notes: list[Message]
) -> Layout:
    """Give the matrix a row for each sample. `known` are the features of a model, if these are new rows for it."""
    if matrix.key is None and known:
        matrix = replace(matrix, key=column_of(matrix.body, known)[0])
    samples, ignored = _samples(matrix, sheet, block, notes)
    if not samples:
        text = "Read as {kind}, but no column holds a sample's numbers. The columns are {names}."
        remedy = "Check the export." if block is None else "Check {@block}."
        shown = listed(matrix.header, 15)
        raise InputError(Note("no_samples", text, remedy, answers=[Option("block")], kind=matrix.kind, names=shown))
    header = matrix.header
    body = matrix.body
    others = [i for i in range(body.width) if i not in samples and i not in ignored]
    columns = {i: body.column(i) for i in others}
    columns = {i: cells for i, cells in columns.items() if cells.ne("").any()}
    if matrix.key is None and not columns:
        remedy = "Give them in the first column; a pandas index needs a name, or to be text."
        raise InputError(Note("no_feature_names", "No column names the features.", remedy))
    key = _naming_column(header, columns) if matrix.key is None else matrix.key
    features = body.column(key) if matrix.features is None else matrix.features
    columns = {i: cells for i, cells in columns.items() if not cells.equals(features)}
    is_feature = ~features.str.contains(_SUMMARY_COUNTS).to_numpy()
    if not is_feature.any():
        raise InputError(Note("no_features", "Read as {kind}, no row is a feature.", "Check it.", kind=matrix.kind))
    if not is_feature.all():
        text = "Left out the counting program's summary rows: {names}."
        notes.append(Note("summary_counts", text, names=listed(features.filter(~is_feature))))
    by_name = features.str.contains(FLAGGED_NAME).to_numpy()
    is_feature &= are_findings(body, {header[i]: i for i in range(body.width) if i not in samples}, key, by_name, notes)
    if not is_feature.all():
        body = body.take(is_feature)
        features = features.filter(is_feature)
    text = "Features are in rows, named by {key}, and {samples} in columns."
    key_name = quoted(header[key]) if header[key] else f"column {key + 1}"
    notes.append(Note("matrix", text, key=key_name, samples=counted(len(samples), "sample")))
    if known and not matrix.names_travel:
        text = "Each export numbers its features anew, so {key} must come from the same run as the model's table."
        notes.append(Note("local_names", text, warning=True, key=quoted(header[key])))
    names = list(samples.values())
    values = Turned.of(body, np.array(list(samples)))
    layout = of_measurements(values, "sample", names, features.to_list(), matrix.kind, notes)
    titles = named(body, [header[i] if i in columns else "." for i in range(body.width)], []).columns
    annotations = {title: columns[i].filter(is_feature) for title, i in titles.items() if i in columns}
    annotations = {title: cells for title, cells in annotations.items() if cells.ne("").any()}  # no flag is left
    if annotations:
        text = "Kept out of the data, as annotations of the features: {names}."
        notes.append(Note("annotations", text, names=listed(annotations, 20)))
    attributes = Grid.of_columns([pl.Series(texts, dtype=pl.String) for texts in matrix.attributes.values()])
    if matrix.controls is not None:
        probes = compress(list(layout.columns)[1:], matrix.controls[is_feature])
        layout = with_bookkeeping(layout, probes, kinds.CONTROL_PROBE)
    described = with_attributes(replace(layout, annotations=annotations), attributes, list(matrix.attributes), names)
    if not matrix.are_bookkeeping:
        return described
    return with_bookkeeping(described, described.attributes - layout.attributes)


def column_of(body: Grid, known: Sequence[str]) -> tuple[int | None, int]:
    """The column that lists most of these features, and how many it lists."""
    forms = set(map(plain_form, known))
    best = None
    most_listed = 0
    columns = [0] if are_numbers(known) else np.flatnonzero(~numeric_columns(body)).tolist()[:20]
    for column in columns:
        cells = body.column(column)
        listing = cells.filter(cells.is_in(known)).to_list()
        if len(set(listing)) == len(known) and len(listing) < 2 * len(known):
            return column, len(known)
        listing = [form for form in map(plain_form, cells[:200_000]) if form in forms]
        n_listed = len(set(listing))
        if n_listed > most_listed and n_listed > len(listing) / 2:  # a long table lists each of them many times
            best = column
            most_listed = n_listed
    return best, most_listed


def _samples(
    matrix: FeatureRows, sheet: Sheet | None, block: str | None, notes: list[Message]
) -> tuple[dict[int, str], set[int]]:
    """The samples, and the columns that are neither samples nor annotations."""
    columns = candidates(matrix, block)
    ignored = set(matrix.ignored)
    if matrix.samples is not None or not columns:
        return columns, ignored
    places = list(columns)
    names = list(columns.values())
    annotations = {i for i, name in columns.items() if _ANNOTATION.fullmatch(plain_form(name))}
    plausible = columns.keys() - annotations
    numbered = {i for i in plausible if re.search(r"\d", columns[i])}
    sure = numbered if len(numbered) > 0.8 * len(plausible) else plausible
    join = None if sheet is None else sheet.join(Names(names))
    if join is not None:
        join.check()  # here, while the columns that could be rivals are still there
        matched = {places[name] for name, _ in join.match.pairs}
        keys = {join.keys.plain[key] for _, key in join.match.pairs if not are_numbers([join.keys.written[key]])}
        parts = Names(matrix.header).parts
        further = {place for key in keys for place, _, _ in parts.get(key, ())} - matched - ignored
        if len(further) > len(matched) / 2:
            text = "Left out further columns that are named after the samples: {names}."
            notes.append(Note("further_columns", text, names=listed(matrix.header[i] for i in sorted(further))))
            ignored |= further
        sure = matched | (numbered if matched <= numbered else plausible)
    first = min(sure, default=0)
    last = max(sure, default=0)
    kept = (sure | {i for i in plausible if first < i < last}) - ignored
    return {i: name for i, name in columns.items() if i in kept}, ignored


def _naming_column(header: Sequence[str], columns: dict[int, pl.Series]) -> int:
    """The column that names the features.

    It is the first that names things, unless that repeats itself or holds numbers, and an identifier does not.
    """

    def names_things(place: int, cells: pl.Series) -> bool:
        top = cells[:1000]
        if are_numbers(top):
            is_row_number = not header[place] or header[place].startswith("Unnamed")
            return place == 0 and not is_row_number and not top.str.contains(r"[.,]").any()
        is_prose = "description" in header[place].lower() or top.str.count_matches(" ").to_numpy().mean() >= 3
        return not is_prose and 2 * cells.n_unique() > len(cells)

    naming = [place for place, cells in columns.items() if names_things(place, cells)] or list(columns)
    unique = [place for place in naming if columns[place].is_unique().all() and columns[place].ne("").all()]
    # Whole numbers may be one search's own counter, which gives other features the same names in the next.
    texts = [place for place in unique if not are_numbers(columns[place][:1000])]
    if texts and are_numbers(columns[naming[0]][:1000]):
        return next((i for i in texts if kinds.named_as_identifier(header[i], 11, 0)), texts[0])
    sure = (i for i in unique if i == naming[0] or kinds.named_as_identifier(header[i], 11, 0))
    return next(sure, naming[0])
