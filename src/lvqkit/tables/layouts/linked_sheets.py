"""A workbook with a sheet of data, one of the samples and one of the features, which share their keys."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Option, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.layout import Layout, named
from lvqkit.tables.layouts.header import below
from lvqkit.tables.layouts.margins import trimmed
from lvqkit.tables.options import Reading

_SHARE = 0.8  # of the names, which a key must list
_FEWEST = 5  # names that it must list
_KEYS = 12  # the first columns of a sheet, among which its key is
_OF_SAMPLES = re.compile(r"(?i)sample|pheno|clinic|subject|patient")
_NAMES = ("chemical name", "biochemical")


@dataclass(frozen=True)
class Linked:
    """The names of the three sheets, and the table of the one that describes the features."""

    data: str
    samples: str
    features: str
    annotations: Layout
    key: str  # of the annotations


def linked(grids: dict[str, Grid], chosen: str | int | None, notes: list[Message]) -> Linked | None:
    """Find the sheets that belong together. By default the first sheet of data is read: processed copies follow it."""
    tables = {}
    for name, grid in grids.items():
        with suppress(InputError):  # a sheet of explanations
            body, names = below(trimmed(grid, None), None, Reading(), [])
            tables[name] = named(body, names, [])
    tried = (_links_of(name, tables) for name in tables)
    all_links = [links for links in tried if links is not None]
    wanted = all_links
    if chosen is not None:  # by its name or its index
        choice = loose(str(chosen))
        wanted = [links for links in all_links if choice in (loose(links.data), str([*grids].index(links.data)))]
    if not wanted:
        return None
    first = wanted[0]
    text = "Read the sheet {data}, with the samples of {samples} and the features of {features}."
    if len(all_links) > 1:
        text += " Other sheets of data: {others}."
    shown: dict[str, Any] = {name: quoted(getattr(first, name)) for name in ("data", "samples", "features")}
    others = listed(links.data for links in all_links if links is not first)
    notes.append(Guess("sheet", text, answers=[Option("sheet")], others=others, **shown))
    return first


def _links_of(name: str, tables: dict[str, Layout]) -> Linked | None:
    """The sheets that list this sheet's samples and its features, if there are both."""
    table = tables[name]
    others = {other: layout for other, layout in tables.items() if other != name}
    if not table.columns:
        return None
    corner, *across = table.columns
    down = table.body.column(table.columns[corner]).to_list()
    by_header = _listing(across, others)
    by_rows = _listing(down, others)
    for samples, features in ((by_rows, by_header), (by_header, by_rows)):
        of_samples = next((sheet for sheet in samples if _OF_SAMPLES.search(sheet)), None)
        of_features = next((sheet for sheet in features if not _OF_SAMPLES.search(sheet)), None)
        if of_samples and of_features:
            return Linked(name, of_samples, of_features, tables[of_features], features[of_features])
    return None


def _listing(names: Sequence[str], tables: dict[str, Layout]) -> dict[str, str]:
    """The sheets that list the names, each with the column that does."""
    keys: dict[str, str] = {}
    for sheet, table in tables.items():
        for column, place in list(table.columns.items())[:_KEYS]:
            if len(set(names).intersection(table.body.column(place))) >= max(_FEWEST, _SHARE * len(names)):
                keys.setdefault(sheet, column)
    return keys


def annotated(layout: Layout, links: Linked, known: Sequence[str]) -> Layout:
    """Add the sheet's annotations to the features, and name them by it unless a model knows them by their keys."""
    table = links.annotations
    texts = {name: table.body.column(place) for name, place in table.columns.items()}
    row_of = {key: row for row, key in enumerate(texts[links.key])}
    rows = {place: row_of[name] for name, place in layout.columns.items() if name in row_of}
    if not rows:
        return layout
    measured = layout.measured or range(min(rows), max(rows) + 1)
    at = pl.Series([rows.get(place) for place in measured], dtype=pl.Int64)
    annotations = layout.annotations | {name: cells.gather(at).fill_null("") for name, cells in texts.items()}
    naming = next((cells for name, cells in texts.items() if kinds.words(name) in _NAMES), None)
    columns = layout.columns
    if naming is not None and row_of.keys().isdisjoint(known):
        shown = naming.zip_with(naming.is_unique(), naming + " (" + texts[links.key] + ")")
        columns = {shown[rows[i]] if i in rows and naming[rows[i]] else name: i for name, i in columns.items()}
    return replace(layout, columns=columns, measured=measured, annotations=annotations, kind="linked sheets")
