"""What grades and amounts share: both are learned and tested through their ranks."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.outcomes.scored import ScoredOutcome, Scores


class RankedOutcome(ScoredOutcome):
    """An outcome whose values have an order."""

    informative = "rows that differ from the commonest outcome"

    @property
    @abstractmethod
    def values(self) -> Array:
        """A number for each row, which rises with the outcome."""

    @cached_property
    def dense_ranks(self) -> Array:
        """Each row's index among the distinct values of these rows."""
        return np.unique(self.values, return_inverse=True)[1]

    @property
    def n_informative(self) -> int:
        """The number of rows that differ from the commonest value."""
        return len(self.values) - int(np.bincount(self.dense_ranks).max(initial=0))

    @cached_property
    def pair_order(self) -> tuple[Array, Array]:
        """The rows' ranks from the top; and a mask of all rows, since every value is known."""
        return self.dense_ranks.max() - self.dense_ranks, np.ones(len(self.values), dtype=bool)

    def scores(self, X: Array, covariates: Array, clusters: Array) -> Scores:
        """The test of each column's partial correlation with the target, a test of trend.

        A row contributes the product of both residuals, after the covariates and an intercept for each cluster.
        """
        design = np.c_[covariates, clusters[:, None] == np.unique(clusters)]
        both = np.c_[self.targets, X]
        slopes, _, rank, _ = np.linalg.lstsq(design, both)
        residuals = both - design @ slopes
        target = residuals[:, :1]
        X = residuals[:, 1:]
        variance = np.sum(target**2) / max(len(X) - rank, 1) * np.einsum("ij,ij->j", X, X)
        return Scores(X * target, variance)


def standardised(scores: Array) -> Array:
    """Scores at mean 0 and variance 1, as a column; zeros if they are all the same."""
    return ((scores - scores.mean()) / (scores.std() or 1.0))[:, None]
