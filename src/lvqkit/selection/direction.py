"""Which way each feature differs between the classes."""

import numpy as np
from scipy import sparse, stats

from lvqkit.core.arrays import Array
from lvqkit.validation.sample import Sample


def directions(sample: Sample) -> tuple[Array, Array]:
    """For each feature, the class with the highest mean and that with the lowest; None where chance could swap them.

    These are the data's means, because a prototype may overshoot in one feature to cancel noise in another. The
    test is Welch's, on one mean for each group, at 5% divided among the pairs of classes.
    """
    labels = sample.classes.labels
    by_class = [_mean_and_variance(sample.take(np.flatnonzero(sample.y == label))) for label in labels]
    means, variances, freedom = (np.array(part) for part in zip(*by_class, strict=True))
    high, low = (np.nan_to_num(sign * means, nan=-np.inf).argmax(axis=0) for sign in (1, -1))
    ends = np.array([high, low]), np.arange(means.shape[1])
    variance = variances[ends].sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        joint_freedom = np.where(variance > 0, variance**2 / (variances[ends] ** 2 / freedom[ends]).sum(axis=0), 1.0)
        needed = stats.t.isf(0.05 / (len(labels) * (len(labels) - 1)), joint_freedom) * np.sqrt(variance)
    highest, lowest = means[ends]
    clear = highest - lowest > needed + 1e-12 * np.abs(highest)
    or_none = np.array([*labels.tolist(), None], dtype=object)
    return or_none[np.where(clear, high, -1)], or_none[np.where(clear, low, -1)]


def _mean_and_variance(sample: Sample) -> tuple[Array, Array, Array]:
    """The mean over groups, its squared standard error and its degrees of freedom, from the observed cells."""
    X = np.asarray(sample.X, dtype=float)
    member = sparse.csr_array((sample.weight_or_ones, (sample.units, np.arange(len(X)))))
    with np.errstate(divide="ignore", invalid="ignore"):
        unit_means = (member @ np.nan_to_num(X)) / (member @ ~np.isnan(X))
        count = (~np.isnan(unit_means)).sum(axis=0)
        mean = np.nansum(unit_means, axis=0) / count
        return mean, np.nansum((unit_means - mean) ** 2, axis=0) / (count * (count - 1)), count - 1
