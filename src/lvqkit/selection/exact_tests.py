"""Fisher's exact test, for features that have two values. A t-test misses a rare exposure."""

from functools import lru_cache

import numpy as np
from scipy import stats

from lvqkit._base.arrays import Array
from lvqkit.resampling.sample import Sample
from lvqkit.training.containers import plain_rows


def fisher_p_values(sample: Sample) -> Array:
    """For each class against the rest and each feature of two values, Fisher's two-sided p: classes x features.

    It is NaN for other features, and for all where rows are weighted, repeated, adjusted or in centres.
    """
    X = np.asarray(plain_rows(sample.X), dtype=float)
    p_values = np.full((sample.outcome.n_strata, X.shape[1]), np.nan)
    has_repeats = sample.n_subjects < len(X)
    if has_repeats or any(part is not None for part in (sample.weight, sample.covariates, sample.centres)):
        return p_values
    features = np.flatnonzero(has_two_values(X))
    values = X[:, features]
    members = sample.outcome.terms.T
    exposed = (members @ (values == np.fmax.reduce(values))).astype(int)
    observed = (members @ ~np.isnan(values)).astype(int)
    for (c, j), count in np.ndenumerate(exposed):
        cells = (count, observed[c, j], exposed[:, j].sum(), observed[:, j].sum())
        p_values[c, features[j]] = _fisher(*map(int, cells))
    return p_values


def has_two_values(X: Array) -> Array:
    """A mask of the columns whose observed cells have exactly two values."""
    low = np.fmin.reduce(X)
    high = np.fmax.reduce(X)
    return (low < high) & ((low == X) | (high == X) | np.isnan(X)).all(axis=0)


@lru_cache(maxsize=100_000)
def _fisher(exposed: int, size: int, all_exposed: int, total: int) -> float:
    """Fisher's p for so many exposed rows in a class of this size, given the exposed rows and the rows in all."""
    others = all_exposed - exposed
    return float(stats.fisher_exact([[exposed, size - exposed], [others, total - size - others]]).pvalue)


def exact_evidence(sample: Sample, level: float) -> Array:
    """log p / log(Bonferroni's level) of Fisher's tests, classes x features: above 1 if significant, 0 without one."""
    p_values = fisher_p_values(sample)
    n_tests = sum(assay * assay.sum() for assay in sample.assay_masks) * len(sample.assay_masks)
    n_tests = n_tests * (len(p_values) if len(p_values) > 2 else 1)
    return np.nan_to_num(np.log(np.maximum(p_values, 1e-300)) / np.log(level / n_tests))
