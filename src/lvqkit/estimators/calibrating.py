"""Distances to calibrate on, for tables so small or wide that the training rows look far better than new ones."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone

from lvqkit.core.arrays import Array
from lvqkit.core.model import nearest_by_class
from lvqkit.core.rows import Block

_FOLDS = 3
_ROWS_A_DIMENSION = 12  # for each prototype of a class; with more, the training rows will do


def is_small(class_sizes: Array, counts: Array, n_dimensions: int) -> bool:
    return bool(class_sizes.sum() < _ROWS_A_DIMENSION * n_dimensions * counts.mean())


def held_out_distances(estimator: Any, data: Block, counts: Array, on_training: Array) -> Array:
    """Each row's distance to each class in a refit without it. `data` is in training coordinates."""
    settings = {"standardize": False, "calibration": "training", "history": "cost", "verbose": False}
    settings |= {"class_weight": None, "prototypes_per_class": dict(enumerate(counts.tolist()))}
    for name in ("prototype_init", "omega_init"):
        if not isinstance(getattr(estimator, name), str):
            settings[name] = "auto"
    if estimator.get_params().get("n_components"):
        settings["n_components"] = min(estimator.n_components, data.X.shape[1])
    refit, folds, distances = clone(estimator).set_params(**settings), _folds(data, counts), on_training.copy()
    for held in (folds == fold for fold in np.unique(folds[folds >= 0])):
        with warnings.catch_warnings(action="ignore"):  # the main fit has given any that matter
            model = refit.fit(data.X[~held], data.y[~held], data.weight[~held]).model_
        distances[held] = nearest_by_class(model.distances(data.X[held]), model.prototype_classes)
    return distances


def _folds(data: Block, counts: Array) -> Array:
    """Dealt by distance from the centre, so that copies of a row share a fold and the order of rows and columns
    does not matter. A class that cannot spare rows gets -1."""
    lengths, folds = np.vecdot(data.X, data.X), np.full(len(data.y), -1)
    for c, count in enumerate(counts):
        own = np.flatnonzero(data.y == c)
        own = own[np.argsort(lengths[own])]
        ranks = np.cumsum(np.diff(lengths[own], prepend=-np.inf) > 1e-7 * lengths[own]) - 1
        if (ranks[-1] + 1) * (_FOLDS - 1) // _FOLDS >= max(2, count):
            folds[own] = (ranks + c) % _FOLDS
    return folds
