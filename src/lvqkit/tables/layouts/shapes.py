"""The shapes that several makers share. A layout finds its marks, and hands the rest to one of these."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, Question, counted, listed
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout, named, with_bookkeeping
from lvqkit.tables.layouts.matrix import FeatureRows
from lvqkit.tables.options import Reading

_FAR = 20_000  # rows in which a mark is looked for
# Not a bare "control", which is what a study calls its healthy subjects.
_NO_SAMPLE = r"(?i)^(qc|quality control|blank|background|buffer|calibrator|standard|zero sample)\b"


def row_of_mark(grid: Grid, mark: str, within: int = _FAR) -> int | None:
    """The first row whose first cell matches the pattern `mark`, if any."""
    if grid.names is not None:
        return None
    return next(iter(grid.take(slice(within)).column(0).str.contains(mark).arg_true()), None)


def between_marks(grid: Grid, start: str, end: str | None, reading: Reading, notes: list[Message]) -> Grid:
    """A table inside a longer file: the rows between two marks, or from one to the end."""
    first = row_of_mark(grid, start)
    assert first is not None
    rest = grid.take(slice(first + 1, None))
    last = None if end is None else row_of_mark(rest, end, len(rest))
    if end is not None and last is None and reading.last_row is None:
        text = "The table that starts in row {line} lacks its closing line, so features may be missing."
        remedy = "Download it again, or name its last row with {@last_row}."
        notes.append(Question("cut_short", text, remedy, answers=[Option("last_row")], line=grid.line(first)))
    rows = rest.take(slice(last))
    if len(rows) < 2:
        text = "The table that starts in row {line} has no values."
        raise InputError(Note("no_values", text, "Check that the file is whole.", line=grid.line(first)))
    return rows


def labelled(rows: Grid, corner: int) -> dict[str, pl.Series]:
    """The rows that are empty up to a label in the column `corner`, by that label."""
    whole = (rows.row(row) for row in range(len(rows)))
    return {cells[corner]: cells for cells in whole if cells[corner] and cells[:corner].eq("").all()}


def corner_above(grid: Grid, header: int) -> int | None:
    """The column of the labels of the rows above a header, if there are such rows."""
    corner = grid.row(header - 1).ne("").arg_max() if header > 0 else None
    return corner or None


def are_samples(types: Sequence[str], notes: list[Message]) -> Array:
    """A mask of the runs that are samples, by the instrument's type of each: not blanks, standards or controls."""
    cells = pl.Series(types, dtype=pl.String)
    is_control = cells.str.contains(_NO_SAMPLE)
    if is_control.all():
        raise InputError(Note("only_controls", "The file holds only blanks and controls.", "Check the export."))
    if is_control.any():
        names = listed(cells.filter(is_control).unique(maintain_order=True))
        count = counted(int(is_control.sum()), "run")
        notes.append(Note("controls", "Left out {count} of the type {names}.", count=count, names=names))
    return ~is_control.to_numpy()


def under_attributes(
    matrix: FeatureRows, corner: int, rows: dict[str, pl.Series], samples: dict[int, str]
) -> FeatureRows:
    """Complete a matrix that lies under a row for each attribute. Its annotations end with the column `corner`."""
    attributes = {name: cells.gather(list(samples)).to_list() for name, cells in rows.items()}
    ignored = frozenset(range(corner + 1, matrix.body.width)) - samples.keys()
    return replace(matrix, samples=samples, ignored=ignored, attributes=attributes, are_bookkeeping=True)


def after_attributes(
    body: Grid, header: list[str], first: int, annotations: dict[str, pl.Series], kind: str, notes: list[Message]
) -> Layout:
    """The layout of samples in rows, whose attributes come before the column `first`."""
    table = named(body, header, notes)
    attributes = [name for name, place in table.columns.items() if place < first]
    annotations = {name: cells[first:] for name, cells in annotations.items()}
    return with_bookkeeping(
        replace(table, kind=kind, measured=range(first, body.width), annotations=annotations), attributes
    )


def among_bookkeeping(table: Layout, pattern: str, kind: str) -> Layout:
    """Mark the columns of a plain table that the program wrote for itself, by a pattern for their names."""
    names = [name for name in table.columns if re.match(pattern, name)]
    return with_bookkeeping(replace(table, kind=kind), names)
