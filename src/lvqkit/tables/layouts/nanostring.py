"""NanoString's counts, with a class for each probe."""

from collections.abc import Sequence

from lvqkit._base.notes import Message, Note
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading

_CLASS = ("code class", "codeclass", "class name")
_NAME = ("name", "probe name")
_CONTROL = r"(?i)^(positive|negative|ligation|spikein|binding|purification)"


def _is_header(names: list[str]) -> bool:
    spelled = {kinds.words(name) for name in names[:10]}
    return "accession" in {name.removesuffix(" #") for name in spelled} and all(
        spelled & {*own} for own in (_CLASS, _NAME)
    )


def fits(grid: Grid, reading: Reading) -> bool:
    return marked_row(grid, reading, _is_header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Matrix:
    body, names = below(grid, marked_row(grid, reading, _is_header), reading, notes)
    kind, key = (next(i for i, name in enumerate(names) if kinds.words(name) in own) for own in (_CLASS, _NAME))
    notes.append(Note("nanostring", "Read as NanoString counts. Housekeeping genes stay among the features."))
    return Matrix(body, names, "NanoString", key, controls=body.column(kind).str.contains(_CONTROL).to_numpy())
