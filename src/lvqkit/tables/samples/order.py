"""A sheet that names no samples can be joined only if its rows are shown to be in the table's order."""

import numpy as np

from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts.matrix import numeric_columns
from lvqkit.tables.samples.sheet import Sheet

_LONGEST_PATTERN = 10  # rows
_FEWEST_CHANGES = 15  # rows that break each such pattern
_LEAST_SHARE = 0.2  # of the rows, likewise


def proof_of_order(layout: Layout, sheet: Sheet) -> str | None:
    """The name of a column that the table and the sheet both have, cell for cell, and that proves their order.

    One that is sorted or follows a pattern proves nothing, since any order could give that.
    """
    of_sheet = sheet.layout
    shared = [name for name in of_sheet.columns if name in layout.columns]
    if sheet.key is not None or len(of_sheet.body) != len(layout.body) or not shared or _has_names(of_sheet):
        return None
    cells = {name: of_sheet.body.column(of_sheet.columns[name]) for name in shared}
    if not all(column.equals(layout.body.column(layout.columns[name])) for name, column in cells.items()):
        return None
    for name, column in cells.items():
        codes = np.unique(column.to_numpy(), return_inverse=True)[1]
        changes = min(np.count_nonzero(codes[lag:] != codes[:-lag]) for lag in range(1, _LONGEST_PATTERN + 1))
        if changes >= max(_FEWEST_CHANGES, _LEAST_SHARE * len(codes)):
            return name
    return None


def _has_names(layout: Layout) -> bool:
    """Whether the first column, or one of text, has a different value in nearly every row."""
    numeric = numeric_columns(layout.body)
    first = next(iter(layout.columns.values()))
    places = (place for place in layout.columns.values() if place == first or not numeric[place])
    return any(layout.body.column(place).n_unique() > 0.9 * len(layout.body) for place in places)
