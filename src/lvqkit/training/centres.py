"""Weights that compare the classes only within each centre."""

import numpy as np

from lvqkit._base.arrays import Array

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
