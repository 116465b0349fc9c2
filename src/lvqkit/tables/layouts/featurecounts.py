"""featureCounts: a gene's place and length, and then a column for each BAM file."""

from collections.abc import Sequence

from lvqkit._base.notes import Message, Note, Option
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading


def _is_header(names: list[str]) -> bool:
    return {"Geneid", "Chr", "Start", "End", "Strand", "Length"} <= set(names)


def fits(grid: Grid, reading: Reading) -> bool:
    return marked_row(grid, reading, _is_header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Matrix:
    body, names = below(grid, marked_row(grid, reading, _is_header), reading, notes)
    text = "Read as featureCounts output. Raw counts grow with sequencing depth:"
    notes.append(Note("featurecounts", text, "consider {@normalize=pqn}.", answers=[Option("normalize", "pqn")]))
    return Matrix(body, names, "featureCounts", key=names.index("Geneid"))
