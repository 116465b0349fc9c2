"""Levels with an order, such as stages, and their proportional odds (McCullagh 1980)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special, stats

from lvqkit._base.arrays import Array
from lvqkit.outcomes.base import common_strata
from lvqkit.outcomes.ranked import RankedOutcome, standardised

_NEWTON_STEPS = 50
_NEVER = 40.0  # a threshold beyond which no row falls


class _Derivatives(NamedTuple):
    """Those of −log(F(upper) − F(lower)) for each row, where its bounds are its level's thresholds less η."""

    value: float  # summed
    upper: Array
    lower: Array
    upper_twice: Array
    lower_twice: Array
    mixed: Array


@dataclass(frozen=True)
class OrderedOutcome(RankedOutcome):
    """One of K levels for each row, with P(level ≤ k) = F(θ_k − η) and F the logistic function."""

    kind = "ordered"
    noun = "the level"
    reads_percentiles = True  # levels say nothing of how far a value lies out

    labels: list[Any]  # from the lowest to the highest
    indices: Array  # of each row's level among them

    def take(self, rows: Array) -> Self:
        return replace(self, indices=self.indices[rows])

    @property
    def values(self) -> Array:
        return self.indices

    @cached_property
    def targets(self) -> Array:
        """The levels' mid-ranks (ridits), at mean 0 and variance 1: n x 1."""
        return standardised(stats.rankdata(self.indices))

    @property
    def strata(self) -> Array:
        return self.indices

    @property
    def stratum_labels(self) -> list[Any]:
        return self.labels

    @cached_property
    def fold_strata(self) -> Array:
        """The levels, with the rare ones in the largest."""
        return common_strata(self.indices, np.arange(len(self.indices)))

    @property
    def memberships(self) -> Array:
        """The prototypes are the levels' means."""
        return (self.indices[:, None] == np.arange(len(self.labels))).astype(float)

    def thresholds(self, eta: Array) -> Array:
        """The K − 1 thresholds θ that suit a linear predictor. A level that these rows lack gets no probability."""
        inner, _ = self._profile(eta)
        n_present_below = np.cumsum(np.bincount(self.indices, minlength=len(self.labels)) > 0)[:-1]
        return np.r_[-_NEVER, inner, _NEVER][n_present_below]

    def loss(self, eta: Array) -> tuple[float, Array]:
        """Minus the log-likelihood at the best thresholds, and its gradient in η."""
        _, at_best = self._profile(eta)
        return at_best.value, -(at_best.upper + at_best.lower)

    def information(self, X: Array, eta: Array) -> Array:
        """The Hessian in the coefficients of X, less the part that the thresholds take (its Schur complement)."""
        _, at_best = self._profile(eta)
        by_upper = at_best.upper_twice + at_best.mixed
        by_lower = at_best.lower_twice + at_best.mixed
        across = np.array([self._by_threshold(by_upper * column, by_lower * column) for column in X.T])
        own = X.T @ (X * (by_upper + by_lower)[:, None])
        return own - across @ np.linalg.solve(self._threshold_hessian(at_best), across.T)

    def _profile(self, eta: Array) -> tuple[Array, _Derivatives]:
        """The best thresholds between the levels that these rows have, by Newton's method; and the loss there."""
        shares = np.cumsum(np.bincount(self.dense_ranks))[:-1] / len(eta)
        # Logistic and normal noise add up nearly as their variances do.
        thresholds = eta.mean() + special.logit(shares) * np.sqrt(1 + 0.346 * eta.var())
        for _ in range(_NEWTON_STEPS):
            derivatives = self._derivatives(thresholds, eta)
            gradient = self._by_threshold(derivatives.upper, derivatives.lower)
            if np.abs(gradient).max(initial=0) < 1e-7 * len(eta):
                break
            step = np.linalg.solve(self._threshold_hessian(derivatives), gradient)
            # No gap between two thresholds may lose more than half, and none moves by more than 2.
            closing = (np.diff(step) / np.diff(thresholds)).max(initial=0)
            thresholds = thresholds - step / max(1.0, 2 * closing, np.abs(step).max() / 2)
        return thresholds, derivatives

    def _derivatives(self, thresholds: Array, eta: Array) -> _Derivatives:
        """The loss and its derivatives in each row's two bounds, with f = F(1 − F) and f′ = f(1 − 2F)."""
        bounds = np.concatenate(([-np.inf], thresholds, [np.inf]))
        upper = bounds[self.dense_ranks + 1] - eta
        lower = bounds[self.dense_ranks] - eta
        below_upper = special.expit(upper)
        above_lower = special.expit(-lower)
        # F(u) − F(l) = F(u) (1 − F(l)) (1 − exp(l − u)), which keeps its digits in the tails.
        width = -np.expm1(lower - upper)
        value = -np.sum(special.log_expit(upper) + special.log_expit(-lower) + np.log(width))
        by_width = (1 - width) / width
        mixed = -by_width / width
        return _Derivatives(
            value=float(value),
            upper=below_upper - 1 - by_width,
            lower=1 - above_lower + by_width,
            upper_twice=below_upper * (1 - below_upper) - mixed,
            lower_twice=above_lower * (1 - above_lower) - mixed,
            mixed=mixed,
        )

    def _by_threshold(self, of_upper: Array, of_lower: Array) -> Array:
        """For each threshold, the sum of the values of the rows that have it as their upper or their lower bound."""
        return np.bincount(self.dense_ranks, of_upper)[:-1] + np.bincount(self.dense_ranks, of_lower)[1:]

    def _threshold_hessian(self, derivatives: _Derivatives) -> Array:
        """The tridiagonal Hessian of the loss in the thresholds."""
        hessian = np.diag(self._by_threshold(derivatives.upper_twice, derivatives.lower_twice) + 1e-10)
        between = np.arange(len(hessian) - 1)
        hessian[between, between + 1] = np.bincount(self.dense_ranks, derivatives.mixed)[1:-1]
        hessian[between + 1, between] = hessian[between, between + 1]
        return hessian
