"""The layouts that are known by their look, and what a reader of one answers."""

from collections.abc import Sequence
from typing import Protocol

from lvqkit._base.notes import Message
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import clinical, genomics, geo, long, metabolomics, proteomics
from lvqkit.tables.layouts.matrix import FeatureRows
from lvqkit.tables.options import Reading


class LayoutReader(Protocol):
    """A module or an object that recognises one layout and reads it."""

    def fits(self, grid: Grid, reading: Reading) -> bool:
        """Whether the grid is of this layout. Every table is asked, so look only at its top."""

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout | FeatureRows:
        """Find the table, which should have the `wanted` names. Guesses, and all that is left out, go into `notes`."""


# The first that fits reads the table. If none does, `general` finds which way round it is.
LAYOUTS: list[LayoutReader] = [
    long,
    geo,
    genomics.FeatureCounts(),
    proteomics.Perseus(),
    proteomics.MaxQuant(),
    metabolomics.MZmine(),
    genomics.MetaPhlAn(),
    genomics.Biom(),
    proteomics.OlinkLong(),
    proteomics.OlinkWide(),
    proteomics.SomaScan(),
    proteomics.Luminex(),
    metabolomics.Biocrates(),
    metabolomics.Metabolon(),
    metabolomics.MsDial(),
    metabolomics.MwTab(),
    genomics.NanoString(),
    clinical.Pyradiomics(),
    clinical.RedCap(),
    proteomics.Spectronaut(),
    genomics.DetectionCalls(),
]
