"""Outcomes that one linear predictor models, through a likelihood of their own."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import optimize

from lvqkit._base.arrays import Array
from lvqkit.outcomes.base import Outcome

_TINY_RIDGE = 1e-6  # which keeps a coefficient finite where a column separates the outcomes
_WEAK_RIDGE = 0.01
_NEWTON_STEPS = 20
_SLOPE_PRIOR = 3.0  # the standard deviation of a normal prior on the linear predictor's own standard deviation


class Scores(NamedTuple):
    """The score test of each of p columns: U = the sum of the contributions, with the variance of U."""

    contributions: Array  # n x p
    variance: Array  # by the model, under the null hypothesis


class ScoredOutcome(Outcome):
    """An outcome with one target, which rises with the linear predictor η."""

    informative: ClassVar[str]  # what `n_informative` counts, in words

    @abstractmethod
    def loss(self, eta: Array) -> tuple[float, Array]:
        """Minus the log-likelihood of a linear predictor, and its gradient. Intercepts take their best values."""

    @abstractmethod
    def information(self, X: Array, eta: Array) -> Array:
        """The Hessian of the loss in the coefficients of X, at a linear predictor."""

    @abstractmethod
    def scores(self, X: Array, covariates: Array, clusters: Array) -> Scores:
        """The score test of each column of X, beside the covariates (n x q) and within the clusters."""

    @property
    @abstractmethod
    def pair_order(self) -> tuple[Array, Array]:
        """Whole numbers from 0, lower for a row that should score higher; and a mask of the rows where that is sure."""

    @property
    def terms(self) -> Array:
        """A constant and the target, n x 2."""
        return np.c_[np.ones(len(self)), self.targets]

    def by_cluster(self, clusters: Array | None) -> list[tuple[Array, Self]]:
        """The indices of each cluster's rows with their outcome. Without clusters, all rows are one."""
        if clusters is None or not np.ptp(clusters):
            return [(np.arange(len(self)), self)]
        parts = (np.flatnonzero(clusters == cluster) for cluster in np.unique(clusters))
        return [(rows, self.take(rows)) for rows in parts]

    def regression(
        self, Z: Array, clusters: Array | None = None, ridge: float = _TINY_RIDGE, start: Array | None = None
    ) -> Array:
        """The coefficients β that minimise loss(Zβ) + ridge ‖β‖² / 2, with intercepts of its own for each cluster."""
        if not Z.shape[1]:
            return np.zeros(0)
        parts = self.by_cluster(clusters)

        def cost(coefficients: Array) -> tuple[float, Array]:
            value, gradient = _summed_loss(parts, Z @ coefficients)
            penalised = value + ridge * coefficients @ coefficients / 2
            return float(penalised) / len(Z), (Z.T @ gradient + ridge * coefficients) / len(Z)

        start = np.zeros(Z.shape[1]) if start is None else start
        return optimize.minimize(cost, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-10, "gtol": 1e-6}).x

    def estimates(self, X: Array, clusters: Array | None = None, subjects: Array | None = None) -> tuple[Array, Array]:
        """The maximum likelihood coefficients of the columns of X and their standard errors, within clusters.

        They are found by Newton's method, and are NaN where they are not finite, as for a group without an event.
        With the rows' `subjects`, the errors are the sandwich ones of Liang and Zeger (1986).
        """
        parts = self.by_cluster(clusters)
        X = X.copy()
        for rows, _ in parts:
            X[rows] -= X[rows].mean(axis=0)
        coefficients = np.zeros(X.shape[1])
        for _ in range(_NEWTON_STEPS):
            eta = X @ coefficients
            value, gradient = _summed_loss(parts, eta)
            information = np.sum([outcome.information(X[rows], eta[rows]) for rows, outcome in parts], axis=0)
            covariance = np.linalg.pinv(information, hermitian=True)
            step = covariance @ (X.T @ gradient)
            has_settled = np.abs(step) * X.std(axis=0) < 1e-5
            while not has_settled.all() and _summed_loss(parts, eta - X @ step)[0] > value + 1e-6:
                step /= 2  # it overshot
            coefficients = coefficients - step
            if has_settled.all():
                break
        is_estimable = has_settled & (np.diag(information) > 1e-6 * X.var(axis=0) + 1e-12)
        if subjects is not None:
            covariance = sandwich(covariance, X * gradient[:, None], subjects)
        errors = np.sqrt(np.abs(np.diag(covariance)))
        return np.where(is_estimable, coefficients, np.nan), np.where(is_estimable, errors, np.nan)

    def dispersion(self, gradient: Array) -> float:
        """The factor by which a score's variance exceeds its information, given the loss's gradient at the fit."""
        return 1.0

    def added_score(self, column: Array, covariates: Array, clusters: Array, subjects: Array | None) -> float:
        """Rao's score statistic z for adding a column to a regression on the covariates, within clusters.

        z = U / √V, with U the gradient along what the covariates do not explain of the column. V is its information or,
        if that is larger, the sum of the squares of the subjects' contributions.
        """
        parts = self.by_cluster(clusters)
        X = np.c_[covariates, column]
        for rows, _ in parts:
            X[rows] -= X[rows].mean(axis=0)
        eta = X[:, :-1] @ self.regression(X[:, :-1], clusters, _WEAK_RIDGE)
        _, gradient = _summed_loss(parts, eta)
        information = np.sum([outcome.information(X[rows], eta[rows]) for rows, outcome in parts], axis=0)
        direction = np.r_[-np.linalg.lstsq(information[:-1, :-1], information[:-1, -1], rcond=1e-8)[0], 1.0]
        contributions = -gradient * (X @ direction)
        variance = self.dispersion(gradient) * direction @ information @ direction
        if subjects is not None:
            variance = max(variance, np.sum(np.bincount(subjects, contributions) ** 2))
        return float(contributions.sum() / np.sqrt(variance)) if variance > 1e-9 * len(X) else 0.0

    def calibrated_slope(self, scores: Array, clusters: Array | None = None) -> float:
        """The factor a that makes held-out scores the best linear predictor. It is always above zero.

        A prior of density √a keeps it there, so that predictions still order the rows (Chung et al. 2013). A wide
        normal prior keeps it finite.
        """
        spread = float(scores.std())
        if spread < 1e-12:
            return 1e-6
        parts = self.by_cluster(clusters)
        standardised = (scores - scores.mean()) / spread

        def cost(log_slope: float) -> float:
            slope = np.exp(log_slope)
            return _summed_loss(parts, slope * standardised)[0] - log_slope / 2 + (slope / _SLOPE_PRIOR) ** 2 / 2

        return float(np.exp(optimize.minimize_scalar(cost, bounds=(-10.0, 4.0), method="bounded").x)) / spread


def sandwich(inverse: Array, scores: Array, subjects: Array) -> Array:
    """A covariance for m subjects: m / (m − 1) x inverse (Σ s sᵀ) inverse, with s the sum of one's rows' scores."""
    codes = np.unique(subjects, return_inverse=True)[1]
    sums = np.zeros((codes.max() + 1, scores.shape[1]))
    np.add.at(sums, codes, scores)
    return inverse @ sums.T @ sums @ inverse * len(sums) / max(len(sums) - 1, 1)


def _summed_loss(parts: Sequence[tuple[Array, ScoredOutcome]], eta: Array) -> tuple[float, Array]:
    """The loss of a linear predictor and its gradient, summed over clusters that each have their own intercepts."""
    total = 0.0
    gradient = np.empty(len(eta))
    for rows, outcome in parts:
        value, gradient[rows] = outcome.loss(eta[rows])
        total += value
    return total, gradient
