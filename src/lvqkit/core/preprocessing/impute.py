"""Values for missing cells. What is still missing afterwards gets the mean, when it is standardised."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import AcrossColumns, OnColumns, observed_mean, observed_median

NEIGHBOURS = 5
_MOST_DONORS = 2000


@dataclass(frozen=True)
class Fill(OnColumns):
    values: Array
    is_low: bool = False

    @classmethod
    def fit(cls, X: Array, columns: Array, method: str) -> "Fill":
        if method == "median":
            return cls(columns, observed_median(X[:, columns]))
        least = np.fmin.reduce(X[:, columns])
        return cls(columns, np.minimum(least, least / 2), True)  # half of a negative value would be no low one

    def _forward(self, part: Array) -> Array:
        return np.where(np.isnan(part), self.values, part)


@dataclass(frozen=True)
class Neighbours(AcrossColumns):
    """The mean of the nearest training rows that have the cell, by the standardised cells that both rows have."""

    donors: Array
    mean: Array
    scale: Array

    @classmethod
    def fit(cls, X: Array, columns: Array) -> "Neighbours":
        part = X[:: -(-len(X) // _MOST_DONORS), columns]
        mean = observed_mean(part)
        scale = np.sqrt(observed_mean((part - mean) ** 2))
        scale[scale == 0] = 1.0
        return cls(columns, (part - mean) / scale, mean, scale)

    def _forward(self, part: Array) -> Array:
        has, donors = ~np.isnan(self.donors), np.nan_to_num(self.donors)
        counted, squares = has * 1.0, donors**2
        for row in (part[i] for i in np.flatnonzero(np.isnan(part).any(axis=1))):
            gaps, z = np.isnan(row), np.nan_to_num((row - self.mean) / self.scale)
            shared = counted @ ~gaps
            distances = (squares @ ~gaps - 2 * donors @ z + counted @ z**2) / np.maximum(shared, 1)
            nearest = np.flatnonzero(shared)[np.argsort(distances[shared > 0], kind="stable")]
            offers = self.donors[np.ix_(nearest, gaps)]
            offers[(~np.isnan(offers)).cumsum(axis=0) > NEIGHBOURS] = np.nan
            row[gaps] = observed_mean(offers) * self.scale[gaps] + self.mean[gaps]
        return part


STORED = {"fill": Fill, "neighbours": Neighbours}
