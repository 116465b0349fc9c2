"""Weighted quantiles of many columns at once, and straight lines between them."""

import numpy as np

from lvqkit._base.arrays import Array

_LONG_COLUMN = 500  # rows, from which a loop over the columns costs less than one over the knots


def weighted_quantiles(series: Array, weight: Array, levels: Array) -> tuple[Array, Array]:
    """The quantiles of each row of `series` at the levels, and their mid-ranks as shares. Both are series x levels.

    A quantile is the least value at which the cumulative weight reaches the level. Its share is the weight below it
    plus half of the weight that is tied with it, over the total. Missing cells have no weight.
    """
    order = series.argsort(axis=1)
    values = np.take_along_axis(series, order, axis=1)
    cumulative = np.zeros((len(series), len(weight) + 1))  # column k has the weight of the k least values
    np.cumsum(weight[order] * ~np.isnan(values), axis=1, out=cumulative[:, 1:])
    total = cumulative[:, -1:]
    quantiles = np.take_along_axis(values, _search_rows(cumulative[:, 1:], levels * total, np.less), axis=1)
    below = np.take_along_axis(cumulative, _search_rows(values, quantiles, np.less), axis=1)
    at_or_below = np.take_along_axis(cumulative, _search_rows(values, quantiles, np.less_equal), axis=1)
    return quantiles, (below + at_or_below) / 2 / total


def _search_rows(ordered: Array, wanted: Array, precedes: np.ufunc) -> Array:
    """`np.searchsorted` in each row, by bisection. `np.less` gives its left side, and `np.less_equal` its right."""
    flat = ordered.ravel()
    length = ordered.shape[1]
    starts = np.arange(0, flat.size, length)[:, None]
    places = starts + np.zeros(wanted.shape, dtype=np.intp)
    while length > 1:
        half = length // 2
        is_in_upper_half = precedes(flat.take(places + half), wanted)
        places += half * is_in_upper_half
        length -= half
    return places - starts + precedes(flat.take(places), wanted)


def in_threes(series: Array) -> Array:
    """Each value as the mean of about three neighbours in its order, so that a model stores no small table's cells."""
    coarse = np.array(series, dtype=float)
    for values in coarse:
        is_observed = ~np.isnan(values)
        distinct, codes = np.unique(values[is_observed], return_inverse=True)
        if len(distinct) >= 6:  # fewer are the levels of a score, which many rows share
            n_sets = len(distinct) // 3
            set_of = np.arange(len(distinct)) * n_sets // len(distinct)
            set_means = np.bincount(set_of, distinct) / np.bincount(set_of)
            values[is_observed] = set_means[set_of[codes]]
    return coarse


def interpolated(X: Array, xs: Array, ys: Array) -> Array:
    """`np.interp` for each column of X, between the points `xs` and `ys`, which are knots x columns."""
    if len(X) > _LONG_COLUMN:
        by_column = (np.ascontiguousarray(array.T) for array in (X, xs, ys))
        return np.array([np.interp(*column) for column in zip(*by_column, strict=True)]).T
    X = X.clip(xs[0], xs[-1])
    segment = np.zeros(X.shape, dtype=np.uint8)  # for each cell, the index of the last knot that is not above it
    for knot in xs[1:]:
        segment += knot <= X
    widths = np.diff(xs, axis=0, append=xs[-1:])
    slopes = np.diff(ys, axis=0, append=ys[-1:]) / np.where(widths > 0, widths, np.inf)
    flat_index = segment * np.intp(X.shape[1]) + np.arange(X.shape[1])
    return ys.take(flat_index) + (X - xs.take(flat_index)) * slopes.take(flat_index)
