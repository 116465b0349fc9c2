"""Centre and scale each column, and give a missing cell its mean."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit.core.preprocessing.base import Step
from lvqkit.core.rows import Chunk, Rows, Sums


@dataclass(frozen=True)
class Moments:
    """For each column: the weight of its observed cells, and their mean and variance."""

    weight: Array
    mean: Array
    variance: Array

    @classmethod
    def of(cls, rows: Rows) -> "Moments":
        """Compute the moments by the corrected two-pass algorithm (Chan, Golub and LeVeque 1983)."""
        weight, total, _ = rows.sum(_deviation_sums, 0.0)
        divisor = np.where(weight > 0, weight, 1.0)
        # A second pass about the rough mean keeps columns with a large offset exact.
        _, shift, squares = rows.sum(_deviation_sums, total / divisor)
        if not np.isfinite(squares).all():
            columns = np.flatnonzero(~np.isfinite(squares))[:5].tolist()
            raise InputError(f"Columns {columns} hold infinity or values too large to square. Rescale or remove them.")
        mean = (total + shift) / divisor
        variance = np.maximum(squares / divisor - (shift / divisor) ** 2, 0.0)
        return cls(weight, mean, variance)

    def merged(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows together, by the law of total variance."""
        weight = self.weight + other.weight
        share = other.weight / np.where(weight > 0, weight, 1.0)
        gap = other.mean - self.mean
        variance = (1 - share) * self.variance + share * other.variance + share * (1 - share) * gap**2
        return Moments(weight, self.mean + share * gap, variance)

    @property
    def varies(self) -> Array:
        """A mask of the columns whose values differ by more than rounding."""
        return np.sqrt(self.variance) > 4 * np.finfo(float).eps * np.abs(self.mean)


def _deviation_sums(chunk: Chunk, centre: Array | float) -> Sums:
    """Σ w, Σ w(x − centre) and Σ w(x − centre)² over each column's observed cells, with the rows' weights w."""
    with np.errstate(over="ignore", invalid="ignore"):
        deviation = np.subtract(chunk.X, centre, dtype=float)
        is_missing = np.isnan(chunk.X)
        observed_weight = np.full(deviation.shape[1], chunk.weight.sum())
        if is_missing.any():
            deviation[is_missing] = 0.0
            observed_weight = chunk.weight @ ~is_missing
        total = chunk.weight @ deviation
        squares = chunk.weight @ np.square(deviation, out=deviation)
        return observed_weight, total, squares


@dataclass(frozen=True)
class Standardize(Step):
    """(x − mean)/scale, or x/scale if it is not `centred`. A missing cell counts as the mean."""

    mean: Array
    scale: Array
    centred: bool = True

    @classmethod
    def of(cls, moments: Moments, scaled: bool, centred: bool = True) -> "Standardize":
        """The step for these moments. If `scaled`, a column that varies is divided by its standard deviation."""
        scale = np.where(moments.varies & scaled, np.sqrt(moments.variance), 1.0)
        return cls(moments.mean, scale, centred)

    @property
    def middle(self) -> Array | float:
        """The standardised value of each column's mean."""
        return 0.0 if self.centred else self.mean / self.scale

    @property
    def _origin(self) -> Array:
        """The value of each column that becomes 0."""
        return self.mean if self.centred else np.zeros_like(self.mean)

    def apply(self, X: Array) -> Array:
        Z = np.subtract(X, self._origin, dtype=float)
        Z /= self.scale
        np.copyto(Z, self.middle, where=np.isnan(Z))
        return Z

    def invert(self, X: Array) -> Array:
        return X * self.scale + self._origin
