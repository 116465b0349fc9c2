"""Whether a model's held-out score tells anything beyond some clinical columns (Tibshirani and Efron 2002)."""

import numpy as np
from scipy import special, stats

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.adjust import standardised
from lvqkit.evaluation.held_out import HeldOut

_FEWEST_A_FOLD = 40  # rows


def added_value_p(ours: HeldOut, clinical_model: HeldOut, clinical: Array, fold_of: Array) -> float:
    """The p-value of the score test of our held-out score, in a regression that has the clinical columns (n x q).

    They enter as they are and as normal scores, beside the clinical model's own held-out score, so that a marker
    gains nothing by repeating one on another scale. Only a score that points the right way counts: p is twice the upper
    tail. Several classes get Bonferroni's correction.
    """
    truth = ours.truth
    columns = np.c_[clinical, _normal_scores(clinical)]
    if truth.covariates is not None:
        columns = np.c_[columns, truth.covariates]
    subjects = None if truth.groups is None else np.unique(truth.groups, return_inverse=True)[1]
    p_values = []
    for (outcome, score), (_, other) in zip(ours.regressions(), clinical_model.regressions(), strict=True):
        covariates, _ = standardised(np.c_[columns, other, _by_fold(other, fold_of, ours)])
        z = outcome.added_score(_normal_scores(score), covariates, truth.clusters, subjects)
        p_values.append(2 * special.ndtr(-z))
    return float(min(1.0, min(p_values) * len(p_values)))


def _by_fold(clinical_score: Array, fold_of: Array, ours: HeldOut) -> Array:
    """An intercept and a slope of the clinical score for each fold but the first.

    Each fold's model has a scale of its own, whose scatter would hide a small gain. Repeated divisions average it out,
    centres have their intercepts already, and many small folds would cost more than they save.
    """
    folds = np.unique(fold_of)
    if len(ours.divisions) > 1 or ours.truth.centres is not None or len(fold_of) < _FEWEST_A_FOLD * len(folds):
        return np.empty((len(fold_of), 0))
    is_in_fold = fold_of[:, None] == folds[1:]
    return np.c_[is_in_fold, is_in_fold * _normal_scores(clinical_score)[:, None]]


def _normal_scores(values: Array) -> Array:
    """Φ⁻¹(rank / (n + 1)) of each column."""
    return special.ndtri(stats.rankdata(values, axis=0) / (len(values) + 1))
