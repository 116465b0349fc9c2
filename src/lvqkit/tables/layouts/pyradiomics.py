"""The table of pyradiomics, whose diagnostics describe the scan and the software."""

import re
from collections.abc import Sequence

from lvqkit._base.notes import Message
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import plain, shapes
from lvqkit.tables.layouts.header import marked_row
from lvqkit.tables.options import Reading

_DIAGNOSTIC = r"(?i)diagnostics_(Versions|Configuration|Image|Mask)[-._]"


def _is_header(names: list[str]) -> bool:
    return any(re.match(_DIAGNOSTIC, name) for name in names)


def fits(grid: Grid, reading: Reading) -> bool:
    return marked_row(grid, reading, _is_header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    return shapes.among_bookkeeping(
        plain.read(grid, reading, wanted, notes), "(?i)diagnostics_|(Image|Mask)$", "pyradiomics"
    )
