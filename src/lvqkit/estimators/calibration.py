"""Calibration for tables so small or wide that the training rows look far better than new ones."""

import numpy as np
from sklearn.base import BaseEstimator, clone

from lvqkit._base.arrays import Array
from lvqkit.core.calibration import calibrated
from lvqkit.core.metrics.diagonal import euclidean
from lvqkit.core.model import Model
from lvqkit.core.objective import Objective
from lvqkit.core.rows import Chunk, LocalRows, Rows, Sums
from lvqkit.core.soft_objective import SoftObjective
from lvqkit.core.starts import cluster_means
from lvqkit.training.cross_fitting import Calibration, cross_fit
from lvqkit.training.inputs import generator
from lvqkit.training.splits import Dealing, Sampling, Split, inner_folds

_FOLDS = 3
_ROWS_A_DIMENSION = 12  # for each prototype of a class; with fewer, any model flatters its training rows
_ROWS_A_PARAMETER = 40  # of a class; with more, none does
_EASY = 0.85  # where the class means alone are this accurate, training cannot flatter by much


def recalibrated(
    estimator: BaseEstimator, model: Model, objective: Objective, distances: Rows, sizes: Array, groups: Array | None
) -> Model:
    """The model with a calibration from refits that hold rows out, if its training `distances` may flatter it."""
    if not _may_flatter(objective, model.omega, sizes.sum() if groups is None else len(np.unique(groups))):
        return model
    data, block, counts = objective.rows.gather(), distances.gather(), np.bincount(model.prototype_classes)
    splits = inner_folds(Sampling(data.y, groups), Dealing(data.X, counts), _FOLDS)
    if not isinstance(objective, SoftObjective):
        honest = _held_out_distances(estimator, data, splits, counts, block)
        return calibrated(model, LocalRows.split(honest), sizes)
    rng = generator(estimator.random_state)

    def refit_logits(rows: Array, held: Array) -> Array:
        inner, start = estimator._start(objective.on_rows(rows), model.coordinates, rng)
        solution = estimator._solver().solve(inner, start, rng, lambda *_: None)
        return inner.logits(data.X[held], solution.parameters)

    on_training = block._replace(X=model.link.logits(block.X, model.prototype_classes))
    return Calibration(cross_fit(on_training, splits, refit_logits), sizes).apply(model)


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
    estimator: BaseEstimator, data: Chunk, splits: list[Split], counts: Array, on_training: Chunk
) -> Chunk:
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

    return cross_fit(on_training, splits, refit_distances)
