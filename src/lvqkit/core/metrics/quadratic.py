"""What the distances ‖Ω(x − w)‖² share."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import Metric, Side
from lvqkit.core.preprocessing.span import Span


class Quadratic(Metric):
    """A metric whose distance is (x − w)ᵀΛ(x − w), with Λ = ΩᵀΩ."""

    is_quadratic = True

    @property
    def can_be_sparse(self) -> bool:  # type: ignore[override]
        return self.learned

    def with_scale(self) -> Metric:
        return self if self.learned else super().with_scale()

    def contributions(self, Z: Array, near: Side, far: Side, span: Span) -> Array:
        # Feature j contributes (2x − w_near − w_far)_j (Λ(w_near − w_far))_j. With one matrix the difference of the
        # distances is linear in the row, so each term depends on that feature's value alone.
        gap = near.prototypes - far.prototypes
        return near.scales * (2 * Z - near.prototypes - far.prototypes) * self._weighed(gap, near, span)

    def after_moves(self, Z: Array, to: Side, moves: Array, own_moves: Array, span: Span) -> Array:
        # Lowering x − w by e along axis j turns d into d − 2e(Λ(x − w))_j + e²Λ_jj.
        differences = Z - to.prototypes
        e = moves - own_moves
        omega = to.omega[to.matrices]
        weighed = span.expand(self.weigh(span.reduce(differences), omega[0]))
        relevances = self.relevances(omega, span)
        distances = np.vecdot(differences, weighed)[:, None]
        return np.maximum(distances + e * (e * relevances - 2 * weighed), 0.0)

    def _weighed(self, vectors: Array, side: Side, span: Span) -> Array:
        """Λv for each row v on the standardised features, under the matrix that `side` has for that row."""
        reduced = span.reduce(vectors).copy()
        for m in np.unique(side.matrices):
            uses_matrix = side.matrices == m
            reduced[uses_matrix] = self.weigh(reduced[uses_matrix], side.omega[m])
        return span.expand(reduced)


def squared_distances(points: Array, centres: Array) -> Array:
    """The squared Euclidean distances, points x centres."""
    return distances_from_terms(np.vecdot(points, points), points @ (-2 * centres.T), np.vecdot(centres, centres))


def distances_from_terms(point_squares: Array, cross_terms: Array, centre_squares: Array) -> Array:
    """‖x − w‖² from ‖x‖², −2xᵀw and ‖w‖², written over `cross_terms`. What rounding makes negative becomes 0."""
    cross_terms += point_squares[:, None]
    cross_terms += centre_squares
    return np.maximum(cross_terms, 0.0, out=cross_terms)


def slope_sums(Z: Array, prototypes: Array, slopes: Array) -> tuple[Array, Array, Array]:
    """The sums that the gradients are made of, for the slopes s_ik = ∂cost/∂d(z_i, w_k).

    They are Σ_k s_ik for each row, and Σ_i s_ik z_i and Σ_i s_ik (w_k − z_i), which are prototypes x dimensions.
    """
    row_sums = slopes.mT @ Z
    # Products with ones are several times faster than sums along a short axis.
    row_slopes = slopes @ np.ones(slopes.shape[-1], dtype=slopes.dtype)
    prototype_slopes = np.ones(len(Z), dtype=slopes.dtype) @ slopes
    difference_sums = prototype_slopes[..., None] * prototypes - row_sums
    return row_slopes, row_sums, difference_sums
