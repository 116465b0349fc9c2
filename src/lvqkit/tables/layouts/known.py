"""The layouts that are known by their look, and what a reader of one answers."""

from collections.abc import Sequence
from typing import Protocol

from lvqkit._base.notes import Message
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import (
    adat,
    biocrates,
    biom,
    calls,
    featurecounts,
    geo,
    long,
    maxquant,
    metabolon,
    metaphlan,
    msdial,
    mwtab,
    mzmine,
    nanostring,
    olink,
    olink_wide,
    pyradiomics,
    redcap,
    spectronaut,
)
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading


class LayoutReader(Protocol):
    def fits(self, grid: Grid, reading: Reading) -> bool:
        """Whether the grid is of this layout. Every table is asked, so look only at its top."""

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout | Matrix:
        """`wanted` are names that the table should have. Each guess, and all that is left out, goes into `notes`."""


# The first that fits reads the table. If none does, `general` finds which way round it is.
LAYOUTS: list[LayoutReader] = [
    long,
    geo,
    featurecounts,
    maxquant,
    mzmine,
    metaphlan,
    biom,
    olink,
    olink_wide,
    adat,
    biocrates,
    metabolon,
    msdial,
    mwtab,
    nanostring,
    pyradiomics,
    redcap,
    spectronaut,
    calls,
]
