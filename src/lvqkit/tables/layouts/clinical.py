"""The exports of clinical programs, which are plain tables with some bookkeeping: pyradiomics and REDCap."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lvqkit._base.notes import Message, Note, Option, counted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import plain, shapes
from lvqkit.tables.layouts.header import KnownByHeader
from lvqkit.tables.options import Reading


class Pyradiomics(KnownByHeader):
    """The table of pyradiomics, whose diagnostics describe the scan and the software."""

    _DIAGNOSTIC = r"(?i)diagnostics_(Versions|Configuration|Image|Mask)[-._]"
    _BOOKKEEPING = "(?i)diagnostics_|(Image|Mask)$"

    def is_header(self, names: list[str]) -> bool:
        return any(re.match(self._DIAGNOSTIC, name) for name in names)

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
        return shapes.among_bookkeeping(plain.read(grid, reading, wanted, notes), self._BOOKKEEPING, "pyradiomics")


class RedCap(KnownByHeader):
    """A REDCap export, with a row for each record and event."""

    _BOOKKEEPING = r"(?i)redcap_|.+_(complete|timestamp)$"

    def is_header(self, names: list[str]) -> bool:
        names = [name.lower() for name in names]
        has_forms = names[:1] == ["record_id"] and any(name.endswith("_complete") for name in names)
        return has_forms or not {"redcap_event_name", "redcap_repeat_instance"}.isdisjoint(names)

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
        table = shapes.among_bookkeeping(plain.read(grid, reading, wanted, notes), self._BOOKKEEPING, "REDCap")
        record = "record_id" if "record_id" in table.columns else next(iter(table.columns))
        n_records = table.body.column(table.columns[record]).n_unique()
        if n_records < len(table.body):
            text = (
                "Read as a REDCap export, of {people} in {rows}. A study uses the rows that have the class, and keeps "
                "those of one person together. A person's other rows are not merged into them, and get no class."
            )
            remedy = "To use a later event, fill in its class and choose it with {@where}."
            people = counted(n_records, "record")
            rows = counted(len(table.body), "row")
            notes.append(Note("redcap", text, remedy, answers=[Option("where")], people=people, rows=rows))
        return replace(table, sample=record)
