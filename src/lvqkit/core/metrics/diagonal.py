"""One weight for each feature: Ω is stored as its diagonal, of shape (1, features)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lvqkit._base.arrays import Array, finite_array
from lvqkit.core.metrics.quadratic import Quadratic, distances_from_terms, slope_sums, squared_distances
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk


@dataclass(frozen=True)
class Diagonal(Quadratic):
    """The distance Σ_j ω_j² (x_j − w_j)² of GRLVQ (Hammer and Villmann 2002). With `learned=False` it is Euclidean."""

    learned: bool = True
    mixes_features = False
    kernel = "diagonal"

    def distances(self, Z: Array, prototypes: Array, omega: Array) -> Array:
        # No weighted copy of Z is made, since wide data trains at its full width here.
        relevances = omega[0] ** 2
        weighed = prototypes * relevances
        row_squares = np.einsum("ij,ij,j->i", Z, Z, relevances)
        return distances_from_terms(row_squares, Z @ (-2 * weighed.T), np.vecdot(weighed, prototypes))

    def gradients(self, Z: Array, prototypes: Array, omega: Array, slopes: Array) -> tuple[Array, Array]:
        """2ω_j² Σ_i s_ik (w_kj − z_ij) and 2ω_j Σ_ik s_ik (z_ij − w_kj)², with the square multiplied out."""
        row_slopes, row_sums, difference_sums = slope_sums(Z, prototypes, slopes)
        by_prototype = 2 * difference_sums * omega[0] ** 2
        if not self.learned:
            return by_prototype, np.zeros_like(omega)
        row_squares = np.einsum("i,ij,ij->j", row_slopes, Z, Z)
        prototype_terms = (prototypes * (difference_sums - row_sums)).sum(axis=0)
        return by_prototype, 2 * omega * (row_squares + prototype_terms)

    def start(self, init: str, prototypes: Array, variances: Array, rank: int, rng: np.random.Generator) -> Array:
        shape = (1, len(variances))
        return rng.uniform(-1.0, 1.0, shape) if init == "random" else np.ones(shape)

    def given_start(self, init: ArrayLike, prototypes: Array, rank: int, span: Span) -> Array:
        n = span.n_features
        omega = finite_array("omega_init", init, [(n,), (1, n), (n, n)])
        diagonal = omega.ravel() if omega.size == n else omega.diagonal()
        return span.reduce(diagonal)[None]

    def sparse_start(self, data: Chunk, prototypes: Array, rank: int) -> Array:
        return np.ones((1, prototypes.shape[1]))

    def step_scales(self, variances: Array) -> tuple[float, Array]:
        by_prototype, by_omega = super().step_scales(variances)
        # Among thousands of features a few take much of the relevance, and the cost is steep along those.
        return by_prototype * min(1.0, np.sqrt(1000 / len(variances))), by_omega

    def log_determinant(self, omega: Array) -> tuple[float, Array]:
        """Σ_j ln |ω_j|, and its gradient 1/ω_j."""
        if not omega.all():
            return -np.inf, np.zeros_like(omega)
        return float(np.log(np.abs(omega)).sum()), 1.0 / omega

    def eigenvalues(self, omega: Array) -> Array:
        return np.sort(omega**2)[:, ::-1]

    def relevances(self, omega: Array, span: Span) -> Array:
        return span.expand(omega**2)

    def squared(self, omega: Array) -> Array:
        return omega**2

    def weigh(self, vectors: Array, matrix: Array) -> Array:
        return vectors * matrix**2

    def axes(self, omega: Array, span: Span) -> Array:
        return span.expand(np.abs(omega))

    def as_matrices(self, axes: Array) -> Array:
        return np.diag(axes[0])[None]

    def project(self, standardised: Array, axes: Array) -> Array:
        return standardised * axes

    def plane(self, axes: Array) -> tuple[Array, Array | None]:
        leading = np.argsort(-axes, kind="stable")[:2]
        is_leading = np.arange(len(axes)) == leading[:, None]
        return np.where(is_leading, axes, 0.0), leading

    def in_plane(self, points: Array, plane: Array, prototypes: Array, omega: Array, matrix: int) -> Array:
        return squared_distances(points, prototypes @ plane.T)


def euclidean(Z: Array, centres: Array) -> Array:
    """The squared Euclidean distances, rows x centres, with no copy of Z."""
    return Diagonal().distances(Z, centres, np.ones((1, centres.shape[1])))
