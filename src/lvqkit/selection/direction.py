"""Which way each feature differs between the classes."""

import numpy as np
from scipy import stats

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.selection.copies import ranked_units
from lvqkit.training.containers import plain_rows
from lvqkit.validation.design import isolated
from lvqkit.validation.sample import Sample


def directions(sample: Sample) -> tuple[list[list[object]], list[list[object]]]:
    """For each feature, the classes that may have the highest values, and those that may have the lowest.

    Both are empty if chance could swap even the two ends. They go by the data's ranks: one far value would
    move a mean, and a prototype may overshoot in one feature to cancel noise in another.
    The tests are Welch's, on one mean for each group, within
    subjects and beside covariates, at 5%; for the two ends, that is divided among the pairs of classes.
    """
    labels = sample.classes.labels
    units, lost = isolated(ranked_units(sample, normal=True))
    by_class = [
        _mean_and_variance(units.X[own], units.weight_or_ones[own])
        for own in units.y == np.arange(len(labels))[:, None]
    ]
    means, variances, freedom = (np.array(part) for part in zip(*by_class, strict=True))
    freedom *= max(1 - lost / max(len(units.y) - len(labels), 1), 1e-3)
    features = np.arange(means.shape[1])
    high, low = (np.nan_to_num(sign * means, nan=-np.inf).argmax(axis=0) for sign in (1, -1))

    def differs_from(end: Array, level: float) -> Array:
        variance = variances + variances[end, features]
        with np.errstate(divide="ignore", invalid="ignore"):
            parts = variances**2 / freedom
            joint_freedom = np.where(variance > 0, variance**2 / (parts + parts[end, features]), 1.0)
            gap = np.abs(means - means[end, features]) - 1e-12 * np.abs(means)
            return 2 * stats.t.sf(gap / np.sqrt(variance), joint_freedom) < level

    def level_with(end: Array, sign: int) -> list[list[object]]:
        tied = clear & ~differs_from(end, 0.05) & ~np.isnan(means)
        orders = np.argsort(-sign * means, axis=0, kind="stable").T
        return [labels[order[own[order]]].tolist() for order, own in zip(orders, tied.T, strict=True)]

    clear = differs_from(high, 0.1 / (len(labels) * (len(labels) - 1)))[low, features]
    if not lost:  # where nothing is allowed for, the medians that stand beside them must not say otherwise
        X = np.asarray(plain_rows(sample.X), dtype=float)
        medians = np.array([observed_median(X[sample.y == label]) for label in labels])
        clear &= ~(medians[high, features] < medians[low, features])
    return level_with(high, 1), level_with(low, -1)


def _mean_and_variance(X: Array, weight: Array) -> tuple[Array, Array, Array]:
    """The weighted mean of the observed cells, its squared standard error and its degrees of freedom."""
    shares = ~np.isnan(X) * weight[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        shares /= shares.sum(axis=0)
        count, mean = 1 / (shares**2).sum(axis=0), (shares * np.nan_to_num(X)).sum(axis=0)
        return mean, np.nansum((shares * (X - mean)) ** 2, axis=0) * count / (count - 1), count - 1
