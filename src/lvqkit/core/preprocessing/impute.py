"""Values for missing cells. What is still missing afterwards gets the mean, when it is standardised."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import AcrossColumns, OnColumns, observed_mean, observed_median

NEIGHBOURS = 5
_MOST_DONORS, _MOST_AXES = 2000, 10
_LEAST_NOISE = 0.1  # of a column's variance


@dataclass(frozen=True)
class Fill(OnColumns):
    values: Array
    is_low: bool = False
    had_gaps: Array | None = None  # in training, for each of the columns

    @classmethod
    def fit(cls, X: Array, columns: Array, method: str) -> "Fill":
        if method == "median":
            return cls(columns, observed_median(X[:, columns]))
        least = np.fmin.reduce(X[:, columns])
        low = np.minimum(least, least / 2)  # half of a negative value would be no low one
        return cls(columns, low, True, np.any(np.isnan(X[:, columns]), axis=0))

    def _forward(self, part: Array) -> Array:
        return np.where(np.isnan(part), self.values, part)


@dataclass(frozen=True)
class Neighbours(AcrossColumns):
    """The mean of the nearest donors that have the cell, by the standardised cells that both have.

    Each donor is the mean of a few similar training rows, so that a model holds no row itself. A row is seldom like
    that mean, so its difference in the known cells is carried over along the `axes` in which such rows differ.
    """

    donors: Array
    mean: Array
    scale: Array
    count: int = NEIGHBOURS  # of the donors for a cell. In format 2 they were single rows
    axes: Array | None = None  # a few directions x columns, in units of the noise beside them

    @classmethod
    def fit(cls, X: Array, columns: Array) -> "Neighbours":
        part = X[:: -(-len(X) // _MOST_DONORS), columns]
        mean = observed_mean(part)
        scale = np.sqrt(observed_mean((part - mean) ** 2))
        scale[scale == 0] = 1.0
        donors, offsets = _pooled((part - mean) / scale)
        return cls(columns, donors, mean, scale, count=2, axes=_axes(offsets, min(_MOST_AXES, len(donors))))

    def _forward(self, part: Array) -> Array:
        has, donors = ~np.isnan(self.donors), np.nan_to_num(self.donors)
        counted, squares = has * 1.0, donors**2
        for row in (part[i] for i in np.flatnonzero(np.isnan(part).any(axis=1))):
            gaps, z = np.isnan(row), np.nan_to_num((row - self.mean) / self.scale)
            shared = counted @ ~gaps
            distances = (squares @ ~gaps - 2 * donors @ z + counted @ z**2) / np.maximum(shared, 1)
            nearest = np.flatnonzero(shared)[np.argsort(distances[shared > 0], kind="stable")]
            offers = self.donors[np.ix_(nearest, gaps)]
            offers[(~np.isnan(offers)).cumsum(axis=0) > self.count] = np.nan
            values = observed_mean(offers)
            if self.axes is not None and len(nearest):
                known = self.axes[:, ~gaps]
                offset = (z - observed_mean(self.donors[nearest[: self.count]]))[~gaps]
                values += np.linalg.solve(known @ known.T + np.eye(len(known)), known @ offset) @ self.axes[:, gaps]
            row[gaps] = values * self.scale[gaps] + self.mean[gaps]
        return part


def _pooled(Z: Array) -> tuple[Array, Array]:
    """The means of sets of `NEIGHBOURS` rows, each around the outermost row that is left (microaggregation); and
    the rows' offsets from them."""
    filled = np.nan_to_num(Z)
    products = filled @ filled.T
    lengths = products.diagonal()
    left = np.arange(len(Z))
    means, offsets = [], []
    while len(left):
        outermost = left[lengths[left].argmax()]
        order = np.argsort(lengths[left] - 2 * products[outermost, left], kind="stable")
        size = NEIGHBOURS if len(left) >= 2 * NEIGHBOURS else len(left)
        rows, left = Z[left[order[:size]]], np.sort(left[order[size:]])
        means.append(np.where((~np.isnan(rows)).sum(axis=0) > 1, observed_mean(rows), np.nan))
        offsets.append(np.nan_to_num(rows - means[-1]))
    return np.array(means), np.vstack(offsets)


def _axes(offsets: Array, most: int) -> Array:
    """Of probabilistic principal components."""
    _, lengths, directions = np.linalg.svd(offsets, full_matrices=False)
    count = min(most, len(lengths) - 1)
    variances = lengths**2 / len(offsets)
    noise = max(variances[count:].sum() / (offsets.shape[1] - count), _LEAST_NOISE)
    return np.sqrt(np.maximum(variances[:count] / noise - 1, 0))[:, None] * directions[:count]


STORED = {"fill": Fill, "neighbours": Neighbours}
