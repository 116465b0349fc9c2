"""Metabolon's older sheet, whose header has each sample's group. The current workbook is in `linked_sheets`."""

from collections.abc import Sequence

import polars as pl

from lvqkit._base.notes import Message, Note, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layouts import shapes
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading

_NAMING = ("sample name", "sample id", "client identifier")


def _is_header(names: list[str]) -> bool:
    spelled = {kinds.words(name) for name in names}
    return "biochemical" in spelled and not spelled.isdisjoint(("pathway sortorder", "super pathway", "comp id"))


def fits(grid: Grid, reading: Reading) -> bool:
    header = marked_row(grid, reading, _is_header)
    return header is not None and shapes.corner_above(grid, header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Matrix:
    header = marked_row(grid, reading, _is_header) or 0
    corner = shapes.corner_above(grid, header) or 0
    body, names = below(grid, header, reading, [])
    about = shapes.labelled(grid.take(slice(header)), corner)
    rows = {kinds.words(name): cells for name, cells in about.items()}
    naming = next((rows[name] for name in _NAMING if name in rows), next(iter(about.values())))
    samples = {i: name for i, name in enumerate(naming) if i > corner and name}
    group = "Group in header" if "group" in rows else "Group"
    text = "Read as a Metabolon sheet. The header's row gives each sample's {group}."
    notes.append(Note("metabolon", text, group=quoted(group)))
    key = [kinds.words(name) for name in names].index("biochemical")
    about[group] = pl.Series(names)
    return shapes.under_attributes(Matrix(body, names, "Metabolon", key), corner, about, samples)
