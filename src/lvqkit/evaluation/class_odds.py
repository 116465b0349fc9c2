"""Odds ratios: by logistic regression, with Firth's penalty where that fails, or within matched sets.

Each function gives the coefficients and their standard errors, or NaN where they do not exist.
"""

import numpy as np
from scipy import special

from lvqkit._base.arrays import Array
from lvqkit.outcomes.scored import sandwich

_STEPS = 25
_FIRTH_STEPS = 200


def logistic_estimates(X: Array, is_case: Array, subjects: Array | None = None) -> tuple[Array, Array]:
    """The maximum likelihood estimates for the columns of X, which include the intercepts.

    Where they are infinite, as with an empty cell, they are Firth's (1993). With the rows' `subjects`, the errors are
    the sandwich ones.
    """
    for is_penalised in (False, True):
        coefficients = np.zeros(X.shape[1])
        for _ in range(_FIRTH_STEPS if is_penalised else _STEPS):
            probability = special.expit(X @ coefficients)
            weight = probability * (1 - probability)
            covariance = np.linalg.pinv(X.T @ (X * weight[:, None]), rcond=1e-15, hermitian=True)
            residuals = is_case - probability
            if is_penalised:
                leverage = weight * np.einsum("ij,ij->i", X @ covariance, X)
                residuals = residuals + leverage * (0.5 - probability)
            step = covariance @ (X.T @ residuals)
            change = np.abs(X @ step).max()
            coefficients = coefficients + step / max(1.0, change / 5)
            if change < 1e-6 and weight.min() + np.abs(residuals).max() > 1e-8:
                if subjects is not None:
                    covariance = sandwich(covariance, X * residuals[:, None], subjects)
                return coefficients, np.sqrt(np.abs(np.diag(covariance)))
    return _unknown(X)


def conditional_estimates(X: Array, is_case: Array, sets: Array) -> tuple[Array, Array]:
    """Conditional logistic regression (Breslow and Day 1980): each case is set against the controls of its set.

    That is exact for sets of one case. Where a set has several, the errors are the sandwich ones. Infinite
    estimates are replaced by Firth's.
    """
    by_set = np.argsort(sets[~is_case], kind="stable")
    controls = X[~is_case][by_set]
    first, last = (np.searchsorted(sets[~is_case][by_set], sets[is_case], side) for side in ("left", "right"))
    case_of = np.repeat(np.arange(len(first)), last - first)  # for each pair of a case and a control
    control_of = first[case_of] + np.arange(len(case_of)) - np.searchsorted(case_of, case_of)
    differences = controls[control_of] - X[is_case][case_of]
    if not len(case_of) or np.linalg.matrix_rank(differences) < X.shape[1]:
        return _unknown(X)
    # A case stands in its own set too, at no difference from itself.
    differences = np.vstack([differences, np.zeros((len(first), X.shape[1]))])
    case_of = np.r_[case_of, np.arange(len(first))]
    for is_penalised in (False, True):
        coefficients = np.zeros(X.shape[1])
        for _ in range(_FIRTH_STEPS if is_penalised else _STEPS):
            odds = np.exp(np.minimum(differences @ coefficients, 50.0))
            shares = (odds / np.bincount(case_of, odds)[case_of])[:, None]
            means = np.zeros((len(first), X.shape[1]))
            np.add.at(means, case_of, differences * shares)
            centred = differences - means[case_of]
            covariance = np.linalg.pinv(centred.T @ (centred * shares), rcond=1e-15, hermitian=True)
            score = -means.sum(axis=0)
            if is_penalised:
                score += np.einsum("ij,ij->i", centred @ covariance, centred) @ (centred * shares) / 2
            step = covariance @ score
            change = np.abs(differences @ step).max()
            coefficients = coefficients + step / max(1.0, change / 5)
            if change < 1e-6:
                if len(np.unique(sets[is_case])) < len(first):
                    covariance = sandwich(covariance, means, sets[is_case])
                return coefficients, np.sqrt(np.abs(np.diag(covariance)))
    return _unknown(X)


def _unknown(X: Array) -> tuple[Array, Array]:
    """NaN for each coefficient and for each error."""
    return np.full(X.shape[1], np.nan), np.full(X.shape[1], np.nan)
