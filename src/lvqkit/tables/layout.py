"""A table as every layout hands it on: a row for each sample, and a name for each column."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from lvqkit._base.notes import Message, Note, listed
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import tidy
from lvqkit.tables.cells.views import Beside


@dataclass(frozen=True)
class Layout:
    """A grid with a row for each sample, the names of its columns, and what the file tells about them."""

    body: Grid
    columns: dict[str, int]  # each name's column in the grid, in order
    has_header: bool
    repeated: frozenset[str]  # names that the header had more than once
    kind: str = "a row for each sample"
    is_matrix: bool = False  # the file had features in rows
    sample: str | None = None  # the column that names the samples, if the layout or a sheet has shown it
    sheet_key: str | None = None  # the column that names them as a sample sheet does
    measured: range = range(0)  # the grid's columns that are known to be measurements
    annotations: dict[str, pl.Series] = field(default_factory=dict)  # each with a text for each of `measured`
    attributes: frozenset[str] = frozenset()  # columns about the samples, which are features only on request
    bookkeeping: Mapping[int, str] = field(default_factory=dict)  # the kinds of attributes that an instrument wrote
    choices: Mapping[str, list[str]] = field(default_factory=dict)  # options that picked these values from the file
    names: Mapping[str, str] = field(default_factory=dict)  # to show in place of a column's own
    assays: Mapping[str, str] = field(default_factory=dict)  # of each measured column, if there are several files
    varying: frozenset[str] = frozenset()  # a long table's columns that have no one value for a sample
    files: Mapping[str, str] = field(default_factory=dict)  # of the attributes that came from another file
    assay_counts: Mapping[str, int] = field(default_factory=dict)  # how many samples of the sheet have each assay

    def title(self, name: str) -> str:
        """A column's name in its own file, without that of its assay."""
        assay, _, title = name.partition(":")
        return title if assay in self.assay_counts else name


def named(body: Grid, given: Sequence[str] | None, notes: list[Message]) -> Layout:
    """Give each column a name of its own, and leave out those that have neither a name nor a cell."""
    has_header = given is not None
    given = given or [""] * body.width
    unnamed = np.array([i for i, name in enumerate(given) if not name], dtype=int)
    top = np.arange(min(len(body), 20))
    is_filled = (body.at(top, unnamed[:, None]) != "").to_numpy().reshape(len(unnamed), len(top))
    blank = {i for i in unnamed[~is_filled.any(axis=1)].tolist() if not body.column(i).ne("").any()}
    names = {i: tidy(name) for i, name in enumerate(given) if i not in blank}
    counts = Counter(names.values())
    columns: dict[str, int] = {}
    copies: Counter[str] = Counter()
    for position, (i, name) in enumerate(names.items()):
        base = name = name or f"column_{position}"
        while name in columns or (name != base and name in counts):
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        columns[name] = i
    nameless = [name for name, i in list(columns.items())[1:] if not names[i]]
    if has_header and nameless:
        text = "Without a name in the header, and so named by position: {names}."
        notes.append(Note("unnamed_columns", text, columns=nameless, names=listed(nameless)))
    repeated = [name for name, count in counts.items() if name and count > 1]
    if repeated:
        text = "Several columns are named {names}. The later ones get (2), (3) and so on."
        notes.append(Note("repeated_names", text, columns=repeated, warning=True, names=listed(repeated)))
    return Layout(body, columns, has_header, frozenset(repeated), names=body.titles)


def with_attributes(
    layout: Layout, attributes: Grid, names: Sequence[str], samples: Sequence[str], file: str | None = None
) -> Layout:
    """Add columns about the samples. Where names clash the feature keeps its own, so that a model finds it again."""
    if not names:
        return layout
    columns = dict(layout.columns)
    shared = layout.columns.keys() & set(names)
    for place, name in enumerate(names, layout.body.width):
        while name in columns:
            name += " (attribute)"
        columns[name] = place
    added = columns.keys() - layout.columns.keys()
    return replace(
        layout,
        body=Beside.of(layout.body, attributes, samples, layout.body),
        columns=columns,
        repeated=layout.repeated | shared,
        attributes=layout.attributes | added,
        files={**layout.files, **dict.fromkeys(added, file)} if file else layout.files,
    )


def with_bookkeeping(layout: Layout, names: Iterable[str], kind: str = kinds.ATTRIBUTE) -> Layout:
    """Mark columns as an instrument's bookkeeping, which often follows the class: cases and controls are run apart."""
    places = {name: layout.columns[name] for name in names}
    bookkeeping = {**layout.bookkeeping, **dict.fromkeys(places.values(), kind)}
    return replace(layout, attributes=layout.attributes | places.keys(), bookkeeping=bookkeeping)


def of_measurements(
    body: Grid, key: str, samples: Sequence[str], features: Sequence[str], kind: str, notes: list[Message]
) -> Layout:
    """The layout of a `body` that has only a column for each feature. The samples' names go in front, under `key`."""
    while key in features:
        key += " name"
    grid = Beside.of(Grid.of_columns([pl.Series(samples, dtype=pl.String)]), body, samples, body)
    return replace(named(grid, [key, *features], notes), kind=kind, sample=key, measured=range(1, grid.width))


def places_of_namesakes(layout: Layout) -> dict[str, list[str]]:
    """For each column that shares its name, the names before and after it. Only its place tells it from the others."""
    if not layout.repeated:
        return {}
    plain = [name if name in layout.repeated else re.sub(r" \(\d+\)$", "", name) for name in layout.columns]
    padded = ["", *plain, ""]
    return {name: [padded[i], padded[i + 2]] for i, name in enumerate(layout.columns) if plain[i] in layout.repeated}
