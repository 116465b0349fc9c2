"""Find a column by its name or its position."""

import difflib
import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, listed, quoted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.layout import Layout

_SEARCHED = 300  # rows and columns


class Finder:
    """Finds the columns of one layout by what the user calls them."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @cached_property
    def _by_loose_name(self) -> dict[str, str | None]:
        """The column for each name without case and spacing; None where several have it."""
        columns: dict[str, str | None] = {}
        for name in self.layout.columns:
            columns[loose(name)] = None if loose(name) in columns else name
        return columns

    def get(self, name: str) -> str | None:
        """The column of that name or, if there is just one, that differs from it only in case or spacing."""
        return name if name in self.layout.columns else self._by_loose_name.get(loose(name))

    def find(self, wanted: str | int, option: str) -> str:
        """The column of this name, or else at this position as in Python. `option` is the one that asks for it."""
        name = self.get(wanted) if isinstance(wanted, str) else None
        if name is not None:
            if name in self.layout.repeated and option in ("target", "groups"):
                text = "Several columns are named {name}."
                remedy = "Rename them, or give {option} a position: {positions}."
                facts: dict[str, Any] = {"option": Option(option), "positions": self._namesakes(name)}
                raise InputError(Note("ambiguous_column", text, remedy, columns=[name], name=quoted(name), **facts))
            return name
        if re.fullmatch(r"-?\d+", str(wanted)):
            return self._at_position(wanted, option)
        text = "There is no column {name} for {option}."
        advice = self.advice(str(wanted))
        facts = {"name": quoted(str(wanted)), "option": Option(option), "advice": advice}
        raise InputError(Note("no_such_column", text, "{advice}", answers=[Option(option), *advice.answers], **facts))

    def _at_position(self, wanted: str | int, option: str) -> str:
        """The column at a position. Where columns are named by numbers, the two readings must not differ."""
        names = list(self.layout.columns)
        name = str(wanted)
        asked = Option(option, wanted)
        at_position = names[int(wanted)] if -len(names) <= int(wanted) < len(names) else None
        if self.layout.body.has_number_names and name in names:
            if at_position in (None, name):
                return name
            text = "{asked} may be the column of that name, or {other} at that position."
            remedy = "Give the name as text, as in {by_name}."
            facts: dict[str, Any] = {"asked": asked, "other": quoted(str(at_position)), "by_name": Option(option, name)}
            raise InputError(Note("ambiguous_column", text, remedy, columns=[name], **facts))
        if at_position is None:
            text = "{asked} is beyond the table's {width} columns, which count from 0."
            raise InputError(Note("no_such_column", text, asked=asked, width=len(names)))
        return at_position

    def _namesakes(self, name: str) -> str:
        """The positions of the columns that share this name, each with its first cell, as text."""
        first_row = self.layout.body.row(0)
        columns = enumerate(self.layout.columns.items())
        cells = [(i, first_row[at]) for i, (other, at) in columns if other.partition(f"{name} (")[0] in ("", name)]
        return ", ".join(f"{i} begins with {quoted(text)}" for i, text in cells[:10])

    def advice(self, wanted: str) -> Message:
        """Advice on where a column may be that was not found under this name."""
        layout = self.layout
        body = layout.body
        in_sheet = "" if layout.sheet_key else "If a sample sheet has it, give that as {@samples}."
        if varying := [name for name in layout.varying if loose(name) == loose(wanted)]:
            text = "The file's {name} differs between the rows of one sample."
            return Note("varies_in_sample", text, "Give each sample one value.", name=quoted(varying[0]))
        if layout.attributes or layout.measured:
            about = [name for name in layout.columns if name in layout.attributes]
            text = "The samples are described by {names}." if about else "The table holds only measurements."
            near = difflib.get_close_matches(wanted, layout.columns, n=3, cutoff=0.7)
            if near:
                text += " The nearest names are {near}."
            return Note("no_such_attribute", text, in_sheet, names=listed(about, 20), near=listed(near))
        if any(loose(wanted) in map(loose, body.column(i)[:100_000].unique()) for i in range(min(2, body.width))):
            text = "A row has that name:"
            if body.transposed:
                return Note("row_of_that_name", text, "leave out {@transpose}.", answers=[Option("transpose")])
            remedy = "if features are in rows, {pass} {@transpose=True}."
            return Note("row_of_that_name", text, remedy, answers=[Option("transpose", True)])
        if place := _place_in_file(body, wanted):
            line, column = place
            text = "The file has that name in row {line}, column {column}, and that is not the header as it was read."
            remedy = "If it is the header, {pass} {@header}; "
            remedy += "if the row describes samples in columns, {@transpose=True}."
            answers = [Option("header", line), Option("transpose", True)]
            return Note("name_elsewhere", text, remedy, answers=answers, line=line, column=column)
        if not layout.has_header:
            text = "The file has no header, so give a position: 0 is the first column and -1 the last."
            return Note("no_header", text, in_sheet)
        by_loose = {loose(name): name for name in self.layout.columns}
        near = difflib.get_close_matches(loose(wanted), by_loose, n=3, cutoff=0.5)
        if near:
            return Note("nearest", "The nearest names are {names}.", in_sheet, names=listed(map(by_loose.get, near)))
        return Note("columns", "The columns are {names}.", in_sheet, names=listed(self.layout.columns, 15))


def _place_in_file(body: Grid, wanted: str) -> tuple[int, int] | None:
    """The row and column of a text near the top, also outside the rows that were read."""
    if type(body) is not Grid or body.names is not None:
        return None
    whole = replace(body, rows=np.arange(min(len(body.lines), _SEARCHED)))
    for column in range(min(body.width, _SEARCHED)):
        row = whole.column(column).str.to_lowercase().index_of(wanted.lower())
        if row is not None:
            return whole.line(row), column + 1
    return None
