"""What the distances ‖Ω(x − w)‖² share."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import Metric, Side
from lvqkit.core.preprocessing.span import Span


class Quadratic(Metric):
    is_quadratic = True

    @property
    def can_be_sparse(self) -> bool:  # type: ignore[override]
        return self.learned

    def with_scale(self) -> Metric:
        return self if self.learned else super().with_scale()

    def contributions(self, Z: Array, near: Side, far: Side, span: Span) -> Array:
        # With one matrix the difference is linear in the row, so each term depends on that feature's value alone.
        gap = near.prototypes - far.prototypes
        return near.scales * (2 * Z - near.prototypes - far.prototypes) * self._weighed(gap, near, span)

    def after_moves(self, Z: Array, to: Side, moves: Array, own_moves: Array, span: Span) -> Array:
        # Moving x − w by e along one axis turns d into d − 2e(Λ(x − w))_i + e²Λ_ii.
        offsets, e, omega = Z - to.prototypes, moves - own_moves, to.omega[to.matrices]
        weighed, relevances = span.expand(self.weigh(span.reduce(offsets), omega[0])), self.relevances(omega, span)
        return np.maximum(np.vecdot(offsets, weighed)[:, None] + e * (e * relevances - 2 * weighed), 0.0)

    def _weighed(self, vectors: Array, side: Side, span: Span) -> Array:
        reduced = span.reduce(vectors).copy()
        for matrix in np.unique(side.matrices):
            reduced[side.matrices == matrix] = self.weigh(reduced[side.matrices == matrix], side.omega[matrix])
        return span.expand(reduced)


def squared_distances(points: Array, centres: Array) -> Array:
    return combined(np.vecdot(points, points), points @ (-2 * centres.T), np.vecdot(centres, centres))


def combined(of_points: Array, crossed: Array, of_centres: Array) -> Array:
    crossed += of_points[:, None]
    crossed += of_centres
    return np.maximum(crossed, 0.0, out=crossed)


def slope_sums(Z: Array, prototypes: Array, slopes: Array) -> tuple[Array, Array, Array]:
    """Σ_k s_ik for each row, and Σ_i s_ik z_i and Σ_i s_ik (w_k − z_i) for each prototype."""
    pulled = slopes.mT @ Z
    # Products with ones are several times faster than sums along a short axis.
    row_slopes = slopes @ np.ones(slopes.shape[-1], dtype=slopes.dtype)
    prototype_slopes = np.ones(len(Z), dtype=slopes.dtype) @ slopes
    return row_slopes, pulled, prototype_slopes[..., None] * prototypes - pulled
