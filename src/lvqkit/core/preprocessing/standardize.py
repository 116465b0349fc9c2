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
        weight, total, _ = rows.sum(_deviation_sums, 0.0)
        divisor = np.where(weight > 0, weight, 1.0)
        # A second pass about the rough mean keeps columns with a large offset exact.
        _, shift, squares = rows.sum(_deviation_sums, total / divisor)
        if not np.isfinite(squares).all():
            columns = np.flatnonzero(~np.isfinite(squares))[:5].tolist()
            raise InputError(f"Columns {columns} hold infinity or values too large to square. Rescale or remove them.")
        return cls(weight, (total + shift) / divisor, np.maximum(squares / divisor - (shift / divisor) ** 2, 0.0))

    def merged(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows together."""
        weight = self.weight + other.weight
        share, gap = other.weight / np.where(weight > 0, weight, 1.0), other.mean - self.mean
        variance = (1 - share) * self.variance + share * other.variance + share * (1 - share) * gap**2
        return Moments(weight, self.mean + share * gap, variance)

    @property
    def varies(self) -> Array:
        """Which columns differ by more than rounding."""
        return np.sqrt(self.variance) > 4 * np.finfo(float).eps * np.abs(self.mean)


def _deviation_sums(block: Chunk, centre: Array | float) -> Sums:
    with np.errstate(over="ignore", invalid="ignore"):
        deviation = np.subtract(block.X, centre, dtype=float)
        missing = np.isnan(block.X)
        observed = np.full(deviation.shape[1], block.weight.sum())
        if missing.any():
            deviation[missing] = 0.0
            observed = block.weight @ ~missing
        total = block.weight @ deviation
        return observed, total, block.weight @ np.square(deviation, out=deviation)


@dataclass(frozen=True)
class Standardize(Step):
    mean: Array
    scale: Array
    centred: bool = True

    @classmethod
    def of(cls, moments: Moments, scaled: bool, centred: bool = True) -> "Standardize":
        return cls(moments.mean, np.where(moments.varies & scaled, np.sqrt(moments.variance), 1.0), centred)

    @property
    def middle(self) -> Array | float:
        """Where the mean is put."""
        return 0.0 if self.centred else self.mean / self.scale

    def apply(self, X: Array) -> Array:
        Z = np.subtract(X, self.mean * self.centred, dtype=float)
        Z /= self.scale
        np.copyto(Z, self.middle, where=np.isnan(Z))
        return Z

    def invert(self, X: Array) -> Array:
        return X * self.scale + self.mean * self.centred
