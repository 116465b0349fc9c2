"""A matrix for each prototype, or for each class."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import Side
from lvqkit.core.metrics.matrix import Matrix, matrix_distances, matrix_gradients
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk

_SMALL = 2**16  # cells times matrices, up to which a loop over the matrices costs more than its arithmetic
_ALL_DIRECTIONS, _SOME_DIRECTIONS = 24, 12  # for a sparse start, whose cost grows with its rank


@dataclass(frozen=True)
class LocalMatrices(Matrix):
    """Matrix m serves the prototypes from `bounds[m]` up to `bounds[m + 1]`."""

    bounds: tuple[int, ...]

    def distances(self, Z: Array, prototypes: Array, omega: Array) -> Array:
        if _is_small(Z, prototypes, omega):
            return np.ascontiguousarray(matrix_distances(Z, prototypes[:, None], omega)[..., 0].T)
        distances = np.empty((len(Z), len(prototypes)), dtype=Z.dtype)
        for matrix, own in zip(omega, self._served(), strict=True):
            distances[:, own] = matrix_distances(Z, prototypes[own], matrix)
        return distances

    def gradients(self, Z: Array, prototypes: Array, omega: Array, slopes: Array) -> tuple[Array, Array]:
        if _is_small(Z, prototypes, omega):
            by_prototype, by_omega = matrix_gradients(
                Z, prototypes[:, None], omega, np.ascontiguousarray(slopes.T)[..., None]
            )
            return by_prototype[:, 0], by_omega
        by_prototype, by_omega = np.empty_like(prototypes), np.empty_like(omega)
        is_winner = np.ascontiguousarray(slopes.T) != 0
        for m, own in enumerate(self._served()):
            # Only the rows for which one of these prototypes is a winner contribute.
            won = slice(None) if len(omega) == 2 else np.flatnonzero(is_winner[own].any(axis=0))
            by_prototype[own], by_omega[m] = matrix_gradients(Z[won], prototypes[own], omega[m], slopes[won, own])
        return by_prototype, by_omega

    def matrix_of(self, n_prototypes: int) -> Array:
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def sparse_start(self, data: Chunk, prototypes: Array, rank: int) -> Array:
        # A bend may lie along any direction. Where there are many, those of the prototypes and the widest will do.
        width = prototypes.shape[1]
        if min(rank, _ALL_DIRECTIONS) >= width:
            return np.tile(np.eye(width), (len(self.bounds) - 1, 1, 1))
        widest = np.linalg.svd(data.X * np.sqrt(data.weight)[:, None], full_matrices=False)[2]
        rows = np.vstack((super().sparse_start(data, prototypes, rank)[0], widest[:_SOME_DIRECTIONS]))[:rank]
        return np.tile(rows, (len(self.bounds) - 1, 1, 1))

    def contributions(self, Z: Array, near: Side, far: Side, span: Span) -> Array:
        to_near, to_far = Z - near.prototypes, Z - far.prototypes
        return far.scales * to_far * self._weighed(to_far, far, span) - near.scales * to_near * self._weighed(
            to_near, near, span
        )

    def in_plane(self, points: Array, plane: Array, prototypes: Array, omega: Array, matrix: int) -> Array:
        # The plane goes through that matrix's prototypes. Within it a distance is a quadratic form in three numbers.
        anchor = prototypes[self._served()[matrix]].mean(axis=0)
        frame = np.vstack((np.linalg.pinv(plane).T, np.zeros_like(anchor)))
        position = np.c_[points - anchor @ plane.T, np.ones(len(points))]
        distances = []
        for prototype, own in zip(prototypes, self.matrix_of(len(prototypes)), strict=True):
            frame[2] = anchor - prototype
            distances.append(np.vecdot(position @ (frame @ self.weigh(frame, omega[own]).T), position))
        return np.array(distances).T

    def _served(self) -> list[slice]:
        return [slice(a, b) for a, b in zip(self.bounds, self.bounds[1:], strict=False)]


def _is_small(Z: Array, prototypes: Array, omega: Array) -> bool:
    """So that all matrices are taken in one call."""
    return len(omega) == len(prototypes) and len(omega) * Z.size <= _SMALL
