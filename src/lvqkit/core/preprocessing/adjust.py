"""Take the covariates' part out of each feature."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import Step

ROUNDING = 1e-10  # of the largest eigenvalue. The indicators of a category add up to a constant


def regression(X: Array, design: Array) -> tuple[Array, Array]:
    """Least squares of each column of X on the design D, over the column's observed rows: β = (DᵀD)⁺Dᵀx.

    Returns the coefficients, terms x columns, and a stack of DᵀD: one for each column or, without gaps, one for all.
    """
    is_observed = ~np.isnan(X)
    n_terms = design.shape[1]
    if is_observed.all():
        gram = (design.T @ design)[None]
    else:
        gram = np.stack([is_observed.T @ (design * design[:, [k]]) for k in range(n_terms)], axis=1)
    inverses = np.linalg.pinv(gram, ROUNDING, hermitian=True)
    cross_products = np.nan_to_num(X).T @ design  # columns x terms
    coefficients = (inverses @ cross_products[..., None])[..., 0]
    return coefficients.T, gram


def standardised(covariates: Array) -> tuple[Array, Array]:
    """The covariates at mean 0 and variance 1, and their standard deviations. A constant gets zeros, and infinity."""
    deviations = covariates.std(axis=0)
    is_constant = deviations <= 1e-12 * np.abs(covariates).max(axis=0)
    deviations[is_constant] = np.inf
    return (covariates - covariates.mean(axis=0)) / deviations, deviations


@dataclass(frozen=True)
class Adjust(Step):
    """x − (covariates − centre) @ slopes: each feature as it would be at the covariates' `centre`.

    The covariates are further columns of the same rows.
    """

    covariates: Array  # their indices among the columns
    centre: Array
    slopes: Array  # covariates x all columns

    @classmethod
    def fit(cls, X: Array, features: slice, covariates: Array, terms: Array) -> "Adjust":
        """Regress the `features` columns of X on its `covariates` columns and the outcome's `terms`.

        Without the outcome in the regression, the signal that a covariate shares with it would go as well.
        """
        scaled, deviations = standardised(X[:, covariates])
        coefficients, _ = regression(X[:, features], np.c_[scaled, terms])
        slopes = np.zeros((len(covariates), X.shape[1]))
        slopes[:, features] = coefficients[: len(covariates)] / deviations[:, None]
        return cls(covariates, X[:, covariates].mean(axis=0), slopes)

    def towards(self, other: "Adjust", share: float) -> Self:
        """The step with its slopes moved a share of the way to the other's."""
        return replace(self, slopes=self.slopes + share * (other.slopes - self.slopes))

    def apply(self, X: Array) -> Array:
        return X - np.nan_to_num(X[:, self.covariates] - self.centre) @ self.slopes

    def invert(self, X: Array) -> Array:
        X = X.copy()
        X[:, self.covariates] = self.centre
        return X

    def reads(self, wanted: Array) -> Array:
        return np.union1d(wanted, self.covariates)

    def on(self, kept: Array) -> Self:
        return replace(self, covariates=np.searchsorted(kept, self.covariates), slopes=self.slopes[:, kept])


STORED = {"adjust": Adjust}
