"""Backward elimination by the rise in cost."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.losses.base import Loss
from lvqkit.core.model import Model
from lvqkit.core.rows import row_slices
from lvqkit.estimators.configured import loss_of
from lvqkit.resampling.refits import fit_on, lvq_of, model_of, rough_settings, with_settings
from lvqkit.resampling.sample import Sample

_RIDGE = 1.0  # on standardised data; with much less, correlated features each look dispensable until too late
NARROW = 30  # features, from which on they are dropped one at a time
_ROWS_A_PROTOTYPE = 30


@dataclass(frozen=True)
class Panel:
    """A classifier fitted to some features, and what its cost says about them."""

    features: Array
    fitted: BaseEstimator
    model: Model
    loss: Loss
    X: Array
    y: Array
    weight: Array  # sample and class weights together, summing to 1

    @classmethod
    def fit(cls, estimator: BaseEstimator, sample: Sample, features: Array) -> "Panel":
        """Fit a clone of the estimator to these features."""
        fitted = fit_on(estimator, sample, features)
        lvq = lvq_of(fitted)
        y = sample.outcome.strata
        weight = sample.weight_or_ones * sample.classes.class_weights(lvq.class_weight)[y]
        model = model_of(fitted, len(features))
        return cls(features, fitted, model, loss_of(lvq), sample.X[:, features], y, weight / weight.sum())

    @property
    def cost(self) -> float:
        """The mean loss on the training rows, without the penalty, which depends on the number of features."""
        return self.loss(self.model.distances(self.X), self.model.prototype_classes, self.y, self.weight)[0]

    @property
    def log_loss(self) -> float:
        """The cross-entropy on the training rows. Unlike the cost, it can be compared between any two fits."""
        of_true_class = self.model.probabilities(self.X)[np.arange(len(self.y)), self.y]
        return float(-self.weight @ np.log(of_true_class + 1e-12))

    def rises(self) -> Array:
        """For each feature, the rise in cost if its ridge regression on the others took its place.

        That moves rows and prototypes by the regression's residuals along one axis, so one fit scores every feature.
        Constant features get −∞.
        """
        model = self.model
        Z = model.coordinates.standardize(self.X)
        points = np.vstack((Z, model.span.expand(model.prototypes))) - model.coordinates.standard.middle
        residuals, of_prototypes = np.split(_ridge_residuals(points[: len(Z)], self.weight, points), [len(Z)])
        costs = np.zeros(Z.shape[1])
        for rows in row_slices(*Z.shape):
            right, wrong = np.full((2, *Z[rows].shape), np.inf)
            for k, c in enumerate(model.prototype_classes):
                side = model.side(np.array([k]))
                changed = model.metric.after_moves(Z[rows], side, residuals[rows], of_prototypes[k], model.span)
                np.minimum(right, changed, out=right, where=(self.y[rows] == c)[:, None])
                np.minimum(wrong, changed, out=wrong, where=(self.y[rows] != c)[:, None])
            costs += self.weight[rows] @ self.loss.of_winners(right, wrong)
        return np.where(model.span.active, costs - self.cost, -np.inf)


def _ridge_residuals(Z: Array, weight: Array, points: Array) -> Array:
    """The residuals of `points` from a ridge regression of each column of Z on all its other columns.

    For column i that is (Px)_i / P_ii, with P = (the correlation matrix + ridge)⁻¹.
    """
    root = Z * np.sqrt(weight)[:, None]
    scale = np.linalg.norm(root, axis=0)
    scale[scale == 0] = 1.0
    root = root / scale
    points = points / scale
    if Z.shape[1] <= len(Z):
        precision = np.linalg.inv(root.T @ root + _RIDGE * np.eye(Z.shape[1]))
        return points @ precision * (scale / precision.diagonal())
    # Woodbury's identity keeps wide data to matrices of rows x rows.
    solved = np.linalg.inv(root @ root.T + _RIDGE * np.eye(len(Z))) @ root
    return (points - (points @ root.T) @ solved) * (scale / (1 - np.vecdot(root.T, solved.T)))


def panel_sizes(n_features: int, wanted: int | None) -> list[int]:
    """The sizes to try, falling: halved while above 500, less a fifth while above 30, and then one by one."""
    sizes = [n_features]
    while (size := sizes[-1]) > 1:
        if size > 500:
            sizes.append(size // 2)
        elif size > NARROW:
            sizes.append(max(NARROW, size - size // 5))
        else:
            sizes.append(size - 1)
    return sorted({*sizes, wanted or n_features}, reverse=True)


def for_elimination(estimator: BaseEstimator, sample: Sample, size: int, most_prototypes: int) -> BaseEstimator:
    """A quick clone for judging a panel of this size.

    Unless the user chose, it has a stronger penalty, for steadier rises in cost. For few features it has up to three
    prototypes a class, so that a feature is also kept for the bends that it gives the border.
    """
    lvq = lvq_of(estimator)
    settings = rough_settings(estimator)
    if lvq.regularization == "auto":
        settings["regularization"] = 0.1 / min(lvq.n_components or size, size, len(sample.y) - 1)
    if size <= NARROW and lvq.prototypes_per_class == 1:
        room = int(sample.classes.n_rows.min()) // _ROWS_A_PROTOTYPE
        settings["prototypes_per_class"] = max(1, min(3, most_prototypes, room))
    return with_settings(estimator, **settings)


def eliminate(
    estimator: BaseEstimator, sample: Sample, sizes: list[int], included: Array, most_prototypes: int
) -> Iterator[tuple[Panel, Array]]:
    """Backward elimination. Yields for each size the refitted panel, and its features from most to least needed."""
    ordered = np.arange(sample.X.shape[1])
    for size in sizes:
        panel = Panel.fit(for_elimination(estimator, sample, size, most_prototypes), sample, np.sort(ordered[:size]))
        ordered = panel.features[np.lexsort((-panel.rises(), ~included[panel.features]))]
        yield panel, ordered
