"""Biocrates' MetIDQ export."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, counted, listed
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import shapes
from lvqkit.tables.layouts.header import marked_row
from lvqkit.tables.layouts.margins import body_from, check_lengths
from lvqkit.tables.options import Reading

_LAST, _STATUS = "measurement time", " status"
_NO_VALUE = r"(?i)^([-+]?(infinity|inf|∞)|[<>] ?(lod|lloq|uloq))$"
_TOP = 200  # rows, in which those of the limits are


def _is_header(names: list[str]) -> bool:
    spelled = {name.lower() for name in names}
    return _LAST in spelled and ("plate bar code" in spelled or sum(name + _STATUS in spelled for name in spelled) > 2)


def fits(grid: Grid, reading: Reading) -> bool:
    return grid.names is None and marked_row(grid, reading, _is_header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    header = marked_row(grid, reading, _is_header) or 0
    names = grid.row(header).to_list()
    spelled = [name.lower() for name in names]
    corner = spelled.index(_LAST)
    if early := [name for name in names[:corner] if name.lower() + _STATUS in spelled]:
        text = "In a Biocrates export the metabolites follow 'Measurement Time', but here {names} come before it."
        raise InputError(Note("reordered", text, "Keep the export's order of columns.", names=listed(early)))
    is_void = grid.cells.str.strip_chars().str.contains(_NO_VALUE).fill_null(False)
    rows = replace(grid, cells=grid.cells.set(is_void, None)).take(slice(header + 1, None))
    top = np.arange(min(len(rows), _TOP))
    describing = top[(rows.at(top[:, None], np.arange(corner)) == "").to_numpy().reshape(len(top), corner).all(axis=1)]
    body = body_from(rows.take(np.delete(np.arange(len(rows)), describing)), 0, 0, reading, notes)
    check_lengths(body, names)
    if "sample type" in spelled:
        body = body.take(shapes.are_samples(body.column(spelled.index("sample type")).to_list(), notes))
    about = shapes.labelled(rows.take(describing), corner)
    table = shapes.after_attributes(body, names, corner + 1, about, "Biocrates", notes)
    statuses = {name for name in table.columns if name.lower().endswith(_STATUS)}
    amounts = [place for name, place in table.columns.items() if place > corner and name not in statuses]
    count = int(is_void.to_numpy().reshape(grid.width, -1)[amounts][:, body.rows].sum())
    text = "Read as a Biocrates export. Infinite or beyond a limit, and so missing: {cells}."
    notes.append(Note("biocrates", text, cells=counted(count, "cell")))
    return replace(table, attributes=table.attributes | statuses)
