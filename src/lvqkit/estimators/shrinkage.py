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
from lvqkit.estimators.configured import ConfiguredLVQ, diagonal_of
from lvqkit.training.cross_fitting import Calibration, cross_fit
from lvqkit.training.history import BRIEF
from lvqkit.training.inputs import Classes
from lvqkit.training.splits import Dealing, Sampling, inner_folds

MOST_MIXED = 150  # features. The sum has full rank, so the span of a wide table could not hold it
ANCHOR_BETA = 8.0  # the steepness of the diagonal model's activation
_FOLDS = 3
_ROWS_A_FEATURE = 40  # with more, the training rows do not flatter a model


@dataclass(frozen=True)
class Anchor:
    """The diagonal model that a matrix is drawn towards, on the features that it gives the most relevance."""

    whole: Model  # the diagonal model of all columns
    features: Array  # the indices of the most relevant, rising
    model: Model  # the diagonal model of those features
    data: Chunk  # of those features, with the sample weights
    classes: Classes
    class_weights: Array

    @classmethod
    def of(cls, diagonal: ConfiguredLVQ, data: Chunk, classes: Classes) -> "Anchor":
        """Build the anchor from a GRLVQ that was fitted to all columns of the data."""
        by_relevance = np.argsort(-diagonal.feature_importances_, kind="stable")
        features = np.sort(by_relevance[:MOST_MIXED])
        narrow = data._replace(X=data.X[:, features])
        refit = _fit_clone(diagonal, narrow, classes) if len(features) < data.X.shape[1] else diagonal
        class_weights = classes.class_weights(diagonal.class_weight)
        return cls(diagonal.model_, features, refit.model_, narrow, classes, class_weights)

    def fit(self, estimator: ConfiguredLVQ) -> ConfiguredLVQ:
        """Fit a clone of the estimator, without shrinkage, to the anchor's features."""
        rank = estimator.n_components
        if rank:
            rank = min(rank, len(self.features))
        return _fit_clone(clone(estimator).set_params(shrinkage=0, n_components=rank), self.data, self.classes)

    def shrink(self, model: Model, share: float) -> Model:
        """Blend a model of the anchor's features with this share of the anchor. The blend takes rows of all columns."""
        weight = self.data.weight * self.class_weights[self.data.y]
        blend = blended(model, self.model, share, self.data._replace(weight=weight / weight.sum()), self.classes.sizes)
        active = np.isin(np.arange(self.whole.span.n_features), self.features[blend.span.active])
        return replace(blend, coordinates=replace(self.whole.coordinates, span=Span(active)))


def check_shrinkage(estimator: ConfiguredLVQ, validation: Rows | None) -> None:
    """Refuse a `shrinkage` of 1 or more, and the settings and validation rows that two joined fits cannot take."""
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
    """The estimator fitted without shrinkage, and the model with it, calibrated on held-out rows if rows are few."""
    unshrunk, model = _fit_and_blend(estimator, data, classes)
    if estimator.calibration != "auto" or classes.sizes.sum() >= _ROWS_A_FEATURE * model.span.n_dimensions:
        return unshrunk, model

    def refit_logits(train: Array, test: Array) -> Array:
        training = Chunk(*(part[train] for part in data))
        training_classes, _ = Classes.encode(classes.labels[training.y], training.weight)
        _, refit = _fit_and_blend(estimator, training, training_classes)
        return refit.logits(data.X[test])

    dealing = Dealing(model.coordinates.encode(data.X), np.bincount(model.prototype_classes))
    splits = inner_folds(Sampling(data.y, groups), dealing, _FOLDS)
    weight = data.weight * classes.class_weights(estimator.class_weight)[data.y]
    held_out = cross_fit(Chunk(model.logits(data.X), data.y, weight), splits, refit_logits)
    return unshrunk, Calibration(held_out, classes.sizes).apply(model)


def _fit_and_blend(estimator: ConfiguredLVQ, data: Chunk, classes: Classes) -> tuple[ConfiguredLVQ, Model]:
    """The estimator fitted without shrinkage, and its blend with a diagonal model of the same rows."""
    diagonal = diagonal_of(estimator).set_params(
        beta=ANCHOR_BETA, monotone=True, standardize=estimator.standardize, class_weight=estimator.class_weight
    )
    anchor = Anchor.of(_fit_clone(diagonal, data, classes), data, classes)
    unshrunk = anchor.fit(estimator)
    return unshrunk, anchor.shrink(unshrunk.model_, estimator.shrinkage)


def _fit_clone(estimator: ConfiguredLVQ, data: Chunk, classes: Classes) -> ConfiguredLVQ:
    """Fit a clone to rows that are already on their scale, with no refits for calibration."""
    plain = clone(estimator).set_params(scale="linear", calibration="training")
    return plain.fit(data.X, classes.labels[data.y], data.weight)
