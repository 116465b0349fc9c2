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
    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @cached_property
    def _by_loose_name(self) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for name in self.layout.columns:
            found[loose(name)] = None if loose(name) in found else name
        return found

    def get(self, name: str) -> str | None:
        """The column of that name or, if there is just one, that differs from it only in case or spacing."""
        return name if name in self.layout.columns else self._by_loose_name.get(loose(name))

    def find(self, wanted: str | int, option: str) -> str:
        """By name, or else by position as in Python. `option` is the one that asks for it."""
        names, asked = list(self.layout.columns), Option(option, wanted)
        if isinstance(wanted, str) and (name := self.get(wanted)) is not None:
            if name in self.layout.repeated and option in ("target", "groups"):
                raise InputError(
                    Note(
                        "ambiguous_column",
                        "Several columns are named {name}.",
                        "Rename them, or give {option} a position: {positions}.",
                        columns=[name],
                        name=quoted(name),
                        option=Option(option),
                        positions=self._namesakes(name),
                    )
                )
            return name
        if not re.fullmatch(r"-?\d+", name := str(wanted)):
            text, advice = "There is no column {name} for {option}.", self.advice(name)
            values: dict[str, Any] = {"name": quoted(name), "option": Option(option), "advice": advice}
            raise InputError(
                Note("no_such_column", text, "{advice}", answers=[Option(option), *advice.answers], **values)
            )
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
        first_row, columns = self.layout.body.row(0), enumerate(self.layout.columns.items())
        found = [(i, first_row[at]) for i, (other, at) in columns if other.partition(f"{name} (")[0] in ("", name)]
        return ", ".join(f"{i} begins with {quoted(text)}" for i, text in found[:10])

    def advice(self, wanted: str) -> Message:
        body, layout = self.layout.body, self.layout
        in_sheet = "" if layout.sheet_key else "If a sample sheet has it, give that as {@samples}."
        if varying := [name for name in layout.varying if loose(name) == loose(wanted)]:
            text, remedy = "The file's {name} differs between the rows of one sample.", "Give each sample one value."
            return Note("varies_in_sample", text, remedy, name=quoted(varying[0]))
        if layout.attributes or layout.measured:
            about = [name for name in layout.columns if name in layout.attributes]
            text = "The samples are described by {names}." if about else "The table holds only measurements."
            near = difflib.get_close_matches(wanted, layout.columns, n=3, cutoff=0.7)
            text += " The nearest names are {near}." * bool(near)
            return Note("no_such_attribute", text, in_sheet, names=listed(about, 20), near=listed(near))
        if any(loose(wanted) in map(loose, body.column(i)[:100_000].unique()) for i in range(min(2, body.width))):
            remedy = (
                "leave out {@transpose}." if body.transposed else "if features are in rows, {pass} {@transpose=True}."
            )
            return Note(
                "row_of_that_name",
                "A row has that name:",
                remedy,
                answers=[Option("transpose", None if body.transposed else True)],
            )
        if (place := _place_in_file(body, wanted)) is not None:
            text = "The file has that name in row {line}, column {column}, and that is not the header as it was read."
            remedy = (
                "If it is the header, {pass} {@header}; if the row describes samples in columns, {@transpose=True}."
            )
            return Note(
                "name_elsewhere",
                text,
                remedy,
                answers=[Option("header", place[0]), Option("transpose", True)],
                line=place[0],
                column=place[1],
            )
        if not self.layout.has_header:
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
        if (row := whole.column(column).str.to_lowercase().index_of(wanted.lower())) is not None:
            return whole.line(row), column + 1
    return None
