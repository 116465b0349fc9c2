"""A matrix that is drawn towards a weight for each feature, which few rows estimate far better."""

import contextlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from lvqkit._base.alerts import collecting
from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_choice, check_number
from lvqkit.core.blend import blended
from lvqkit.core.calibration import sharpened, tempering
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Block, Rows
from lvqkit.estimators.base import BaseLVQ
from lvqkit.training.folds import dealt_folds, held_out_masks
from lvqkit.training.inputs import Classes, NoVariationError

MOST_MIXED = 150  # features. The sum has full rank, so the span of a wide table could not hold it
ANCHOR_BETA = 8.0
_FOLDS, _ROWS_A_FEATURE = 3, 40


@dataclass(frozen=True)
class Anchor:
    """The diagonal model, on the features that it gives the most relevance."""

    whole: Model
    features: Array
    model: Model
    data: Block  # of those features, with the sample weights
    classes: Classes
    factors: Array  # the class weights

    @classmethod
    def of(cls, diagonal: BaseLVQ, data: Block, classes: Classes) -> "Anchor":
        """From a GRLVQ that was fitted to all columns of the data."""
        features = np.sort(np.argsort(-diagonal.feature_importances_, kind="stable")[:MOST_MIXED])
        narrow, refit = data._replace(X=data.X[:, features]), diagonal
        if len(features) < data.X.shape[1]:
            refit = _fitted(diagonal, narrow, classes)
        return cls(
            diagonal.model_, features, refit.model_, narrow, classes, classes.class_weights(diagonal.class_weight)
        )

    def fit(self, estimator: BaseLVQ) -> BaseLVQ:
        """A clone without shrinkage, on the anchor's features."""
        rank = estimator.n_components and min(estimator.n_components, len(self.features))
        return _fitted(clone(estimator).set_params(shrinkage=0, n_components=rank), self.data, self.classes)

    def shrink(self, model: Model, share: float) -> Model:
        """For rows with all columns."""
        weight = self.data.weight * self.factors[self.data.y]
        blend = blended(model, self.model, share, self.data._replace(weight=weight / weight.sum()), self.classes.sizes)
        active = np.isin(np.arange(self.whole.span.n_features), self.features[blend.span.active])
        return replace(blend, coordinates=replace(self.whole.coordinates, span=Span(active)))


class ShrinkingLVQ(BaseLVQ):
    def _diagonal(self, **settings: Any) -> BaseLVQ:
        raise NotImplementedError

    def _fit_rows(
        self, raw: Rows, classes: Classes, groups: Array | None, dtype: type, validation: Rows | None
    ) -> None:
        if not check_number("shrinkage", self.shrinkage):
            super()._fit_rows(raw, classes, groups, dtype, validation)
            return
        self._check_shrinkage(validation)
        steps, raw = self._scaled(raw)
        own, model = self._shrunk(data := raw.gather(), classes)
        if self.calibration == "auto" and classes.sizes.sum() < _ROWS_A_FEATURE * model.span.n_dimensions:
            model = sharpened(model, self._tempering(model, data, classes, groups))
        self._keep(model.after(*steps), classes, own.history_, None)
        self.regularization_ = own.regularization_

    def _check_shrinkage(self, validation: Rows | None) -> None:
        check_choice("calibration", self.calibration, ("auto", "training"))
        if self.shrinkage >= 1:
            raise ValueError("shrinkage must be below 1. At 1 the model would be GRLVQ.")
        has_start = not (isinstance(self.prototype_init, str) and isinstance(self.omega_init, str))
        if self.sparsity or has_start or validation is not None or self.history != "cost":
            raise ValueError(
                "shrinkage joins two fits, so it takes no sparsity, no array as a start, no X_val and no history "
                "beyond the cost. Leave them out, or set shrinkage=0."
            )

    def _shrunk(self, data: Block, classes: Classes) -> tuple[BaseLVQ, Model]:
        shared = {"standardize": self.standardize, "class_weight": self.class_weight}
        diagonal = _fitted(self._diagonal(beta=ANCHOR_BETA, monotone=True, **shared), data, classes)
        own = (anchor := Anchor.of(diagonal, data, classes)).fit(self)
        return own, anchor.shrink(own.model_, self.shrinkage)

    def _tempering(self, model: Model, data: Block, classes: Classes, groups: Array | None) -> float:
        encoded, logits = data._replace(X=model.coordinates.encode(data.X)), model.logits(data.X)
        for held in held_out_masks(dealt_folds(encoded, groups, np.bincount(model.prototype_classes), _FOLDS)):
            train = Block(*(part[~held] for part in data))
            with contextlib.suppress(NoVariationError), collecting():  # the main fit has given any that matter
                refit = self._shrunk(train, Classes.encode(classes.labels[train.y], train.weight)[0])[1]
                logits[held] = refit.logits(data.X[held])
        weight = data.weight * classes.class_weights(self.class_weight)[data.y]
        return tempering(Block(logits, data.y, weight), classes.sizes)


def _fitted(estimator: BaseLVQ, data: Block, classes: Classes) -> BaseLVQ:
    part = clone(estimator).set_params(scale="linear", calibration="training")
    return part.fit(data.X, classes.labels[data.y], data.weight)
