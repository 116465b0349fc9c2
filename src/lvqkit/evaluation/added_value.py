"""Whether a model's held-out score tells anything beyond some clinical columns (Tibshirani and Efron 2002)."""

import numpy as np
from scipy import special, stats

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.adjust import standardised
from lvqkit.evaluation.held_out import HeldOut


def added_value_p(ours: HeldOut, clinical_model: HeldOut, clinical: Array) -> float:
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
        covariates, _ = standardised(np.c_[columns, other])
        z = outcome.added_score(_normal_scores(score), covariates, truth.clusters, subjects)
        p_values.append(2 * special.ndtr(-z))
    return float(min(1.0, min(p_values) * len(p_values)))


def _normal_scores(values: Array) -> Array:
    """Φ⁻¹(rank / (n + 1)) of each column."""
    return special.ndtri(stats.rankdata(values, axis=0) / (len(values) + 1))
