"""Tell the rows of a table from what surrounds them: its header, titles, comments and totals."""

import re
from typing import Any

import numpy as np
import polars as pl

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, Private, counted, quoted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import COMMENT, NUMBER_LIKE, SUMMARY_WORDS
from lvqkit.tables.options import Reading

_SUMMARY = re.compile(f"({SUMMARY_WORDS}):?", re.IGNORECASE)
NO_ROWS = "The file has a header but no rows of data. Check that it was saved whole."


def trimmed(grid: Grid, last_row: int | None) -> Grid:
    """Leave out blank rows, comments and all below `last_row`. A frame keeps blank rows: results go back to them."""
    if not grid.is_frame:
        grid = _without_comments_below(grid.without_blank_rows())
    if last_row is not None:
        grid = grid.take(grid.lines[grid.rows] <= last_row)
    if not len(grid) and grid.names:
        raise InputError(NO_ROWS)
    if not len(grid):
        raise InputError("The file holds no table. Check that it is the right file, and that it was saved whole.")
    return grid


def row_at_line(grid: Grid, header: int) -> int:
    """The index of the row that the user gave by its number in the file."""
    rows = np.flatnonzero(grid.lines[grid.rows] == header)
    if not len(rows):
        text = "{@header=line} is an empty row, or beyond the file."
        raise InputError(Note("no_such_header", text, "Rows count from 1.", line=header))
    return int(rows[0])


def body_from(grid: Grid, top: int, first: int, reading: Reading, notes: list[Message]) -> Grid:
    """The rows of data, from `first` on, of a table that begins in the row `top`."""
    if top:
        text = "Left out {rows} above the table, from {first} on."
        shown = Private(preview(grid, 0), "the first")
        notes.append(Guess("header", text, answers=[Option("header")], rows=counted(top, "row"), first=shown))
    body = grid.take(slice(first, None))
    if not len(body):
        raise InputError(NO_ROWS)
    return _without_footer(body, notes) if reading.last_row is None else body


def preview(grid: Grid, row: int) -> str:
    """A row's first cells in quotes, for a message."""
    return quoted(" ".join(text for text in grid.row(row)[:20] if text))


def _without_comments_below(grid: Grid) -> Grid:
    """Leave out the comments among a text file's rows: lines with a comment mark and another number of cells."""
    if grid.lengths is None or not len(grid) or not np.ptp(grid.lengths):
        return grid
    lengths = grid.lengths[grid.rows]
    regular = lengths == np.bincount(lengths).argmax()
    others = np.flatnonzero(~regular & (np.cumsum(regular) > 0))
    comments = [row for row, text in zip(others, grid.at(others, np.array(0)), strict=True) if COMMENT.match(text)]
    return grid.take(np.delete(np.arange(len(grid)), comments)) if comments else grid


def _without_footer(body: Grid, notes: list[Message]) -> Grid:
    """Leave out up to 20 rows of remarks and totals at the end."""
    end = len(body)
    while end > max(1, len(body) - 20) and body.width > 2:
        cells = body.row(end - 1)
        filled = np.flatnonzero((cells != "").to_numpy())
        text = cells[int(filled[0])]
        is_note = len(filled) == 1 and (text.count(" ") > 1 or text.endswith(":") or COMMENT.match(text))
        if not (is_note or _SUMMARY.fullmatch(text)):
            break
        most_copies = 2 if text == "```" else 1  # a code fence also opens the table
        if (body.column(int(filled[0])) == text).sum() > most_copies:
            break
        end -= 1
    if end < len(body):
        text = "Left out {rows} below the table: {first}."
        rows = counted(len(body) - end, "row")
        shown = Private(preview(body, end), f"from row {body.row_name(end)} on")
        notes.append(Guess("last_row", text, answers=[Option("last_row")], rows=rows, first=shown))
    return body.take(slice(end))


def header_names(grid: Grid, header: int, body: Grid, notes: list[Message]) -> list[str]:
    """The names in a header. If it is one short, as R writes it, the first or the last column goes without."""
    names = grid.row(header).to_list()
    names[0] = re.sub(r"^# +(?=\w)(?!of\b)", "", names[0])
    if grid.lengths is None or not np.ptp(grid.lengths):
        return names
    usual = int(np.bincount(grid.lengths[body.rows]).argmax())
    if grid.lengths[grid.rows[header]] != usual - 1:
        return names
    last = body.column(usual - 1)
    if not last.ne("").any():
        return names
    at_first = _could_go_unnamed(body.column(0))
    at_last = _could_go_unnamed(last)
    if at_first == at_last < 2:
        raise InputError(
            f"The header has {usual - 1} names for {usual} columns, and it is unclear which column has none. Add it."
        )
    side = "first" if at_first >= at_last else "last"
    text = "The header is one name short, so the {side} column has none."
    notes.append(Note("short_header", text, "If that is wrong, add the name.", side=side))
    return ["", *names[:-1]] if side == "first" else names


def _could_go_unnamed(column: pl.Series) -> int:
    """How likely a column is to lack a name: 2 for row names or text, 1 for a possible class, 0 for a measurement."""
    whole = column.cast(pl.Int64, strict=False)
    if not any(NUMBER_LIKE.fullmatch(text) for text in column[:100]) or whole.drop_nulls().n_unique() == len(column):
        return 2
    return 1 if not whole.has_nulls() and whole.n_unique() <= 20 else 0


def check_lengths(body: Grid, names: list[str]) -> None:
    """Refuse a row with a cell too few or too many, whose values would stand under the wrong names."""
    if body.lengths is None or not np.ptp(body.lengths):
        return
    lengths = body.lengths[body.rows]
    last_named = max((i + 1 for i, name in enumerate(names) if name), default=0)
    usual = int(np.bincount(lengths).argmax())
    expected = last_named or usual
    needed = expected
    allowed = max(expected, usual)
    # Some programs end a row at its last filled cell, which is plain to see in a column of occasional remarks.
    while needed > lengths.min() and lengths.max() >= needed and (body.column(needed - 1) == "").mean() > 0.5:  # type: ignore[operator]
        needed -= 1
    wrong = lengths < needed
    longer = np.flatnonzero(lengths > allowed)
    if len(longer):
        extra = body.at(longer[:, None], np.arange(allowed, body.width)) != ""
        wrong[longer] = extra.to_numpy().reshape(len(longer), -1).any(axis=1)
    if wrong.any():
        row = int(wrong.argmax())
        text = "Row {line} has {cells}, but the table has {expected} columns: {row}."
        remedy = "If the file holds more than the table, give its first and last row as {@header} and {@last_row}. "
        remedy += "If a text holds the separator, put it in quotes; if that was guessed wrongly, give {@separator}."
        facts: dict[str, Any] = {"line": body.line(row), "cells": counted(int(lengths[row]), "cell")}
        facts |= {"answers": [Option("header"), Option("last_row"), Option("separator")], "row": preview(body, row)}
        raise InputError(Note("row_length", text, remedy, expected=expected, **facts))
