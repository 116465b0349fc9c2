"""Folds for a classifier's own refits. They draw no random numbers."""

from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.rows import Block


def dealt_folds(data: Block, groups: Array | None, counts: Array, n_folds: int) -> Array:
    """Dealt by distance from the centre, so that copies of a row share a fold and the order of rows and columns
    does not matter. A group goes by its rows' mean. Those of a class that cannot spare any get -1."""
    lengths, folds = np.vecdot(data.X, data.X), np.full(len(data.y), -1)
    units = np.arange(len(data.y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    lengths = (np.bincount(units, lengths) / np.bincount(units))[units]
    for c in range(len(counts)):
        own = np.flatnonzero(data.y == c)
        own = own[np.argsort(lengths[own])]
        folds[own] = (np.cumsum(np.diff(lengths[own], prepend=-np.inf) > 1e-7 * lengths[own]) - 1) % n_folds
    folds = folds[np.unique(units, return_index=True)[1]][units]
    for c, count in enumerate(counts):
        own = data.y == c
        if min(_n_different(lengths[own & (folds != fold)]) for fold in range(n_folds)) < max(2, count):
            folds[np.isin(units, units[own])] = -1
    return folds


def splits_of(folds: Array) -> Iterator[tuple[Array, Array]]:
    """Masks of each fold's training rows and of its held-out rows."""
    return ((folds != fold, folds == fold) for fold in np.unique(folds[folds >= 0]))


def _n_different(lengths: Array) -> int:
    return int((np.diff(ordered := np.sort(lengths), prepend=-np.inf) > 1e-7 * ordered).sum())
