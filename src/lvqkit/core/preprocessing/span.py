"""The last step: drop the columns that play no part, and perhaps rotate onto the span of the data."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array


@dataclass(frozen=True)
class Span:
    """The linear map between the standardised features and the training coordinates."""

    active: Array  # a mask of the columns
    basis: Array | None = None  # active columns x rank, orthonormal

    @property
    def n_features(self) -> int:
        return len(self.active)

    @property
    def n_dimensions(self) -> int:
        return int(self.active.sum()) if self.basis is None else self.basis.shape[1]

    def reduce(self, Z: Array) -> Array:
        """Standardised vectors (along the last axis) in training coordinates."""
        if not self.active.all():
            Z = Z.compress(self.active, axis=-1)
        return Z if self.basis is None else Z @ self.basis

    def expand(self, reduced: Array) -> Array:
        """Vectors in training coordinates on the standardised features: the inverse of `reduce` on the span."""
        if self.basis is not None:
            reduced = reduced @ self.basis.T
        if self.active.all():
            return reduced
        Z = np.zeros((*reduced.shape[:-1], len(self.active)))
        Z[..., self.active] = reduced
        return Z
