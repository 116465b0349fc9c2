"""A table's outcome, as the checks compare its rows and as a model learns it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.tables.cells.numbers import Numbers
from lvqkit.tables.checks.base import Column, Role
from lvqkit.tables.checks.columns import ColumnSource
from lvqkit.tables.columns.times import read_times
from lvqkit.tables.samples.labels import Labelled
from lvqkit.tables.samples.quantities import halves_of, read_amounts


@dataclass(frozen=True)
class Target:
    """The rows' labels and, where the outcome has them, their amounts or their follow-up times."""

    classes: Array | None  # the labels or, of an amount, its halves
    amounts: Array | None = None
    time: Array | None = None
    quantities: dict[str, Array] = field(default_factory=dict)  # those two, by their columns' names

    @classmethod
    def read(cls, rows: Labelled, numbers: Numbers, target: str | None, time: str | None, kind: str) -> "Target":
        """Read the outcome of the labelled rows, from the columns `target` and `time`."""
        if target is not None and kind == "continuous":
            amounts = read_amounts(rows.layout, numbers, target)
            return cls(halves_of(amounts), amounts=amounts, quantities={target: amounts})
        if time is not None:
            times = read_times(rows.layout, numbers, time)
            return cls(rows.y, time=times, quantities={time: times})
        return cls(rows.y)

    def columns(self, source: ColumnSource) -> Iterator[Column]:
        """The outcome's columns of numbers, for the checks."""
        return (source.column(name, Role.QUANTITY, values) for name, values in self.quantities.items())

    def beside(self, X: Array) -> Array:
        """The features and the outcome's numbers, in all of which a copy of a row agrees with it."""
        return np.column_stack([X, *self.quantities.values()]) if self.quantities else X
