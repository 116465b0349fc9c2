"""Take the covariates' part out of each feature."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import Step

ROUNDING = 1e-10  # of the largest eigenvalue. The indicators of a category add up to a constant


def regression(X: Array, design: Array) -> tuple[Array, Array]:
    """Least squares for each column of X on its observed rows: the coefficients, of shape (terms, columns), and the
    design's products, as a stack for each column or, without gaps, of one."""
    observed, n_terms = ~np.isnan(X), design.shape[1]
    if observed.all():
        products = (design.T @ design)[None]
    else:
        products = np.stack([observed.T @ (design * design[:, [k]]) for k in range(n_terms)], axis=1)
    inverses = np.linalg.pinv(products, ROUNDING, hermitian=True)
    return (inverses @ (np.nan_to_num(X).T @ design)[..., None])[..., 0].T, products


def standardised(covariates: Array) -> tuple[Array, Array]:
    """Centred and of unit variance, and the spreads. A constant becomes zeros."""
    spread = covariates.std(axis=0)
    spread[spread <= 1e-12 * np.abs(covariates).max(axis=0)] = np.inf
    return (covariates - covariates.mean(axis=0)) / spread, spread


@dataclass(frozen=True)
class Adjust(Step):
    """Each feature as it would be at the covariates' `centre`. The covariates are further columns of the same rows."""

    covariates: Array
    centre: Array
    slopes: Array  # covariates x all columns

    @classmethod
    def fit(cls, X: Array, features: slice, covariates: Array, y: Array) -> "Adjust":
        """For the columns of X with these indices. The class is in the regression too: without it, the signal that a
        covariate shares with the class would go as well."""
        scaled, spread = standardised(X[:, covariates])
        coefficients, _ = regression(X[:, features], np.c_[scaled, y[:, None] == np.unique(y)])
        slopes = np.zeros((len(covariates), X.shape[1]))
        slopes[:, features] = coefficients[: len(covariates)] / spread[:, None]
        return cls(covariates, X[:, covariates].mean(axis=0), slopes)

    def towards(self, other: "Adjust", share: float) -> Self:
        """With its slopes moved a share of the way to the other's."""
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
