"""What several centres agree on, by comparing the classes only within each."""

from itertools import combinations

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import observed_mean

_HEAVIEST = 5.0  # a row's weight, so that a centre's one control does not count for hundreds
_NEGLIGIBLE = 1e-4


def balancing_weights(y: Array, centres: Array) -> Array:
    """For each row. They give every centre the same mix of classes, so that knowing the centre says nothing of the
    class. A centre of one class has no comparison to offer, and counts for next to nothing."""
    classes = np.unique(y, return_inverse=True)[1]
    shares = np.bincount(classes) / len(y)
    weight = np.empty(len(y))
    for centre in np.unique(centres):
        own = centres == centre
        sizes = np.bincount(classes[own])
        factors = own.sum() * shares[classes[own]] / sizes[classes[own]]
        is_mixed = np.count_nonzero(sizes) > 1
        weight[own] = factors * min(1.0, _HEAVIEST / factors.max()) if is_mixed else _NEGLIGIBLE
    return weight / weight.mean()


def agreed_strength(X: Array, y: Array, centres: Array) -> Array:
    """For each column, its meta-analytic z: the root of the mean square over all pairs of classes."""
    pairs = combinations(np.unique(y), 2)
    return np.sqrt(np.mean([_pooled_z(X, y == first, y == second, centres) ** 2 for first, second in pairs], axis=0))


def _pooled_z(X: Array, is_first: Array, is_second: Array, centres: Array) -> Array:
    """Of the differences between two classes' means, with random effects (DerSimonian and Laird 1986)."""
    by_centre = [_difference(X[is_first & own], X[is_second & own]) for own in centres == np.unique(centres)[:, None]]
    effects, precisions = (np.array(part) for part in zip(*by_centre, strict=True))
    total = np.maximum(precisions.sum(axis=0), 1e-100)
    mean = (precisions * effects).sum(axis=0) / total
    excess = (precisions * (effects - mean) ** 2).sum(axis=0) - (np.count_nonzero(precisions, axis=0) - 1)
    worth = total - (precisions**2).sum(axis=0) / total
    between = np.maximum(excess, 0.0) / np.where(worth > 1e-9 * total, worth, np.inf)
    weights = precisions / (1 + between * precisions)
    return (weights * effects).sum(axis=0) / np.sqrt(np.maximum(weights.sum(axis=0), 1e-100))


def _difference(first: Array, second: Array) -> tuple[Array, Array]:
    """Of the means, and its inverse variance: 0 where a class is lacking or nothing varies."""
    both = np.vstack((first, second))
    n_first, n_second = (np.count_nonzero(~np.isnan(part), axis=0) for part in (first, second))
    variance = observed_mean((both - observed_mean(both)) ** 2)
    pairs = n_first * n_second * (n_first + n_second - 1) / np.maximum(n_first + n_second, 1) ** 2
    return observed_mean(first) - observed_mean(second), pairs / np.where(variance > 1e-12, variance, np.inf)
