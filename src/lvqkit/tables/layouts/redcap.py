"""A REDCap export, with a row for each record and event."""

from collections.abc import Sequence
from dataclasses import replace

from lvqkit._base.notes import Message, Note, Option, counted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import plain, shapes
from lvqkit.tables.layouts.header import marked_row
from lvqkit.tables.options import Reading

_BOOKKEEPING = r"(?i)redcap_|.+_(complete|timestamp)$"


def _is_header(names: list[str]) -> bool:
    names = [name.lower() for name in names]
    has_forms = names[:1] == ["record_id"] and any(name.endswith("_complete") for name in names)
    return has_forms or not {"redcap_event_name", "redcap_repeat_instance"}.isdisjoint(names)


def fits(grid: Grid, reading: Reading) -> bool:
    return marked_row(grid, reading, _is_header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    table = shapes.among_bookkeeping(plain.read(grid, reading, wanted, notes), _BOOKKEEPING, "REDCap")
    record = "record_id" if "record_id" in table.columns else next(iter(table.columns))
    count = table.body.column(table.columns[record]).n_unique()
    if count < len(table.body):
        text = (
            "Read as a REDCap export, of {people} in {rows}. A study uses the rows that have the class, and keeps "
            "those of one person together. A person's other rows are not merged into them, and get no class."
        )
        remedy = "To use a later event, fill in its class and choose it with {@where}."
        notes.append(
            Note(
                "redcap",
                text,
                remedy,
                answers=[Option("where")],
                people=counted(count, "record"),
                rows=counted(len(table.body), "row"),
            )
        )
    return replace(table, sample=record)
