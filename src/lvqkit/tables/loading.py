"""From a source, and perhaps a sample sheet, to a layout."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import polars as pl

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option
from lvqkit._base.options import several
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.renaming import renamed
from lvqkit.tables.formats import Source, WorkbookSheet, read_grid, read_sheets
from lvqkit.tables.layout import Layout, named, with_bookkeeping
from lvqkit.tables.layouts import general, geo
from lvqkit.tables.layouts.header import below, marked_row, top_rows
from lvqkit.tables.layouts.known import LAYOUTS
from lvqkit.tables.layouts.linked_sheets import Linked, annotated, linked
from lvqkit.tables.layouts.margins import NO_ROWS, trimmed
from lvqkit.tables.layouts.matrix import FeatureRows, turned
from lvqkit.tables.layouts.proteomics import Luminex
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.joining import joined
from lvqkit.tables.samples.sheet import Sheet

_FOR_ALL_FILES = {"hidden", "encoding", "missing", "detection_limits", "sample_key", "block", "taxon_rank", "long"}


def read_layout(
    source: Source,
    reading: Reading,
    wanted: Sequence[str],
    notes: list[Message],
    known: Sequence[str] = (),
    target: str | None = None,
    keep_all: bool = False,
    trained_with: Mapping[str, list[str]] | None = None,
) -> Layout:
    """Read a table, join its sample sheets and rename its columns.

    `wanted` are names that the table should have, and `known` the features of a model, which was `trained_with` some
    `Layout.choices`. With `keep_all`, samples stay although the sheet lacks them.
    """
    sheets = read_sample_sheets(reading, [target] if target else [], notes)
    first_sheet = next(iter(sheets), None)
    layout, reading = read_one_file(source, reading, wanted, notes, known, first_sheet, keep_all, trained_with)
    has_blocks = layout.is_matrix or layout.kind == Luminex.KIND
    for name, applies in (("block", has_blocks), ("taxon_rank", layout.kind == "MetaPhlAn")):
        if getattr(reading, name) is not None and not applies:
            text = "{option} does not apply to this table's layout: {kind}."
            raise InputError(Note("unused_option", text, "Leave it out.", option=Option(name), kind=layout.kind))
    for sheet in sheets:
        layout = joined(layout, sheet, reading, keep_all, notes)
    return renamed(layout, reading.rename, notes)


def read_one_file(
    source: Source,
    reading: Reading,
    wanted: Sequence[str],
    notes: list[Message],
    known: Sequence[str],
    sheet: Sheet | None,
    keep_all: bool,
    trained_with: Mapping[str, list[str]] | None,
) -> tuple[Layout, Reading]:
    """Find the table in one file. Also returns the reading, with the choices that were made.

    The `sheet` shows where the samples are, and is not yet joined.
    """
    links = _links(source, reading, trained_with or {}, notes)
    if links is not None:
        reading = replace(reading, sheet=links.data)
        sheet = Sheet(_read_sheet(source, reading, [], notes, links.samples), None)
    if sheet is None and reading.sample_key is not None:
        text = "{@sample_key} names a column of a sheet."
        raise InputError(Note("unused_option", text, "Give it as {@samples}.", answers=[Option("samples")]))
    if sheet is not None or known:
        source = _with_index(source, known)
    in_file = wanted
    if reading.long:
        in_file = [str(name) for name in reading.long]
    elif sheet is not None and not known:
        in_file = []
    grid = trimmed(read_grid(source, reading, in_file, notes), reading.last_row)
    reading = _as_trained(grid, reading, trained_with or {})
    reader = next((reader for reader in LAYOUTS if reader.fits(grid, reading)), None)
    if reader is not None:
        table = reader.read(grid, reading, wanted, notes)
    else:
        table = general.read(grid, reading, wanted, sheet, known, notes)
    layout = turned(table, sheet, reading.block, known, notes) if isinstance(table, FeatureRows) else table
    if links is not None and sheet is not None:
        layout = joined(annotated(layout, links, known), sheet, reading, keep_all, notes)
        layout = with_bookkeeping(layout, layout.attributes)
    given = {"sheet": links and links.data, "long": reading.long, "block": reading.block}
    choices = {name: [*map(str, several(choice))] for name, choice in given.items() if choice}
    return replace(layout, choices=choices, is_matrix=isinstance(table, FeatureRows)), reading


def _links(
    source: Source, reading: Reading, trained_with: Mapping[str, list[str]], notes: list[Message]
) -> Linked | None:
    """The linked sheets of a workbook, if it has such and they are to be read together."""
    grids = read_sheets(source, 3)
    as_trained = next((name for name in trained_with.get("sheet", ()) if name in grids), None)
    chosen = as_trained if reading.sheet is None else reading.sheet
    # Whoever gives both the sheet and the samples has joined them.
    is_joined = reading.samples is not None and reading.sheet is not None and "sheet" not in trained_with
    return None if is_joined else linked(grids, chosen, notes)


def _as_trained(grid: Grid, reading: Reading, trained_with: Mapping[str, list[str]]) -> Reading:
    """Repeat a model's choices where the file offers them, since another block has the same names and other values."""
    long = trained_with.get("long")
    block = "".join(trained_with.get("block", ()))
    if long and reading.long is None and marked_row(grid, reading, lambda names: {*long} <= {*names}) is not None:
        return replace(reading, long=(long[0], long[1], long[2]))
    if block and reading.block is None and not reading.transpose:
        headers = [grid.names] if grid.names else [grid.row(row).to_list() for row, _ in top_rows(grid, reading)]
        if any(block in name for names in headers for name in names) or Luminex().fits(grid, reading):
            return replace(reading, block=block)
    return reading


def _with_index(source: Source, known: Sequence[str] = ()) -> Source:
    """Make a pandas index a column, if it names samples or features. For a model, only its features are of use."""
    if isinstance(source, str | os.PathLike | WorkbookSheet):
        return source
    from narwhals.dependencies import is_pandas_dataframe  # the commands need not wait for narwhals

    if not is_pandas_dataframe(source):
        return source
    has_names = any(source.index.names) or source.index.inferred_type in ("string", "categorical")
    if not has_names or source.index.name in source.columns or (known and source.columns.isin(known).any()):
        return source
    return source.reset_index(allow_duplicates=True)


def read_sample_sheets(reading: Reading, wanted: Sequence[str], notes: list[Message]) -> list[Sheet]:
    """Read the sample sheets. Of several, `sample_key` applies to those that have such a column."""
    layouts = [_read_sheet(source, reading, wanted, notes) for source in reading.samples or ()]
    if reading.sample_key is None:
        return [Sheet(layout, None) for layout in layouts]
    keyed = [layout for layout in layouts if Finder(layout).get(str(reading.sample_key))] or layouts
    keys = {id(layout): Finder(layout).find(reading.sample_key, "sample_key") for layout in keyed}
    return [Sheet(layout, keys.get(id(layout))) for layout in layouts]


def _read_sheet(
    source: Source, reading: Reading, wanted: Sequence[str], notes: list[Message], name: str | None = None
) -> Layout:
    """Read one sample sheet. Most options for how a file is written are the table's alone."""
    is_file = isinstance(source, os.PathLike | WorkbookSheet)
    shared = ("hidden", "encoding", "missing", "not_missing") if is_file else ()
    sheet_reading = Reading(sheet=name, **{option: getattr(reading, option) for option in shared})
    with notes_about_file("the sample sheet", notes) as sheet_notes:
        return as_sheet(source, sheet_reading, wanted, sheet_notes)


def as_sheet(source: Source, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    """Read a source as a sample sheet, with a row for each sample."""
    grid = read_grid(_with_index(source), reading, wanted, notes, is_sheet=True)
    return _sheet_layout(trimmed(grid, reading.last_row), reading, wanted, notes)


@contextmanager
def notes_about_file(file: str, notes: list[Message]) -> Iterator[list[Message]]:
    """Give a list for the messages about a file that is not the table. They, and a refusal, then name that file."""
    file_notes: list[Message] = []
    try:
        yield file_notes
    except InputError as error:
        raise InputError(*(_about(file, message) for message in error.messages)) from None
    notes += (_about(file, message) for message in file_notes if message.code != "separator")


def _about(file: str, message: Message) -> Message:
    """Make a message name another file. Most options would act on the table, and so are no answer for that file."""
    if all(answer.name in _FOR_ALL_FILES for answer in message.answers):
        return message.changed(file=file, columns=())
    remedy = "" if message.is_guess else "Mend the file if need be."
    return message.changed(file=file, columns=(), answers=(), remedy=remedy)


def _sheet_layout(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    """Find a sample sheet in its grid. A GEO series matrix gives its lines about the samples."""
    attributes = geo.attributes(grid) if geo.fits(grid, reading) else {}
    if attributes:
        return named(Grid.of_columns([pl.Series(texts) for texts in attributes.values()]), list(attributes), notes)
    names = set(map(loose, wanted))
    header = marked_row(grid, reading, lambda cells: sum(map(bool, cells)) > 1 and names & set(map(loose, cells)))
    body, header_names = below(grid, header, reading, notes)
    # QIIME 2 declares the columns' types in a row of its own.
    first = body.column(0)
    types = first.index_of("#q2:types")
    if types is not None:
        declared = np.flatnonzero(body.row(types).str.to_lowercase().eq("categorical").to_numpy())
        body = replace(body, categorical=frozenset(declared.tolist()))
    body = body.take(~first.str.contains(r"^#(q2:| )").to_numpy()).without_blank_rows()
    if not len(body):
        raise InputError(NO_ROWS)
    return named(body, header_names, notes)
