"""A matrix for each prototype, or for each class."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import Side
from lvqkit.core.metrics.matrix import Matrix, matrix_distances, matrix_gradients
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk

_SMALL = 2**16  # cells times matrices, up to which a loop over the matrices costs more than its arithmetic
# A sparse start costs more as its rank grows.
_ALL_DIRECTIONS = 24  # up to so many columns it has full rank
_SOME_DIRECTIONS = 12  # beyond that, it takes so many principal axes of the data


@dataclass(frozen=True)
class LocalMatrices(Matrix):
    """The distance ‖Ω_m(x − w)‖² of localised GMLVQ (Schneider, Biehl and Hammer 2009).

    Matrix m serves the prototypes from `bounds[m]` up to `bounds[m + 1]`.
    """

    bounds: tuple[int, ...]

    def distances(self, Z: Array, prototypes: Array, omega: Array) -> Array:
        if _fits_one_call(Z, prototypes, omega):
            stacked = matrix_distances(Z, prototypes[:, None], omega)  # matrices x rows x 1
            return np.ascontiguousarray(stacked[..., 0].T)
        distances = np.empty((len(Z), len(prototypes)), dtype=Z.dtype)
        for matrix, served in zip(omega, self._served(), strict=True):
            distances[:, served] = matrix_distances(Z, prototypes[served], matrix)
        return distances

    def gradients(self, Z: Array, prototypes: Array, omega: Array, slopes: Array) -> tuple[Array, Array]:
        slopes_by_prototype = np.ascontiguousarray(slopes.T)
        if _fits_one_call(Z, prototypes, omega):
            by_prototype, by_omega = matrix_gradients(Z, prototypes[:, None], omega, slopes_by_prototype[..., None])
            return by_prototype[:, 0], by_omega
        by_prototype = np.empty_like(prototypes)
        by_omega = np.empty_like(omega)
        is_winner = slopes_by_prototype != 0
        for m, served in enumerate(self._served()):
            # Only the rows for which one of these prototypes is a winner contribute.
            rows = slice(None) if len(omega) == 2 else np.flatnonzero(is_winner[served].any(axis=0))
            gradients = matrix_gradients(Z[rows], prototypes[served], omega[m], slopes[rows, served])
            by_prototype[served], by_omega[m] = gradients
        return by_prototype, by_omega

    def matrix_of(self, n_prototypes: int) -> Array:
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def sparse_start(self, data: Chunk, prototypes: Array, rank: int) -> Array:
        # A bend may lie along any direction. Where there are many, those of the prototypes and the widest will do.
        n_matrices = len(self.bounds) - 1
        width = prototypes.shape[1]
        if min(rank, _ALL_DIRECTIONS) >= width:
            return np.tile(np.eye(width), (n_matrices, 1, 1))
        data_axes = np.linalg.svd(data.X * np.sqrt(data.weight)[:, None], full_matrices=False).Vh
        prototype_axes = super().sparse_start(data, prototypes, rank)[0]
        directions = np.vstack((prototype_axes, data_axes[:_SOME_DIRECTIONS]))[:rank]
        return np.tile(directions, (n_matrices, 1, 1))

    def contributions(self, Z: Array, near: Side, far: Side, span: Span) -> Array:
        """Each feature's term of (x − w)ᵀΛ(x − w) for the far prototype, less that for the near one."""
        return self._distance_terms(Z, far, span) - self._distance_terms(Z, near, span)

    def in_plane(self, points: Array, plane: Array, prototypes: Array, omega: Array, matrix: int) -> Array:
        # The plane goes through that matrix's prototypes. For a point (a, b) in it, x − w = (a, b, 1) @ frame, so a
        # distance is a quadratic form in those three numbers.
        anchor = prototypes[self._served()[matrix]].mean(axis=0)
        frame = np.vstack((np.linalg.pinv(plane).T, np.zeros_like(anchor)))
        position = np.c_[points - anchor @ plane.T, np.ones(len(points))]
        distances = []
        for prototype, m in zip(prototypes, self.matrix_of(len(prototypes)), strict=True):
            frame[2] = anchor - prototype
            form = frame @ self.weigh(frame, omega[m]).T
            distances.append(np.vecdot(position @ form, position))
        return np.array(distances).T

    def _distance_terms(self, Z: Array, side: Side, span: Span) -> Array:
        """scale x (x − w)_j (Λ(x − w))_j for each row and feature j."""
        differences = Z - side.prototypes
        return side.scales * differences * self._weighed(differences, side, span)

    def _served(self) -> list[slice]:
        """The prototypes that each matrix serves."""
        return [slice(start, stop) for start, stop in zip(self.bounds, self.bounds[1:], strict=False)]


def _fits_one_call(Z: Array, prototypes: Array, omega: Array) -> bool:
    """Whether each matrix has one prototype, and the rows are so few that all matrices are taken in one call."""
    return len(omega) == len(prototypes) and len(omega) * Z.size <= _SMALL
