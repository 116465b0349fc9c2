"""Folds and signs for a classifier's own refits. They depend on no seed, nor on the order of rows and columns."""

from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.rows import Chunk


def dealt_folds(data: Chunk, groups: Array | None, counts: Array, n_folds: int) -> Array:
    """Dealt by distance from the centre, so that copies of a row share a fold. A group goes by its rows' mean.
    Those of a class that cannot spare any get -1."""
    units, folds = _units(data, groups), np.full(len(data.y), -1)
    lengths = _lengths(data, units)
    for c in range(len(counts)):
        folds[data.y == c] = _places(lengths[data.y == c]) % n_folds
    folds = folds[np.unique(units, return_index=True)[1]][units]
    for c, count in enumerate(counts):
        own = data.y == c
        if min(len(np.unique(_places(lengths[own & (folds != fold)]))) for fold in range(n_folds)) < max(2, count):
            folds[np.isin(units, units[own])] = -1
    return folds


def splits_of(folds: Array) -> Iterator[tuple[Array, Array]]:
    """Masks of each fold's training rows and of its held-out rows."""
    return ((folds != fold, folds == fold) for fold in np.unique(folds[folds >= 0]))


def fixed_signs(data: Chunk, groups: Array | None, count: int) -> Iterator[Array]:
    """So many draws of +1 or −1 for each row. Copies of a row, and the rows of a group, have the same."""
    places, rng = _places(_lengths(data, _units(data, groups))), np.random.default_rng(0)
    return (rng.choice([-1.0, 1.0], places.max() + 1)[places] for _ in range(count))


def _units(data: Chunk, groups: Array | None) -> Array:
    return np.arange(len(data.y)) if groups is None else np.unique(groups, return_inverse=True)[1]


def _lengths(data: Chunk, units: Array) -> Array:
    return (np.bincount(units, np.vecdot(data.X, data.X)) / np.bincount(units))[units]


def _places(lengths: Array) -> Array:
    """From 0, in rising order. Lengths that differ only by rounding share a place."""
    order = np.argsort(lengths)
    rises = np.diff(lengths[order], prepend=-np.inf) > 1e-7 * lengths[order]
    places = np.empty(len(lengths), dtype=int)
    places[order] = np.cumsum(rises) - 1
    return places
