"""A row for each feature, with its name in the first column."""

from collections.abc import Sequence
from dataclasses import replace

from lvqkit._base.notes import Message
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout, named
from lvqkit.tables.layouts.header import below
from lvqkit.tables.options import Reading


def fits(grid: Grid, reading: Reading) -> bool:
    return reading.transpose


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    body, names = below(grid, None, reading, notes)
    grid = body.flipped(names).without_blank_rows()
    return replace(named(grid.take(slice(1, None)), grid.row(0).to_list(), notes), kind="a row for each feature")
