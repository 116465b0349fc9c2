"""A look at a study's samples before it is run: where they lie, and which stand out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.study.resolving import Resolved
from lvqkit.tables.layout import Layout

MOST_COLOURS = 8
_MOST_COLOURINGS = 12
_FAR = 5  # robust standard deviations
_MANY_GAPS = 0.2  # of a row's cells


@dataclass(frozen=True)
class Look:
    """Up to 2,000 samples on their first two principal components."""

    places: list[list[float]]  # of each sample: two coordinates from 0 to 1
    shares: list[float]  # of the variance
    names: list[str]
    colourings: dict[str, list[str]]  # each sample's level, for the outcome and for other columns of a few levels
    outliers: list[int]
    incomplete: list[int]  # the samples that lack over a fifth of their values
    gap_share: float  # of all cells

    @classmethod
    def of(cls, resolved: Resolved, layout: Layout, notable: list[str]) -> Self:
        """The look at a resolved plan's table. `notable` are the columns of its layout that might colour it."""
        table = resolved.table
        overview = resolved.overview
        assert table.origin is not None
        origin = table.origin.take(overview.rows)
        components = overview.components
        places = (components - components.min(axis=0)) / np.maximum(np.ptp(components, axis=0), 1e-12)
        identifiers = [cells.to_list() for cells in origin.identifiers.values()]
        names = identifiers[0] if identifiers else [origin.row_name(row) for row in range(len(places))]
        colourings = {} if overview.y is None else {str(table.schema.target): overview.y.astype(str).tolist()}
        for name, levels in _levels(layout, notable, origin.lines).items():
            colourings.setdefault(name, levels)
        gap_shares = np.isnan(table.X[overview.rows]).mean(axis=1)
        return cls(
            places.tolist(),
            overview.shares.tolist(),
            names,
            {name: levels for name, levels in colourings.items() if 1 < len(set(levels)) <= MOST_COLOURS},
            _outliers(components),
            np.flatnonzero(gap_shares > _MANY_GAPS).tolist(),
            float(gap_shares.mean()),
        )


def _levels(layout: Layout, columns: list[str], lines: Array) -> dict[str, list[str]]:
    """The cells in these lines of the first columns that have a few levels; none if lines share a name."""
    row_of = {line: row for row, line in enumerate(layout.body.row_names().tolist())}
    if len(row_of) < len(layout.body):
        return {}
    rows = [row_of[line] for line in lines.tolist()]
    cells = {name: layout.body.column(layout.columns[name]).gather(rows) for name in columns[: 4 * _MOST_COLOURINGS]}
    few = [name for name, column in cells.items() if column.n_unique() <= MOST_COLOURS]
    return {name: cells[name].to_list() for name in few[:_MOST_COLOURINGS]}


def _outliers(components: Array) -> list[int]:
    """The rows that are far from the median on a component, by its median absolute deviation."""
    distances = np.abs(components - np.median(components, axis=0))
    spread = 1.4826 * np.median(distances, axis=0)
    return np.flatnonzero(((distances > _FAR * spread) & (spread > 0)).any(axis=1)).tolist()
