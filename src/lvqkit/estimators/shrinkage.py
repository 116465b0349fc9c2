"""A matrix that is drawn towards a weight for each feature, which few rows estimate far better."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_choice
from lvqkit._base.errors import InputError
from lvqkit.core.blend import blended
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk, Rows
from lvqkit.estimators.configured import ConfiguredLVQ
from lvqkit.training.cross_fitting import Calibration, cross_fit
from lvqkit.training.history import BRIEF
from lvqkit.training.inputs import Classes
from lvqkit.training.splits import Dealing, Sampling, inner_folds

MOST_MIXED = 150  # features. The sum has full rank, so the span of a wide table could not hold it
ANCHOR_BETA = 8.0
_FOLDS, _ROWS_A_FEATURE = 3, 40


@dataclass(frozen=True)
class Anchor:
    """The diagonal model, on the features that it gives the most relevance."""

    whole: Model
    features: Array
    model: Model
    data: Chunk  # of those features, with the sample weights
    classes: Classes
    factors: Array  # the class weights

    @classmethod
    def of(cls, diagonal: ConfiguredLVQ, data: Chunk, classes: Classes) -> "Anchor":
        """From a GRLVQ that was fitted to all columns of the data."""
        features = np.sort(np.argsort(-diagonal.feature_importances_, kind="stable")[:MOST_MIXED])
        narrow, refit = data._replace(X=data.X[:, features]), diagonal
        if len(features) < data.X.shape[1]:
            refit = _fitted(diagonal, narrow, classes)
        return cls(
            diagonal.model_, features, refit.model_, narrow, classes, classes.class_weights(diagonal.class_weight)
        )

    def fit(self, estimator: ConfiguredLVQ) -> ConfiguredLVQ:
        """A clone without shrinkage, on the anchor's features."""
        rank = estimator.n_components and min(estimator.n_components, len(self.features))
        return _fitted(clone(estimator).set_params(shrinkage=0, n_components=rank), self.data, self.classes)

    def shrink(self, model: Model, share: float) -> Model:
        """For rows with all columns."""
        weight = self.data.weight * self.factors[self.data.y]
        blend = blended(model, self.model, share, self.data._replace(weight=weight / weight.sum()), self.classes.sizes)
        active = np.isin(np.arange(self.whole.span.n_features), self.features[blend.span.active])
        return replace(blend, coordinates=replace(self.whole.coordinates, span=Span(active)))


def check_shrinkage(estimator: ConfiguredLVQ, validation: Rows | None) -> None:
    check_choice("calibration", estimator.calibration, ("auto", "training"))
    if estimator.shrinkage >= 1:
        raise InputError("shrinkage must be below 1. At 1 the model would be GRLVQ.")
    has_start = not (isinstance(estimator.prototype_init, str) and isinstance(estimator.omega_init, str))
    if estimator.sparsity or has_start or validation is not None or estimator.history not in BRIEF:
        raise InputError(
            "shrinkage joins two fits, so it takes no sparsity, no array as a start, no X_val and no history "
            "beyond the cost. Leave them out, or set shrinkage=0."
        )


def shrunk(
    estimator: ConfiguredLVQ, data: Chunk, classes: Classes, groups: Array | None
) -> tuple[ConfiguredLVQ, Model]:
    """The fit without shrinkage, and the calibrated model with it."""
    unshrunk, model = _joined(estimator, data, classes)
    if estimator.calibration != "auto" or classes.sizes.sum() >= _ROWS_A_FEATURE * model.span.n_dimensions:
        return unshrunk, model

    def refit_logits(rows: Array, held: Array) -> Array:
        train = Chunk(*(part[rows] for part in data))
        train_classes, _ = Classes.encode(classes.labels[train.y], train.weight)
        _, refit = _joined(estimator, train, train_classes)
        return refit.logits(data.X[held])

    dealing = Dealing(model.coordinates.encode(data.X), np.bincount(model.prototype_classes))
    splits = inner_folds(Sampling(data.y, groups), dealing, _FOLDS)
    weight = data.weight * classes.class_weights(estimator.class_weight)[data.y]
    held_out = cross_fit(Chunk(model.logits(data.X), data.y, weight), splits, refit_logits)
    return unshrunk, Calibration(held_out, classes.sizes).apply(model)


def _joined(estimator: ConfiguredLVQ, data: Chunk, classes: Classes) -> tuple[ConfiguredLVQ, Model]:
    diagonal = estimator._diagonal().set_params(
        beta=ANCHOR_BETA, monotone=True, standardize=estimator.standardize, class_weight=estimator.class_weight
    )
    anchor = Anchor.of(_fitted(diagonal, data, classes), data, classes)
    unshrunk = anchor.fit(estimator)
    return unshrunk, anchor.shrink(unshrunk.model_, estimator.shrinkage)


def _fitted(estimator: ConfiguredLVQ, data: Chunk, classes: Classes) -> ConfiguredLVQ:
    part = clone(estimator).set_params(scale="linear", calibration="training")
    return part.fit(data.X, classes.labels[data.y], data.weight)
