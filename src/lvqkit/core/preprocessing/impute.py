"""Values for missing cells. What is still missing afterwards gets the mean, when it is standardised."""

import math
from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import AcrossColumns, OnColumns, observed_mean, observed_median

NEIGHBOURS = 5  # the rows that are pooled into one donor
_MOST_DONOR_ROWS = 2000  # a longer table is thinned evenly
_MOST_AXES = 10
_LEAST_NOISE = 0.1  # of a column's variance


@dataclass(frozen=True)
class Fill(OnColumns):
    """One value for all of a column's missing cells: its median, or a low one, which is half of its least."""

    values: Array
    is_low: bool = False
    had_gaps: Array | None = None  # in training, for each of the columns

    @classmethod
    def fit(cls, X: Array, columns: Array, method: str) -> "Fill":
        if method == "median":
            return cls(columns, observed_median(X[:, columns]))
        least = np.fmin.reduce(X[:, columns])
        low = np.minimum(least, least / 2)  # half of a negative value would be no low one
        return cls(columns, low, is_low=True, had_gaps=np.any(np.isnan(X[:, columns]), axis=0))

    def _forward(self, part: Array) -> Array:
        return np.where(np.isnan(part), self.values, part)


@dataclass(frozen=True)
class Neighbours(AcrossColumns):
    """Fills a cell with the mean of the nearest donors that have it, judged by the standardised cells that both have.

    Each donor is the mean of a few similar training rows, so that a model holds no row itself. A row is seldom like
    that mean, so its difference in the known cells is carried over along the `axes` in which such rows differ.
    """

    donors: Array  # donors x columns, standardised
    mean: Array
    scale: Array
    count: int = NEIGHBOURS  # of the donors for a cell. In format 2 they were single rows
    axes: Array | None = None  # a few directions x columns, in units of the noise beside them

    @classmethod
    def fit(cls, X: Array, columns: Array) -> "Neighbours":
        stride = math.ceil(len(X) / _MOST_DONOR_ROWS)
        part = X[::stride, columns]
        mean = observed_mean(part)
        scale = np.sqrt(observed_mean((part - mean) ** 2))
        scale[scale == 0] = 1.0
        donors, residuals = _pooled((part - mean) / scale)
        axes = _principal_axes(residuals, min(_MOST_AXES, len(donors)))
        return cls(columns, donors, mean, scale, count=2, axes=axes)

    def _forward(self, part: Array) -> Array:
        donor_has_cell = (~np.isnan(self.donors)).astype(float)
        donors = np.nan_to_num(self.donors)
        donor_squares = donors**2
        for i in np.flatnonzero(np.isnan(part).any(axis=1)):
            is_gap = np.isnan(part[i])
            z = np.nan_to_num((part[i] - self.mean) / self.scale)
            # The mean of (donor − z)² over the cells that both have, multiplied out.
            n_shared = donor_has_cell @ ~is_gap
            distances = (donor_squares @ ~is_gap - 2 * donors @ z + donor_has_cell @ z**2) / np.maximum(n_shared, 1)
            nearest = np.flatnonzero(n_shared)[np.argsort(distances[n_shared > 0], kind="stable")]
            part[i, is_gap] = self._imputed(z, is_gap, nearest) * self.scale[is_gap] + self.mean[is_gap]
        return part

    def _imputed(self, z: Array, is_gap: Array, nearest: Array) -> Array:
        """Standardised values for the gaps of the row z. `nearest` has the donors' indices, by rising distance.

        With A the axes on the known cells, and r the row's difference there from the nearest donors, the row's expected
        position on the axes is (AAᵀ + I)⁻¹Ar.
        """
        offers = self.donors[np.ix_(nearest, is_gap)]
        offers[(~np.isnan(offers)).cumsum(axis=0) > self.count] = np.nan
        values = observed_mean(offers)
        if self.axes is not None and len(nearest):
            known_axes = self.axes[:, ~is_gap]
            residual = (z - observed_mean(self.donors[nearest[: self.count]]))[~is_gap]
            position = np.linalg.solve(known_axes @ known_axes.T + np.eye(len(known_axes)), known_axes @ residual)
            values += position @ self.axes[:, is_gap]
        return values


def _pooled(Z: Array) -> tuple[Array, Array]:
    """Microaggregation: the means of sets of `NEIGHBOURS` rows, and the rows' residuals from them.

    Each set is formed around the outermost row that is left. A mean of a single cell would give it away, and is NaN.
    """
    filled = np.nan_to_num(Z)
    gram = filled @ filled.T
    squared_lengths = gram.diagonal()
    left = np.arange(len(Z))
    means = []
    residuals = []
    while len(left):
        outermost = left[squared_lengths[left].argmax()]
        by_distance = np.argsort(squared_lengths[left] - 2 * gram[outermost, left], kind="stable")
        size = NEIGHBOURS if len(left) >= 2 * NEIGHBOURS else len(left)
        rows = Z[left[by_distance[:size]]]
        left = np.sort(left[by_distance[size:]])
        n_observed = (~np.isnan(rows)).sum(axis=0)
        mean = np.where(n_observed > 1, observed_mean(rows), np.nan)
        means.append(mean)
        residuals.append(np.nan_to_num(rows - mean))
    return np.array(means), np.vstack(residuals)


def _principal_axes(residuals: Array, most: int) -> Array:
    """The loadings of probabilistic PCA (Tipping and Bishop 1999) in units of the noise, axes x columns.

    An axis of variance λ has the length √(λ/σ² − 1), where σ² is the mean variance of the directions left out.
    """
    _, singular_values, directions = np.linalg.svd(residuals, full_matrices=False)
    count = min(most, len(singular_values) - 1)
    variances = singular_values**2 / len(residuals)
    noise = max(variances[count:].sum() / (residuals.shape[1] - count), _LEAST_NOISE)
    lengths = np.sqrt(np.maximum(variances[:count] / noise - 1, 0))
    return lengths[:, None] * directions[:count]


STORED = {"fill": Fill, "neighbours": Neighbours}
