"""Calibration for tables so small or wide that the training rows look far better than new ones."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
from sklearn.base import BaseEstimator, clone

from lvqkit._base.alerts import collecting
from lvqkit._base.arrays import Array
from lvqkit.core.calibration import calibrated, sharpened, tempering
from lvqkit.core.metrics.diagonal import euclidean
from lvqkit.core.model import Model
from lvqkit.core.objective import Objective
from lvqkit.core.rows import Chunk, LocalRows, Rows, Sums
from lvqkit.core.soft_objective import SoftObjective
from lvqkit.core.starts import cluster_means
from lvqkit.training.folds import dealt_folds, splits_of
from lvqkit.training.inputs import NoVariationError
from lvqkit.training.seeds import generator

_FOLDS = 3
_ROWS_A_DIMENSION = 12  # for each prototype of a class; with fewer, any model flatters its training rows
_ROWS_A_PARAMETER = 40  # of a class; with more, none does
_EASY = 0.85  # where the class means alone are this accurate, training cannot flatter by much


def cross_fitted(
    otherwise: Array, splits: Iterable[tuple[Array, Array]], answer: Callable[[Array, Array], Array]
) -> Array:
    """For each row, the `answer` of a refit to the other rows of its split. A row that none answers has `otherwise`."""
    answers = otherwise.copy()
    for rows, held in splits:
        with suppress(NoVariationError), collecting():  # the main fit has given any warning that matters
            answers[held] = answer(rows, held)
    return answers


def recalibrated(
    estimator: BaseEstimator, model: Model, objective: Objective, distances: Rows, sizes: Array, groups: Array | None
) -> Model:
    """The model with a calibration from refits that hold rows out, if its training `distances` may flatter it."""
    if not _may_flatter(objective, model.omega, sizes.sum() if groups is None else len(np.unique(groups))):
        return model
    data, block, counts = objective.rows.gather(), distances.gather(), np.bincount(model.prototype_classes)
    folds = dealt_folds(data, groups, counts, _FOLDS)
    if not isinstance(objective, SoftObjective):
        honest = block._replace(X=_held_out_distances(estimator, data, folds, counts, block.X))
        return calibrated(model, LocalRows.split(honest), sizes)
    rng = generator(estimator.random_state)

    def refit_logits(rows: Array, held: Array) -> Array:
        inner, start = estimator._start(objective.on_rows(rows), model.coordinates, rng)
        solution = estimator._solver().solve(inner, start, rng, lambda *_: None)
        return inner.logits(data.X[held], solution.parameters)

    logits = cross_fitted(model.link.logits(block.X, model.prototype_classes), splits_of(folds), refit_logits)
    return sharpened(model, tempering(block._replace(X=logits), sizes))


def _may_flatter(objective: Objective, omega: Array, n_observations: float) -> bool:
    n_classes, width = objective.prototype_classes[-1] + 1, len(objective.variances)
    of_prototypes = width * len(objective.prototype_classes) / n_classes
    if n_observations < _ROWS_A_DIMENSION * of_prototypes:
        return True
    of_local_matrices = omega.size / 2 / n_classes if len(omega) > 1 else 0
    if n_observations >= _ROWS_A_PARAMETER * (of_prototypes + of_local_matrices):
        return False
    means = cluster_means(objective.rows, np.ones(n_classes, dtype=int), width)
    return bool(objective.rows.sum(_weight_at_own_mean, means)[0] < _EASY)


def _weight_at_own_mean(block: Chunk, means: Array) -> Sums:
    nearest = euclidean(block.X, means).argmin(axis=1)
    return (block.weight @ (nearest == block.y),)


def _held_out_distances(
    estimator: BaseEstimator, data: Chunk, folds: Array, counts: Array, on_training: Array
) -> Array:
    """Each row's distances in a refit without it. `data` is in training coordinates."""
    settings = {"scale": "linear", "standardize": False, "calibration": "training", "history": "cost", "verbose": False}
    settings |= {"class_weight": None, "prototypes_per_class": dict(enumerate(counts.tolist()))}
    for name in ("prototype_init", "omega_init"):
        if not isinstance(getattr(estimator, name), str):
            settings[name] = "auto"
    if estimator.get_params().get("n_components"):
        settings["n_components"] = min(estimator.n_components, data.X.shape[1])
    refit = clone(estimator).set_params(**settings)

    def refit_distances(rows: Array, held: Array) -> Array:
        refit.fit(data.X[rows], data.y[rows], data.weight[rows])
        return refit.model_.distances(data.X[held])

    return cross_fitted(on_training, splits_of(folds), refit_distances)
