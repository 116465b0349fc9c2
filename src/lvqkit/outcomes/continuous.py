"""An amount, such as a concentration or an age."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special, stats

from lvqkit._base.arrays import Array
from lvqkit._base.halves import HALVES, median_split
from lvqkit.outcomes.ranked import RankedOutcome, standardised


@dataclass(frozen=True)
class ContinuousOutcome(RankedOutcome):
    """A number for each row. The linear predictor is for its normal scores."""

    kind = "continuous"
    noun = "the outcome"

    amounts: Array
    split: float  # above which a row is in the upper half

    @classmethod
    def of(cls, amounts: Array) -> Self:
        """The outcome of these amounts, halved at their own median."""
        return cls(amounts, median_split(amounts))

    def take(self, rows: Array) -> Self:
        return replace(self, amounts=self.amounts[rows])

    @property
    def values(self) -> Array:
        return self.amounts

    @cached_property
    def targets(self) -> Array:
        """Van der Waerden's normal scores, Φ⁻¹(rank / (n + 1)), at mean 0 and variance 1: n x 1."""
        return standardised(special.ndtri(stats.rankdata(self.amounts) / (len(self.amounts) + 1)))

    @cached_property
    def strata(self) -> Array:
        return (self.amounts > self.split).astype(int)

    @property
    def stratum_labels(self) -> list[Any]:
        return list(HALVES)

    @cached_property
    def fold_strata(self) -> Array:
        """The halves of these rows themselves."""
        return (self.amounts > median_split(self.amounts)).astype(int)

    @property
    def memberships(self) -> Array:
        """The low and the high prototype weigh the rows below and above the middle by their normal scores."""
        return np.maximum(self.targets * [-1, 1], 0.0)

    def loss(self, eta: Array) -> tuple[float, Array]:
        """Half the sum of the squared residuals of the normal scores, about their mean; and its gradient."""
        residuals = eta - eta.mean() - self.targets[:, 0]
        return float(residuals @ residuals / 2), residuals

    def dispersion(self, gradient: Array) -> float:
        """The variance of the residuals."""
        return float(gradient.var())

    def information(self, X: Array, eta: Array) -> Array:
        """XᵀX of the centred columns."""
        centred = X - X.mean(axis=0)
        return centred.T @ centred
