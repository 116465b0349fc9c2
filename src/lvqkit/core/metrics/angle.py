"""The angle between Ωx and Ωw (Ghosh, Bunte and others)."""

import math
from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import Metric, Side
from lvqkit.core.preprocessing.span import Span

_SHORTEST = 1e-30  # a row at the origin has no direction, and is at a right angle to everything


@dataclass(frozen=True)
class Angle(Metric):
    """d = (exp(s(1 − b)) − 1)/(exp(2s) − 1) for the cosine b and the steepness s: 0 in line, and 1 opposite."""

    steepness: float

    def distances(self, Z: Array, prototypes: Array, omega: Array) -> Array:
        row_directions, _ = _directions(Z, omega)
        prototype_directions, _ = _directions(prototypes, omega)
        return self._of_cosine(row_directions @ prototype_directions.T)

    def gradients(self, Z: Array, prototypes: Array, omega: Array, slopes: Array) -> tuple[Array, Array]:
        """By the chain rule, through the cosine b = uᵀv of the unit vectors u = Ωx/‖Ωx‖ and v = Ωw/‖Ωw‖.

        ∂b/∂(Ωx) = (v − bu)/‖Ωx‖ and ∂b/∂(Ωw) = (u − bv)/‖Ωw‖.
        """
        u, row_lengths = _directions(Z, omega)
        v, prototype_lengths = _directions(prototypes, omega)
        cosines = u @ v.T
        by_cosine = slopes * self._slope(cosines)
        radial = by_cosine * cosines
        by_projected_row = (by_cosine @ v - radial.sum(axis=1)[:, None] * u) / row_lengths
        by_projected_prototype = (by_cosine.T @ u - radial.sum(axis=0)[:, None] * v) / prototype_lengths
        by_prototype = by_projected_prototype @ omega[0]
        by_omega = by_projected_row.T @ Z + by_projected_prototype.T @ prototypes
        return by_prototype, by_omega[None]

    def contributions(self, Z: Array, near: Side, far: Side, span: Span) -> Array:
        """Each feature's term of b_near − b_far, times the secant (d_far − d_near)/(b_near − b_far).

        The difference of the cosines is a sum over the features, and the secant scales it to the margin.
        """
        u, row_lengths = _directions(span.reduce(Z), near.omega)
        v_near, _ = _directions(span.reduce(near.prototypes), near.omega)
        v_far, _ = _directions(span.reduce(far.prototypes), near.omega)
        far_cosine = np.vecdot(u, v_far)
        gap = self.steepness * np.vecdot(u, v_near - v_far)
        # (exp(−gap) − 1)/gap tends to −1 as the gap closes.
        secant = self._slope(far_cosine) * np.divide(np.expm1(-gap), gap, out=-np.ones_like(gap), where=gap != 0)
        cosine_terms = Z / row_lengths * span.expand((v_near - v_far) @ near.omega[0])
        return cosine_terms * secant[:, None] * near.scales

    def after_moves(self, Z: Array, to: Side, moves: Array, own_moves: Array, span: Span) -> Array:
        relevances = self.relevances(to.omega, span)

        def product(a: Array, a_moves: Array, b: Array, b_moves: Array) -> Array:
            """aᵀΛb after feature j is lowered by α in a and by β in b: aᵀΛb − α(Λb)_j − β(Λa)_j + αβΛ_jj."""
            weighed_a = span.expand(self.weigh(span.reduce(a), to.omega[0]))
            weighed_b = span.expand(self.weigh(span.reduce(b), to.omega[0]))
            before = np.vecdot(a, weighed_b)[:, None]
            return before - a_moves * weighed_b - b_moves * weighed_a + a_moves * b_moves * relevances

        row_squares = product(Z, moves, Z, moves)
        prototype_squares = product(to.prototypes, own_moves, to.prototypes, own_moves)
        lengths = np.sqrt(np.maximum(row_squares * prototype_squares, _SHORTEST))
        return self._of_cosine(product(Z, moves, to.prototypes, own_moves) / lengths)

    def typical_distance(self, variances: Array) -> float:
        """The distance at a right angle."""
        return float(self._of_cosine(np.zeros(())))

    def _of_cosine(self, cosines: Array) -> Array:
        """The distance d for each cosine b."""
        return np.expm1(self.steepness * (1 - cosines.clip(-1, 1))) / math.expm1(2 * self.steepness)

    def _slope(self, cosines: Array) -> Array:
        """∂d/∂b = −s exp(s(1 − b))/(exp(2s) − 1)."""
        return np.exp(self.steepness * (1 - cosines)) * (-self.steepness / math.expm1(2 * self.steepness))


def _directions(points: Array, omega: Array) -> tuple[Array, Array]:
    """Ωx/‖Ωx‖ for each point, and ‖Ωx‖ as a column. A point at the origin gets zeros, and an infinite length."""
    projected = points @ omega[0].T
    lengths = np.sqrt(np.vecdot(projected, projected))[:, None]
    lengths[lengths < _SHORTEST] = np.inf
    return projected / lengths, lengths
