"""Two-sample tests of each feature's ranks, between a class and the rest: q-values, and which way a feature differs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import observed_mean, observed_median
from lvqkit.parallel.threads import row_threads
from lvqkit.resampling.partialling import partial_out
from lvqkit.resampling.sample import Sample
from lvqkit.selection.exact_tests import fisher_p_values
from lvqkit.training.containers import plain_rows

_WIDER = 1.25  # times as much as another class, that the widest must spread
_SPREAD_LEVEL = 0.01  # of the test for that


class Draws(NamedTuple):
    """Some draws under the null hypothesis: permutations of the labels, or their one order with flipped rows."""

    orders: Array  # draws x rows, or 1 x rows
    signs: Array | None = None  # draws x rows, of +1 or −1

    @classmethod
    def observed(cls, n_rows: int) -> "Draws":
        """The data as they are."""
        return cls(np.arange(n_rows)[None])


class GroupMean(NamedTuple):
    """The weighted mean of a feature in some rows. Each array has the axes (draw, class, feature)."""

    mean: Array
    inverse_count: Array  # 1 / Kish's effective number of rows; huge for no rows
    variance: Array  # of the mean: its squared standard error
    freedom: Array


def ranked(sample: Sample, normal: bool = False) -> Sample:
    """The mean percentile of each subject in each class or, if `normal`, its mean normal score.

    Raw values would let one outlier decide. Rows are ranked before they are averaged, or else the skew of a subject's
    mean would depend on its number of rows. Normal scores lose less power.
    """
    scores = special.ndtri(sample.percentiles) if normal else sample.percentiles
    return replace(sample, X=scores).subject_means()


def z_scores(sample: Sample) -> Sample:
    """The sample with each column centred and scaled to a variance of 1. A constant column becomes 0."""
    X = sample.X - observed_mean(sample.X)
    deviation = np.sqrt(observed_mean(X**2))
    X /= np.where(deviation > 1e-9, deviation, np.inf)
    return replace(sample, X=X)


def widest_class(sample: Sample) -> int | None:
    """The index of a class that spreads clearly more than another, over all columns; None if there is none.

    Each row gets its mean absolute deviation from its class's mean. As in Levene's test these are compared between
    the classes, here by Kruskal and Wallis's test.
    """
    y = sample.outcome.strata
    deviations = []
    for c in np.unique(y):
        X = sample.X[y == c]
        is_observed = ~np.isnan(X)
        count = is_observed.sum(axis=0)
        mean = np.nansum(X, axis=0) / np.maximum(count, 1)
        offsets = np.abs(X - mean) * np.sqrt(count / np.maximum(count - 1, 1))
        deviations.append(np.nansum(offsets, axis=1) / np.maximum(is_observed.sum(axis=1), 1))
    spreads = np.array([part.mean() if len(part) > 2 else np.nan for part in deviations])
    if (~np.isnan(spreads)).sum() < 2 or not np.nanmax(spreads) > _WIDER * np.nanmin(spreads):
        return None
    p_value = stats.kruskal(*(part for part in deviations if len(part) > 2)).pvalue
    return int(np.nanargmax(spreads)) if p_value < _SPREAD_LEVEL else None


def q_values(sample: Sample) -> Array:
    """Each feature's q-value, from its `p_values`."""
    return benjamini_hochberg(p_values(sample), sample.assay_masks)


def p_values(sample: Sample) -> Array:
    """Each feature's p-value, from t-tests of its normal scores in each class against the rest.

    A feature's p is the larger of Student's and Welch's, for the class in which it stands out most, times the number
    of classes if there are more than two. A feature of two values gets Fisher's exact p, where that applies. One that
    is mostly one value gets Student's, unless Fisher's for having another is larger: its rare values give Welch's
    test no variance to go by.
    """
    scores, freedom_used = partial_out(ranked(sample, normal=True))
    scores = z_scores(scores)
    with row_threads():
        (sides,) = class_and_rest(scores, [Draws.observed(len(scores.y))])
    with np.errstate(all="ignore"):
        counts = [1 / side.inverse_count for side in sides]
        inside, outside = ((side.mean, np.sqrt(side.variance * n), n) for side, n in zip(sides, counts, strict=True))
        student = stats.ttest_ind_from_stats(*inside, *outside, equal_var=True)
        welch = stats.ttest_ind_from_stats(*inside, *outside, equal_var=False)
        p_student = 2 * stats.t.sf(np.abs(student.statistic), sum(counts) - 2 - freedom_used)
        p_welch = welch.pvalue
        if widest_class(scores) is not None:  # its ranks crowd at both ends, which gives its t heavy tails
            p_welch = 2 * stats.t.sf(np.abs(welch.statistic), (np.minimum(*counts) - 1) / 2)
    p_by_class = np.nan_to_num(np.maximum(p_student, p_welch)[0], nan=1.0)
    # Two constant sides have no variance to test by, yet a few rows part perfectly by chance.
    least_p = 1 / special.comb(np.maximum(sum(counts), 1), np.minimum(*counts))[0]
    p_by_class = np.maximum(p_by_class, least_p)
    exact = fisher_p_values(sample)[: len(p_by_class)]
    of_rare = np.maximum(p_student[0], _rare_value_p_values(sample)[: len(p_by_class)])
    p_by_class = np.where(np.isnan(exact), np.fmin(p_by_class, of_rare), exact)
    return np.minimum(p_by_class.min(axis=0) * len(p_by_class), 1.0)


def _rare_value_p_values(sample: Sample) -> Array:
    """Fisher's p of being above the least value, for the features in which most rows have that; NaN for others."""
    X = np.asarray(plain_rows(sample.X), dtype=float)
    is_above = np.where(np.isnan(X), np.nan, np.fmin.reduce(X) < X)
    return fisher_p_values(replace(sample, X=is_above * (observed_mean(is_above) < 0.5)))


def benjamini_hochberg(p_values: Array, assays: list[Array]) -> Array:
    """q-values within each assay (a mask of the features). Each has an equal share of the false discovery rate."""
    q = np.empty(len(p_values))
    for assay in assays:
        q[assay] = len(assays) * stats.false_discovery_control(p_values[assay])
    return np.minimum(q, 1.0)


def extreme_classes(sample: Sample) -> tuple[list[list[object]], list[list[object]]]:
    """For each feature, the classes that may have the highest values, and those that may have the lowest.

    Both are empty if chance could swap even the two ends. They go by the data's ranks: one far value would move a
    mean, and a prototype may overshoot in one feature to cancel noise in another. The tests are Welch's, within
    subjects and beside covariates, at 5%; for the two ends, that is divided among the pairs of classes.
    """
    labels = sample.classes.labels
    scores, freedom_used = partial_out(ranked(sample, normal=True))
    members = scores.outcome.strata == np.arange(len(labels))[:, None]
    by_class = [_weighted_mean(scores.X[rows], scores.weight_or_ones[rows]) for rows in members]
    means, variances, freedom = (np.array(part) for part in zip(*by_class, strict=True))
    freedom *= max(1 - freedom_used / max(len(scores.y) - len(labels), 1), 1e-3)
    features = np.arange(means.shape[1])
    highest = np.nan_to_num(means, nan=-np.inf).argmax(axis=0)
    lowest = np.nan_to_num(-means, nan=-np.inf).argmax(axis=0)

    def p_values(end: Array) -> Array:
        """Welch's p for each class against one class for each feature: classes x features."""
        variance = variances + variances[end, features]
        with np.errstate(divide="ignore", invalid="ignore"):
            parts = variances**2 / freedom
            joint_freedom = np.where(variance > 0, variance**2 / (parts + parts[end, features]), 1.0)
            gap = np.abs(means - means[end, features]) - 1e-12 * np.abs(means)
            return 2 * stats.t.sf(gap / np.sqrt(variance), joint_freedom)

    n_pairs = len(labels) * (len(labels) - 1) / 2
    ends_differ = p_values(highest)[lowest, features] < 0.05 / n_pairs
    ends_differ |= np.fmin.reduce(_rare_value_p_values(sample)) < 0.05 / n_pairs
    if not freedom_used:  # where nothing is allowed for, the medians that stand beside them must not say otherwise
        X = np.asarray(plain_rows(sample.X), dtype=float)
        medians = np.array([observed_median(X[sample.y == label]) for label in labels])
        ends_differ &= ~(medians[highest, features] < medians[lowest, features])

    def tied_with(end: Array, sign: int) -> list[list[object]]:
        """For each feature, the labels of the classes that cannot be told from the one at that end."""
        is_tied = ends_differ & ~(p_values(end) < 0.05) & ~np.isnan(means)
        orders = np.argsort(-sign * means, axis=0, kind="stable").T
        return [labels[order[tied[order]]].tolist() for order, tied in zip(orders, is_tied.T, strict=True)]

    return tied_with(highest, 1), tied_with(lowest, -1)


def class_and_rest(sample: Sample, batches: Iterable[Draws]) -> Iterator[tuple[GroupMean, GroupMean]]:
    """For each batch of draws, every feature's mean in each class and in the rest. Of two classes only the first."""
    is_observed, values = observed_cells(sample.X, float)
    squares = values**2
    for draws in batches:
        weights, signed_weights = class_weights(sample, draws)
        totals = sums_over_rows(weights, is_observed)
        squared_totals = totals if sample.weight is None else sums_over_rows(weights**2, is_observed)
        sums = totals, squared_totals, sums_over_rows(signed_weights, values), sums_over_rows(weights, squares)
        inside, outside = zip(*map(with_rest, sums), strict=True)
        yield _group_mean(*inside), _group_mean(*outside)


def sums_over_rows(weights: Array, cells: Array) -> Array:
    """Weights (draws x classes x rows) times cells (rows x features), in one matrix product."""
    return (weights.reshape(-1, len(cells)) @ cells).reshape(*weights.shape[:2], -1)


def observed_cells(X: Array, dtype: type) -> tuple[Array, Array]:
    """1 for each observed cell, in a single column if all are observed; and X with zeros in its gaps."""
    is_observed = ~np.isnan(X)
    values: Array = np.where(is_observed, X, 0).astype(dtype)
    if is_observed.all():
        is_observed = is_observed[:, :1]
    return is_observed.astype(dtype), values


def class_weights(sample: Sample, draws: Draws) -> tuple[Array, Array]:
    """Each row's weight in each class under each draw (draws x classes x rows); and the same times its sign."""
    by_class = sample.outcome.terms.T * sample.weight_or_ones
    weights = np.stack([of_class.take(draws.orders) for of_class in by_class], axis=1)
    return weights, weights if draws.signs is None else weights * draws.signs[:, None]


def with_rest(by_class: Array) -> tuple[Array, Array]:
    """Sums for each class (along axis 1), and for all other classes together. Of two classes only the first."""
    if by_class.shape[1] == 2:
        return by_class[:, :1], by_class[:, 1:]
    return by_class, by_class.sum(axis=1, keepdims=True) - by_class


def _group_mean(weight: Array, squared_weight: Array, total: Array, squares: Array) -> GroupMean:
    """A weighted mean and its variance from the sums Σw, Σw², Σwx and Σwx²."""
    inverse = 1 / np.maximum(weight, 1e-100)
    mean = total * inverse
    inverse_count = np.where(weight > 0, squared_weight * inverse**2, 1e100)
    freedom = np.maximum(1 / inverse_count - 1, 1.0)
    variance = np.maximum(squares * inverse - mean**2, 0.0) / freedom
    return GroupMean(mean, inverse_count, variance, freedom)


def _weighted_mean(X: Array, weight: Array) -> tuple[Array, Array, Array]:
    """The weighted mean of each column's observed cells, its squared standard error and its degrees of freedom."""
    shares = ~np.isnan(X) * weight[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        shares /= shares.sum(axis=0)
        count = 1 / (shares**2).sum(axis=0)
        mean = (shares * np.nan_to_num(X)).sum(axis=0)
        variance = np.nansum((shares * (X - mean)) ** 2, axis=0) * count / (count - 1)
    return mean, variance, count - 1
