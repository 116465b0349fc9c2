"""One Ω for all prototypes."""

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
        return omega @ omega.mT / rank + np.eye(rank) if self.symmetric and init == "random" else omega

    def sparse_start(self, data: Chunk, prototypes: Array, rank: int) -> Array:
        # One matrix decides only along the differences of the prototypes.
        directions = np.linalg.svd(prototypes - prototypes.mean(axis=0), full_matrices=False)[2]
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
        return by_prototype, np.sqrt(np.outer(by_omega, by_omega)) if self.symmetric else by_omega

    def shown(self, omega: Array, span: Span) -> Array:
        return span.expand(span.expand(omega).mT) if self.symmetric else super().shown(omega, span)


def matrix_distances(Z: Array, prototypes: Array, omega: Array) -> Array:
    """In one product with the rows, since a second, thin one would take nearly as long.

    Here and in `matrix_gradients`, all but Z may have a first axis that runs along several matrices.
    """
    centres, rank = prototypes @ omega.mT, omega.shape[-2]
    both = np.concatenate((omega, -2 * centres @ omega), axis=-2) @ Z.T
    projected, crossed = both[..., :rank, :], both[..., rank:, :]
    crossed += np.einsum("...ij,...ij->...j", projected, projected)[..., None, :]
    crossed += np.vecdot(centres, centres)[..., None]
    return np.maximum(crossed.mT, 0.0, order="C")


def matrix_gradients(Z: Array, prototypes: Array, omega: Array, slopes: Array) -> tuple[Array, Array]:
    """2Λ Σ s(w − z) and 2Ω Σ s(z − w)(z − w)ᵀ, expanded so that no differences are formed."""
    row_slopes, pulled, offsets = slope_sums(Z, prototypes, slopes)
    rank, width = omega.shape[-2:]
    if 2 * rank * len(Z) < width * (len(Z) + rank):
        by_omega = ((omega @ Z.T) * row_slopes[..., None, :]) @ Z
    else:
        by_omega = omega @ ((Z.T * row_slopes[..., None, :]) @ Z)
    projected_offsets = offsets @ omega.mT
    projected = np.concatenate((projected_offsets, -prototypes @ omega.mT), axis=-2)
    by_omega += projected.mT @ np.concatenate((prototypes, pulled), axis=-2)
    by_omega *= 2
    return 2 * projected_offsets @ omega, by_omega
