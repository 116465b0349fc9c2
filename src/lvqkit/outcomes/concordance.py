"""Harrell's concordance (Harrell et al. 1982) under many sets of weights, in n log n steps."""

import numpy as np
from scipy import stats

from lvqkit._base.arrays import Array


def weighted_concordance(order: Array, is_known: Array, score: Array, weights: Array) -> tuple[Array, Array]:
    """Concordant + tied / 2 pairs, and comparable pairs, under each column of the rows' weights.

    Rows i and j are comparable if `is_known[i]` and `order[i] < order[j]`, as when i had the event sooner. They are
    concordant if i has the higher score. A pair's weight is the product of its rows'.
    """
    ranks = np.unique(score, return_inverse=True)[1]
    every = np.ones(len(order), dtype=bool)
    comparable = _pair_weights(np.zeros_like(ranks), order, is_known, every, weights)
    tied = _pair_weights(ranks, order, is_known, every, weights)
    concordant = np.zeros(weights.shape[1])
    # Two different ranks agree in their leading bits, and at the next bit the higher one has 1 and the lower 0.
    for bit in range(int(ranks.max()).bit_length()):
        is_set = (ranks >> bit) % 2 == 1
        concordant += _pair_weights(ranks >> (bit + 1), order, is_known & is_set, ~is_set, weights)
    return concordant + tied / 2, comparable


def n_comparable(order: Array, is_known: Array) -> float:
    """The number of pairs of rows that `weighted_concordance` compares."""
    return float((len(order) - np.searchsorted(np.sort(order), order[is_known], "right")).sum())


def _pair_weights(group: Array, order: Array, is_first: Array, is_second: Array, weights: Array) -> Array:
    """The sum of w_i w_j over the pairs in one group with `is_first[i]`, `is_second[j]` and `order[i] < order[j]`.

    `group` and `order` are whole numbers from 0, and the weights have a column for each replicate.
    """
    span = int(order.max()) + 1
    keys = group * span + order
    seconds = np.flatnonzero(is_second)
    seconds = seconds[np.argsort(keys[seconds])]
    cumulative = np.zeros((len(seconds) + 1, weights.shape[1]), dtype=weights.dtype)
    np.cumsum(weights[seconds], axis=0, out=cumulative[1:])
    after_own = np.searchsorted(keys[seconds], keys[is_first], "right")
    after_group = np.searchsorted(keys[seconds], (group[is_first] + 1) * span, "left")
    return np.einsum("ij,ij->j", weights[is_first], cumulative[after_group] - cumulative[after_own])


def column_concordances(order: Array, is_known: Array, X: Array) -> tuple[Array, Array]:
    """For each column of X as a score, over its observed cells: concordant + tied / 2 pairs, and comparable pairs.

    The pairs are as in `weighted_concordance`, but here the bits of `order` split the rows into groups. Within each,
    Mann and Whitney's U sets the known rows of the earlier half against all of the later.
    """
    is_observed = ~np.isnan(X)
    ranks = stats.rankdata(np.where(is_observed, X, np.inf), "dense", axis=0).astype(np.int64)
    n_rows, n_columns = X.shape
    concordant = np.zeros(n_columns)
    comparable = np.zeros(n_columns)
    for bit in range(int(order.max()).bit_length()):
        is_later = (order >> bit) % 2 == 1
        groups = order >> (bit + 1)
        # A key orders the cells by column, then group, then value.
        starts = (np.arange(n_columns) * (groups.max() + 1) + groups[:, None]) * (n_rows + 1)
        later = np.sort((starts + ranks)[is_later[:, None] & is_observed])
        is_first = (is_known & ~is_later)[:, None] & is_observed
        start = starts[is_first]
        column = np.nonzero(is_first)[1]
        before = np.searchsorted(later, start)
        below = np.searchsorted(later, start + ranks[is_first], "left")
        below_or_tied = np.searchsorted(later, start + ranks[is_first], "right")
        concordant += np.bincount(column, (below + below_or_tied) / 2 - before, n_columns)
        comparable += np.bincount(column, np.searchsorted(later, start + n_rows + 1) - before, n_columns)
    return concordant, comparable
