"""The protocol of a metric, and the arithmetic on a stack of Ω that all metrics share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from lvqkit._base.arrays import Array, finite_array
from lvqkit._base.errors import InputError
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk


class Metric(Protocol):
    """A distance d(x, w) with learned parameters Ω.

    A new metric writes `distances` and `gradients`. The other methods are right for any distance that sees rows and
    prototypes only through one matrix, as Ωx and Ωw. `omega` is a stack with one Ω for each matrix, here of shape
    (1, rank, dimensions). `Z` and `prototypes` are in training coordinates.

    Examples
    --------
    >>> import numpy as np
    >>> from lvqkit.parts import Matrix
    >>> Matrix().distances(np.array([[3.0, 4.0]]), np.zeros((1, 2)), np.eye(2)[None])
    array([[25.]])
    """

    learned: bool = True  # or else Ω stays as it starts
    mixes_features: bool = True  # so training may rotate onto the span of the data, and Λ is more than its diagonal
    is_quadratic: bool = False  # the distance is ‖axes (x − w)‖²
    can_be_sparse: bool = False  # it has a `sparse_start`
    kernel: str | None = None  # the compiled steps of the `Online` solver, if there are any for it

    @abstractmethod
    def distances(self, Z: Array, prototypes: Array, omega: Array) -> Array:
        """The distance from each row to each prototype. It is never negative.

        Parameters
        ----------
        Z, prototypes, omega : ndarray

        Returns
        -------
        ndarray of shape (n_rows, n_prototypes)
        """

    @abstractmethod
    def gradients(self, Z: Array, prototypes: Array, omega: Array, slopes: Array) -> tuple[Array, Array]:
        """The cost's gradient by the prototypes and by Ω, from `slopes`: its derivative by each distance.

        Parameters
        ----------
        Z, prototypes, omega, slopes : ndarray

        Returns
        -------
        tuple of ndarray, shaped as prototypes and omega
        """

    def contributions(self, Z: Array, near: "Side", far: "Side", span: Span) -> Array:
        """Each feature's part of d(z, far) − d(z, near), for standardised rows.

        Parameters
        ----------
        Z : ndarray
        near, far : Side
        span : Span

        Returns
        -------
        ndarray, shaped as Z
        """
        raise InputError(f"{type(self).__name__} does not say how its distance divides among the features.")

    def after_moves(self, Z: Array, to: "Side", moves: Array, own_moves: Array, span: Span) -> Array:
        """For each row and feature, the distance to one prototype if that feature alone were lowered in both.

        Parameters
        ----------
        Z : ndarray
        to : Side
        moves, own_moves : ndarray
            By how much, in the row and in the prototype.
        span : Span

        Returns
        -------
        ndarray, shaped as Z
        """
        raise InputError(f"{type(self).__name__} does not say how its distance follows one feature, as panels need.")

    def with_scale(self) -> "Metric":
        """The metric that the soft loss trains: its distances are these at trace Λ = 1, times trace Λ.

        Returns
        -------
        Metric
        """
        return _Scaled(self)

    def sparse_start(self, data: Chunk, prototypes: Array, rank: int) -> Array:
        """A dense Ω on the features themselves, of low rank, from which columns can be taken away.

        Parameters
        ----------
        data : Chunk
        prototypes : ndarray
        rank : int

        Returns
        -------
        ndarray
        """
        raise InputError(f"{type(self).__name__} has no start for the sparse path.")

    def matrix_of(self, n_prototypes: int) -> Array:
        """The index of the matrix that each prototype uses.

        Parameters
        ----------
        n_prototypes : int

        Returns
        -------
        ndarray of int
        """
        return np.zeros(n_prototypes, dtype=np.intp)

    def start(self, init: str, prototypes: Array, variances: Array, rank: int, rng: np.random.Generator) -> Array:
        """The Ω that training starts from, for `omega_init` "auto", "identity" or "random".

        Parameters
        ----------
        init : str
        prototypes, variances : ndarray
        rank : int
        rng : numpy.random.Generator

        Returns
        -------
        ndarray
        """
        shape = self._shape(prototypes, rank)
        if init == "random":
            return rng.uniform(-1.0, 1.0, shape)
        if init == "auto" and rank < shape[-1]:
            return np.broadcast_to(_leading_axes(prototypes, variances, rank), shape)
        return np.broadcast_to(np.eye(*shape[1:]), shape)

    def given_start(self, init: ArrayLike, prototypes: Array, rank: int, span: Span) -> Array:
        """The Ω that training starts from, for a user's array on the standardised features.

        Parameters
        ----------
        init, prototypes : array-like
        rank : int
        span : Span

        Returns
        -------
        ndarray
        """
        shape = self._shape(prototypes, rank)
        n_matrices, _, width = shape
        heights = [rank]
        # At full rank the data's span may be narrower than the matrix that the user wrote for all features.
        if rank == width and rank != span.n_features:
            heights.append(span.n_features)
        allowed = [(*stack, height, span.n_features) for stack in [(), (n_matrices,)] for height in heights]
        given = finite_array("omega_init", init, allowed)
        return np.broadcast_to(self._reduced(given, rank, span), shape)

    def _shape(self, prototypes: Array, rank: int) -> tuple[int, int, int]:
        """The shape of the stack of Ω: (matrices, rank, dimensions)."""
        n_matrices = self.matrix_of(len(prototypes))[-1] + 1
        return n_matrices, rank, prototypes.shape[1]

    def _reduced(self, given: Array, rank: int, span: Span) -> Array:
        """A given Ω in training coordinates. If it has too many rows, R of Ω = QR has the same Λ with fewer."""
        omega = span.reduce(given)
        return np.linalg.qr(omega).R if omega.shape[-2] > rank else omega

    def constrained(self, by_omega: Array) -> Array:
        """The part of a gradient that keeps Ω in its form.

        Parameters
        ----------
        by_omega : ndarray

        Returns
        -------
        ndarray
        """
        return by_omega

    def step_scales(self, variances: Array) -> tuple[float, Array]:
        """A rough inverse curvature for the prototypes and for Ω, which saves a batch solver many iterations.

        Parameters
        ----------
        variances : ndarray

        Returns
        -------
        tuple of float and ndarray
        """
        return variances.sum(), 2 / (1 + variances / variances.mean())

    def typical_distance(self, variances: Array) -> float:
        """The distances' order of magnitude, by which a loss tells rounding from a real distance.

        Parameters
        ----------
        variances : ndarray

        Returns
        -------
        float
        """
        return variances.mean()

    def log_determinant(self, omega: Array) -> tuple[float, Array]:
        """½ ln det(ΩΩᵀ) summed over the matrices, and its gradient (Ω⁺)ᵀ. It is −∞ where an Ω has lost rank.

        Parameters
        ----------
        omega : ndarray

        Returns
        -------
        tuple of float and ndarray
        """
        from scipy.linalg import blas, lapack  # not at the top, since predicting needs no SciPy

        # With the Cholesky factor LLᵀ = ΩΩᵀ, the value is Σ ln L_ii and the gradient is L⁻ᵀL⁻¹Ω.
        diagonals = np.empty(omega.shape[:2])
        gradient = np.zeros_like(omega)
        for m, matrix in enumerate(omega):
            factor, failed = lapack.dpotrf((matrix @ matrix.T).T, lower=1, overwrite_a=1, clean=0)
            if failed:
                return -np.inf, gradient
            diagonals[m] = factor.diagonal()
            inverse, _ = lapack.dtrtri(factor, lower=1, overwrite_c=1)
            half = blas.dtrmm(1.0, inverse, matrix.T, side=1, lower=1, trans_a=1)
            gradient[m] = blas.dtrmm(1.0, inverse, half, side=1, lower=1, overwrite_b=1).T
        return float(np.log(diagonals).sum()), gradient

    def eigenvalues(self, omega: Array) -> Array:
        """The eigenvalues of each Λ = ΩᵀΩ, in falling order.

        Parameters
        ----------
        omega : ndarray

        Returns
        -------
        ndarray of shape (n_matrices, rank)
        """
        return np.linalg.svd(omega, compute_uv=False) ** 2

    def relevances(self, omega: Array, span: Span) -> Array:
        """The diagonal of each Λ on the standardised features.

        Parameters
        ----------
        omega : ndarray
        span : Span

        Returns
        -------
        ndarray of shape (n_matrices, n_features)
        """
        return np.array([(span.expand(matrix) ** 2).sum(axis=0) for matrix in omega])

    def squared(self, omega: Array) -> Array:
        """Each Λ = ΩᵀΩ, in the same form as Ω.

        Parameters
        ----------
        omega : ndarray

        Returns
        -------
        ndarray
        """
        return omega.mT @ omega

    def weigh(self, vectors: Array, matrix: Array) -> Array:
        """Λv for each row v, under one matrix of the stack.

        Parameters
        ----------
        vectors, matrix : ndarray

        Returns
        -------
        ndarray
        """
        return (vectors @ matrix.T) @ matrix

    def axes(self, omega: Array, span: Span) -> Array:
        """Ω on the standardised features, as eigenvectors of Λ scaled by the roots of their falling eigenvalues.

        Parameters
        ----------
        omega : ndarray
        span : Span

        Returns
        -------
        ndarray
        """
        _, roots, directions = np.linalg.svd(omega, full_matrices=False)
        axes = span.expand(roots[..., None] * directions)
        # The largest loading is made positive; the tilt settles ties that rounding would otherwise decide.
        tilt = np.linspace(1.0, 1.0 - 1e-6, axes.shape[-1])
        largest = (np.abs(axes) * tilt).argmax(axis=-1, keepdims=True)
        axes *= np.where(np.take_along_axis(axes, largest, axis=-1) < 0, -1.0, 1.0)
        return axes

    def as_matrices(self, axes: Array) -> Array:
        """A stack of `axes`, or of some of their columns, written out in full.

        Parameters
        ----------
        axes : ndarray

        Returns
        -------
        ndarray
        """
        return axes

    def shown(self, omega: Array, span: Span) -> Array:
        """The stack that users see as `omega_`.

        Parameters
        ----------
        omega : ndarray
        span : Span

        Returns
        -------
        ndarray
        """
        return self.as_matrices(self.axes(omega, span))

    def project(self, standardised: Array, axes: Array) -> Array:
        """Ωx for each standardised row, with one matrix of the stack `axes` as Ω.

        Parameters
        ----------
        standardised, axes : ndarray

        Returns
        -------
        ndarray of shape (n_rows, rank)
        """
        return standardised @ axes.T

    def plane(self, axes: Array) -> tuple[Array, Array | None]:
        """The two leading rows of one matrix of `axes` and, if they are single features, which.

        Parameters
        ----------
        axes : ndarray

        Returns
        -------
        tuple of ndarray, and ndarray or None
        """
        return axes[:2], None

    def in_plane(self, points: Array, plane: Array, prototypes: Array, omega: Array, matrix: int) -> Array:
        """The distances that a map of that matrix's plane shows, from points in it to each prototype.

        Parameters
        ----------
        points, plane, prototypes, omega : ndarray
        matrix : int

        Returns
        -------
        ndarray of shape (n_points, n_prototypes)
        """
        return self.distances(points, prototypes @ plane.T, np.eye(2)[None])


@dataclass(frozen=True)
class _Scaled(Metric):
    """trace Λ times the inner metric's distance at trace Λ = 1.

    It gives a scale to a metric with one matrix whose distances do not grow with Ω by themselves.
    """

    inner: Metric

    def distances(self, Z: Array, prototypes: Array, omega: Array) -> Array:
        trace = np.vdot(omega, omega)
        return trace * self.inner.distances(Z, prototypes, normalized(omega))

    def gradients(self, Z: Array, prototypes: Array, omega: Array, slopes: Array) -> tuple[Array, Array]:
        """By the product rule, with ∂(trace Λ)/∂Ω = 2Ω."""
        trace = np.vdot(omega, omega)
        unit_omega = normalized(omega)
        by_prototype, by_unit_omega = self.inner.gradients(Z, prototypes, unit_omega, trace * slopes)
        by_trace = np.vdot(slopes, self.inner.distances(Z, prototypes, unit_omega))
        return by_prototype, through_scaling(omega, by_unit_omega) + 2 * by_trace * omega


class Side(NamedTuple):
    """One side of a comparison of distances: a prototype for each row, and how its distance is measured."""

    prototypes: Array  # rows x standardised features
    matrices: Array  # for each row, the index of its prototype's matrix in the stack
    omega: Array  # the whole stack
    scales: Array  # rows x 1, the factor on each distance


def per_matrix_sum(values: Array) -> Array:
    """The sum over each matrix of a stack, shaped to broadcast against the stack."""
    return values.sum(axis=tuple(range(1, values.ndim)), keepdims=True)


def normalized(omega: Array) -> Array:
    """Each Ω divided by its Frobenius norm, so that trace Λ = ‖Ω‖² = 1."""
    flat = omega.reshape(len(omega), -1)
    norms = np.sqrt(np.vecdot(flat, flat))[:, None]
    return (flat / norms).reshape(omega.shape)


def through_scaling(omega: Array, by_unit: Array) -> Array:
    """Turn a gradient G by `normalized(omega)` into one by Ω: (G − Ω ⟨Ω, G⟩/‖Ω‖²)/‖Ω‖, for each matrix."""
    flat = omega.reshape(len(omega), -1)
    gradient = by_unit.reshape(len(omega), -1)
    traces = np.vecdot(flat, flat)[:, None]
    along_omega = np.vecdot(flat, gradient)[:, None] / traces
    return ((gradient - flat * along_omega) / np.sqrt(traces)).reshape(omega.shape)


def column_lengths(omega: Array) -> Array:
    """The Euclidean length of each column of Ω, taken over all matrices together."""
    columns = omega.reshape(-1, omega.shape[-1])
    return np.sqrt(np.einsum("ij,ij->j", columns, columns))


def _leading_axes(prototypes: Array, variances: Array, rank: int) -> Array:
    """A limited-rank start, rank x dimensions: the axes along which the prototypes spread, then those of the data."""
    from scipy import linalg

    width = len(variances)
    centred = prototypes - prototypes.mean(axis=0)
    scatter = centred.T @ centred / len(centred) + 1e-3 * np.diag(variances)
    _, eigenvectors = linalg.eigh(scatter, subset_by_index=(width - rank, width - 1))
    return eigenvectors[:, ::-1].T
