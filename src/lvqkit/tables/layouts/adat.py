"""SomaScan's ADAT."""

from collections.abc import Sequence
from dataclasses import replace

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout, with_bookkeeping
from lvqkit.tables.layouts import shapes
from lvqkit.tables.layouts.margins import check_lengths
from lvqkit.tables.options import Reading

_START = r"^\^TABLE_BEGIN$"
_TOP = 100  # rows, of which the proteins' annotations are some twenty
_CONTROL = r"(?i)hybridi[sz]ation|non.?biotin|non.?cleavable|spuriomer"


def fits(grid: Grid, reading: Reading) -> bool:
    return shapes.start_of_block(grid, _START) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    rows = shapes.block(grid, _START, None, reading, notes)
    header = next(iter(rows.take(slice(_TOP)).column(0).ne("").arg_true()), 0)
    corner = shapes.corner_above(rows, header) or 0
    about = shapes.labelled(rows.take(slice(header)), corner)
    if "SeqId" not in about or header + 1 == len(rows):
        text = "The ADAT file lacks its row SeqId, or its samples."
        raise InputError(Note("no_values", text, "Check that the file is whole."))
    # Several reagents may bind one protein.
    ids, targets = about["SeqId"], about.get("Target", about["SeqId"])
    shown = targets.zip_with(targets.is_unique() | (ids == ""), targets + " (" + ids + ")").zip_with(targets != "", ids)
    names = [*rows.row(header)[:corner], "", *shown[corner + 1 :]]
    body = rows.take(slice(header + 1, None))
    check_lengths(body, names)
    if "SampleType" in names:
        body = body.take(shapes.are_samples(body.column(names.index("SampleType")).to_list(), notes))
    notes.append(Note("adat", "Read as a SomaScan ADAT file. Proteins are named by their targets."))
    table = shapes.after_attributes(body, names, corner + 1, about, "SomaScan ADAT", notes)
    is_control = about.get("Type", ids).str.contains(_CONTROL).to_numpy()
    controls = [name for name, place in table.columns.items() if is_control[place]]
    table = with_bookkeeping(table, controls, kinds.CONTROL_PROBE)
    return replace(table, sample="SampleId" if "SampleId" in table.columns else None)
