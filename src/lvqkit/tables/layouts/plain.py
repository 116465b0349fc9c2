"""A plain table: a row for each sample, below a header if there is one. Or the same transposed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, Private, counted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import NUMBER_LIKE, loose
from lvqkit.tables.layout import Layout, named
from lvqkit.tables.layouts.header import Window, below
from lvqkit.tables.layouts.margins import NO_ROWS, body_from, check_lengths, header_names, preview, row_at_line
from lvqkit.tables.options import Reading


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    """Read a table with a row for each sample. `wanted` are names that help to find its header."""
    if grid.names is not None:
        return named(grid, grid.names, notes)
    window = Window(grid)
    if reading.header is None:
        header = window.header({loose(name) for name in wanted if not NUMBER_LIKE.fullmatch(name)})
    else:
        header = row_at_line(grid, reading.header) if reading.header else None
    if header is None:
        return _without_header(window, reading, notes)
    first = header + 1
    while first < min(header + 4, len(window.text) - 1) and window.describes_columns(first):
        text = "Left out row {line}, which describes the columns: {row}."
        notes.append(Note("describing_row", text, line=grid.line(first), row=Private(preview(grid, first), "…")))
        first += 1
    body = _without_repeats_of(grid.row(header), body_from(grid, header, first, reading, notes), notes)
    if not len(body):
        raise InputError(NO_ROWS)
    names = header_names(grid, header, body, notes)
    check_lengths(body, names)
    return named(body, names, notes)


def read_transposed(grid: Grid, reading: Reading, notes: list[Message]) -> Layout:
    """Read a table with a row for each feature, whose name is in the first column."""
    body, names = below(grid, None, reading, notes)
    grid = body.flipped(names).without_blank_rows()
    return replace(named(grid.take(slice(1, None)), grid.row(0).to_list(), notes), kind="a row for each feature")


def _without_header(window: Window, reading: Reading, notes: list[Message]) -> Layout:
    first = 0 if reading.header == 0 else next((row for row in range(len(window.text)) if window.is_data(row)), 0)
    body = body_from(window.grid, first, first, reading, notes)
    check_lengths(body, [])
    if reading.header is None:
        text = "There is no header, so the columns are named column_0, column_1 and so on."
        notes.append(Guess("header", text, answers=[Option("header")]))
    return named(body, None, notes)


def _without_repeats_of(header: pl.Series, body: Grid, notes: list[Message]) -> Grid:
    """Leave out the rows that repeat the header, as happens where two exports were joined."""
    telling = next((i for i, name in enumerate(header) if name and not NUMBER_LIKE.fullmatch(name)), None)
    if telling is None:
        return body
    suspects = body.rows_with(telling, header[telling])[:1000]
    repeats = [row for row in suspects.tolist() if body.row(row).equals(header)]
    if repeats:
        text = "Left out {repeats} of the header, from row {line} on."
        notes.append(Note("repeated_header", text, repeats=counted(len(repeats), "repeat"), line=body.line(repeats[0])))
    return body.take(np.delete(np.arange(len(body)), repeats)) if repeats else body
