"""The metric of GMLVQ (Schneider, Biehl and Hammer 2009): one Ω for all prototypes."""

from dataclasses import dataclass, field

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit.core.metrics.quadratic import Quadratic, slope_sums
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk


@dataclass(frozen=True)
class Matrix(Quadratic):
    """The distance ‖Ω(x − w)‖² of GMLVQ, with a square, symmetric or limited-rank Ω.

    Parameters
    ----------
    symmetric : bool, default=False

    Examples
    --------
    >>> import numpy as np
    >>> from lvqkit.parts import Matrix
    >>> Matrix().distances(np.array([[3.0, 4.0]]), np.zeros((1, 2)), np.array([[[1.0, 0.0]]]))
    array([[9.]])
    """

    symmetric: bool = field(default=False, kw_only=True)

    @property
    def kernel(self) -> str:  # type: ignore[override]
        return "symmetric" if self.symmetric else "matrix"

    def distances(self, Z: Array, prototypes: Array, omega: Array) -> Array:
        return matrix_distances(Z, prototypes, omega[0])

    def gradients(self, Z: Array, prototypes: Array, omega: Array, slopes: Array) -> tuple[Array, Array]:
        by_prototype, by_omega = matrix_gradients(Z, prototypes, omega[0], slopes)
        return by_prototype, by_omega[None]

    def start(self, init: str, prototypes: Array, variances: Array, rank: int, rng: np.random.Generator) -> Array:
        omega = super().start(init, prototypes, variances, rank, rng)
        if self.symmetric and init == "random":
            return omega @ omega.mT / rank + np.eye(rank)
        return omega

    def sparse_start(self, data: Chunk, prototypes: Array, rank: int) -> Array:
        # One matrix decides only along the differences of the prototypes.
        directions = np.linalg.svd(prototypes - prototypes.mean(axis=0), full_matrices=False).Vh
        return directions[None, : min(rank, len(prototypes) - 1)]

    def _reduced(self, given: Array, rank: int, span: Span) -> Array:
        if not self.symmetric:
            return super()._reduced(given, rank, span)
        if given.shape[-2] != span.n_features or not np.allclose(given, given.mT):
            raise InputError("omega_init must be a symmetric matrix when symmetric=True.")
        return span.reduce(span.reduce(given).mT)

    def constrained(self, by_omega: Array) -> Array:
        return (by_omega + by_omega.mT) / 2 if self.symmetric else by_omega

    def step_scales(self, variances: Array) -> tuple[float, Array]:
        by_prototype, by_omega = super().step_scales(variances)
        if self.symmetric:
            by_omega = np.sqrt(np.outer(by_omega, by_omega))
        return by_prototype, by_omega

    def shown(self, omega: Array, span: Span) -> Array:
        return span.expand(span.expand(omega).mT) if self.symmetric else super().shown(omega, span)


def matrix_distances(Z: Array, prototypes: Array, omega: Array) -> Array:
    """‖Ω(z − w)‖² = ‖Ωz‖² − 2wᵀΛz + ‖Ωw‖², rows x prototypes, for an Ω of shape (rank, dimensions).

    Here and in `matrix_gradients`, all but Z may have a first axis that runs along several matrices.
    """
    rank = omega.shape[-2]
    projected_prototypes = prototypes @ omega.mT
    # Ωz and −2wᵀΛz come from one product with the rows, since a second, thin one would take nearly as long.
    products = np.concatenate((omega, -2 * projected_prototypes @ omega), axis=-2) @ Z.T
    projected_rows = products[..., :rank, :]
    distances = products[..., rank:, :]
    distances += np.einsum("...ij,...ij->...j", projected_rows, projected_rows)[..., None, :]
    distances += np.vecdot(projected_prototypes, projected_prototypes)[..., None]
    return np.maximum(distances.mT, 0.0, order="C")


def matrix_gradients(Z: Array, prototypes: Array, omega: Array, slopes: Array) -> tuple[Array, Array]:
    """The gradients 2Λ Σ_i s_ik (w_k − z_i) by each prototype, and 2Ω Σ_ik s_ik (z_i − w_k)(z_i − w_k)ᵀ by Ω.

    So that no differences z_i − w_k are formed, the second sum is multiplied out into the terms of `slope_sums`:

        Σ_i (Σ_k s_ik) z_i z_iᵀ + Σ_k (Σ_i s_ik (w_k − z_i)) w_kᵀ − Σ_k w_k (Σ_i s_ik z_i)ᵀ
    """
    row_slopes, row_sums, difference_sums = slope_sums(Z, prototypes, slopes)
    rank, width = omega.shape[-2:]
    # The first term, in whichever order takes fewer multiplications.
    if 2 * rank * len(Z) < width * (len(Z) + rank):
        by_omega = ((omega @ Z.T) * row_slopes[..., None, :]) @ Z
    else:
        by_omega = omega @ ((Z.T * row_slopes[..., None, :]) @ Z)
    # The other two, in one product.
    projected_differences = difference_sums @ omega.mT
    left_factors = np.concatenate((projected_differences, -prototypes @ omega.mT), axis=-2)
    right_factors = np.concatenate((prototypes, row_sums), axis=-2)
    by_omega += left_factors.mT @ right_factors
    by_omega *= 2
    by_prototype = 2 * projected_differences @ omega
    return by_prototype, by_omega
