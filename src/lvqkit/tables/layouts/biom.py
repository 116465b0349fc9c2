"""A biom table as text: a row for each OTU or sequence variant, and perhaps its taxonomy last."""

from collections.abc import Sequence

from lvqkit._base.notes import Message, Note, Option
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading

_KEYS = ("#OTU ID", "#OTUID", "#OTU_ID", "#Feature ID", "#FeatureID", "#ASV ID")


def _is_header(names: list[str]) -> bool:
    return names[0] in _KEYS


def fits(grid: Grid, reading: Reading) -> bool:
    return marked_row(grid, reading, _is_header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Matrix:
    body, names = below(grid, marked_row(grid, reading, _is_header), reading, notes)
    text = "Read as a biom table. Its counts are shares of each sample's reads:"
    notes.append(Note("biom", text, "consider {@normalize=clr}.", answers=[Option("normalize", "clr")]))
    return Matrix(body, names, "biom", key=0)
