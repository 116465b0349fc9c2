"""Calibration for tables so small or wide that the training rows look far better than new ones."""

import numpy as np
from sklearn.base import clone

from lvqkit._base.arrays import Array
from lvqkit.core.calibration import calibrated
from lvqkit.core.metrics.diagonal import euclidean
from lvqkit.core.model import Model
from lvqkit.core.objective import Objective
from lvqkit.core.rows import Chunk, LocalRows, Rows, Sums
from lvqkit.core.soft_objective import SoftObjective
from lvqkit.core.starts import cluster_means
from lvqkit.estimators.configured import ConfiguredLVQ, solver_of, start_of
from lvqkit.training.cross_fitting import Calibration, cross_fit
from lvqkit.training.inputs import generator
from lvqkit.training.splits import Dealing, Sampling, Split, inner_folds

_FOLDS = 3
_ROWS_A_DIMENSION = 12  # for each prototype of a class; with fewer, any model flatters its training rows
_ROWS_A_PARAMETER = 40  # of a class; with more, none does
_EASY = 0.85  # where the class means alone are this accurate, training cannot flatter by much


def recalibrated(
    estimator: ConfiguredLVQ, model: Model, objective: Objective, distances: Rows, sizes: Array, groups: Array | None
) -> Model:
    """The model with a calibration from refits that hold rows out, if its training `distances` may flatter it."""
    n_observations = sizes.sum() if groups is None else len(np.unique(groups))
    if not _may_flatter(objective, model.omega, n_observations):
        return model
    data = objective.rows.gather()
    training_distances = distances.gather()
    n_prototypes = np.bincount(model.prototype_classes)
    splits = inner_folds(Sampling(data.y, groups), Dealing(data.X, n_prototypes), _FOLDS)
    if not isinstance(objective, SoftObjective):
        held_out_distances = _held_out_distances(estimator, data, splits, n_prototypes, training_distances)
        return calibrated(model, LocalRows.split(held_out_distances), sizes)
    rng = generator(estimator.random_state)

    def refit_logits(train: Array, test: Array) -> Array:
        fold_objective, start = start_of(estimator, objective.on_rows(train), model.coordinates, rng)
        assert isinstance(fold_objective, SoftObjective)
        solution = solver_of(estimator).solve(fold_objective, start, rng, lambda *_: None)
        return fold_objective.logits(data.X[test], solution.parameters)

    training_logits = training_distances._replace(X=model.link.logits(training_distances.X, model.prototype_classes))
    held_out_logits = cross_fit(training_logits, splits, refit_logits)
    return Calibration(held_out_logits, sizes).apply(model)


def _may_flatter(objective: Objective, omega: Array, n_observations: float) -> bool:
    """Whether there are so few observations for each parameter of a class that the training rows may look too good.

    Between too few and plenty, it depends on how well the class means alone part the classes.
    """
    n_classes = objective.prototype_classes[-1] + 1
    width = len(objective.variances)
    n_prototype_parameters = width * len(objective.prototype_classes) / n_classes
    if n_observations < _ROWS_A_DIMENSION * n_prototype_parameters:
        return True
    n_local_parameters = omega.size / 2 / n_classes if len(omega) > 1 else 0
    if n_observations >= _ROWS_A_PARAMETER * (n_prototype_parameters + n_local_parameters):
        return False
    means = cluster_means(objective.rows, np.ones(n_classes, dtype=int), width)
    (accuracy,) = objective.rows.sum(_nearest_mean_accuracy, means)
    return bool(accuracy < _EASY)


def _nearest_mean_accuracy(chunk: Chunk, means: Array) -> Sums:
    """The total weight of the rows whose nearest class mean is that of their own class."""
    nearest = euclidean(chunk.X, means).argmin(axis=1)
    return (chunk.weight @ (nearest == chunk.y),)


def _held_out_distances(
    estimator: ConfiguredLVQ, data: Chunk, splits: list[Split], n_prototypes: Array, training_distances: Chunk
) -> Chunk:
    """Each row's distances to the prototypes of a refit without it. `data` is in training coordinates."""
    settings = {
        "scale": "linear",
        "standardize": False,
        "calibration": "training",
        "history": "cost",
        "verbose": False,
        "class_weight": None,  # the rows' weights include it
        "prototypes_per_class": dict(enumerate(n_prototypes.tolist())),
    }
    for name in ("prototype_init", "omega_init"):
        if not isinstance(getattr(estimator, name), str):
            settings[name] = "auto"
    n_components = estimator.get_params().get("n_components")
    if n_components:
        settings["n_components"] = min(n_components, data.X.shape[1])
    refit = clone(estimator).set_params(**settings)

    def refit_distances(train: Array, test: Array) -> Array:
        refit.fit(data.X[train], data.y[train], data.weight[train])
        return refit.model_.distances(data.X[test])

    return cross_fit(training_distances, splits, refit_distances)
