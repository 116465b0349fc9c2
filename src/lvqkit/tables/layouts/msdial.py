"""MS-DIAL's alignment table."""

from collections.abc import Sequence

import numpy as np

from lvqkit._base.notes import Message, Note
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layouts import shapes
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading


def _is_header(names: list[str]) -> bool:
    return "alignment id" in map(kinds.words, names)


def fits(grid: Grid, reading: Reading) -> bool:
    header = marked_row(grid, reading, _is_header)
    return header is not None and shapes.corner_above(grid, header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Matrix:
    header = marked_row(grid, reading, _is_header) or 0
    corner = shapes.corner_above(grid, header) or 0
    body, names = below(grid, header, reading, [])
    about = shapes.labelled(grid.take(slice(header)), corner)
    # Each class's mean and spread follow the samples, and are marked where a sample has its batch.
    summaries = {i for cells in about.values() for i in cells.is_in(["Average", "Stdev"]).arg_true()}
    places = np.array([i for i in range(corner + 1, len(names)) if names[i] and i not in summaries], dtype=int)
    if "File type" in about and len(places):
        places = places[shapes.are_samples(about["File type"].gather(places).to_list(), notes)]
    notes.append(Note("msdial", "Read as an MS-DIAL alignment, without its columns of averages and deviations."))
    samples = {i: names[i] for i in places.tolist()}
    key = [kinds.words(name) for name in names].index("alignment id")
    matrix = Matrix(body, names, "MS-DIAL", key, names_travel=False)
    return shapes.under_attributes(matrix, corner, about, samples)
