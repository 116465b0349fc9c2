"""The Metabolomics Workbench's mwTab."""

from collections.abc import Sequence

import polars as pl

from lvqkit._base.notes import Message, Note, listed
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layouts import shapes
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading

_START, _END = (rf"^(MS_METABOLITE|NMR_METABOLITE|NMR_BINNED)_DATA_{side}$" for side in ("START", "END"))


def fits(grid: Grid, reading: Reading) -> bool:
    return shapes.start_of_block(grid, _START) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Matrix:
    rows = shapes.block(grid, _START, _END, reading, notes)
    names = rows.row(0).to_list()
    samples = {i: name for i, name in enumerate(names) if i and name}
    listing = grid.take(grid.rows_with(0, "SUBJECT_SAMPLE_FACTORS"))
    lines = [listing.row(row).to_list() for row in range(len(listing) * (grid.width > 3))]
    factors = {sample: text for _, _, sample, text, *_ in lines}
    has_factors = rows.row(1)[0].lower() == "factors"
    if has_factors:
        factors |= zip(names, rows.row(1), strict=True)
    described = [_factors(factors.get(name, "")) for name in names]
    keys = dict.fromkeys(key for i in samples for key in described[i])
    about = {key: pl.Series([own.get(key, "") for own in described]) for key in keys}
    subjects = {sample: subject for _, subject, sample, *_ in lines if subject not in ("", "-")}
    if subjects.keys() >= set(samples.values()):
        about.setdefault("Subject", pl.Series([subjects.get(name, "") for name in names]))
    notes.append(Note("mwtab", "Read as mwTab. The samples' factors are {names}.", names=listed(about, 12)))
    matrix = Matrix(rows.take(slice(1 + has_factors, None)), names, "mwTab", 0)
    return shapes.under_attributes(matrix, 0, about, samples)


def _factors(cell: str) -> dict[str, str]:
    """Of `diet:A | line:B`."""
    pairs = (part.partition(":") for part in cell.split("|"))
    return {key.strip(): level.strip() for key, colon, level in pairs if colon}
