"""The whole procedure on one set of rows: prepare, select and train."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.plan.models import classifier_of, procedure_of
from lvqkit.plan.options import MULTICENTRE, Plan
from lvqkit.plan.roles import Places
from lvqkit.selection.base import BaseSelector
from lvqkit.study.calibration import finished
from lvqkit.study.preparation import Preparation, Prepared
from lvqkit.validation.inner import fit_on
from lvqkit.validation.sample import Sample


@dataclass(frozen=True)
class Fit:
    preparation: Preparation
    fitted: BaseEstimator  # a selector or a classifier, for prepared rows
    model: Model | None = None  # the classifier's, with its calibration and its cut-off

    @property
    def support(self) -> Array:
        return getattr(self.fitted, "support_", np.ones(self.fitted.n_features_in_, dtype=bool))

    @property
    def classifier(self) -> FittedLVQ | None:
        """Of the features in `support`."""
        classifier = getattr(self.fitted, "estimator_", self.fitted)
        return getattr(classifier, "best_estimator_", classifier)

    @property
    def used(self) -> Array:
        """A mask of the features that the classifier has kept."""
        used = self.support.copy()
        if self.model is not None:
            used[self.support] = self.model.span.active
        return used

    def finished(self, train: Sample, plan: Plan) -> "Fit":
        """With its `model`."""
        return (
            self
            if self.classifier is None
            else replace(self, model=finished(self.classifier, self.support, train, plan))
        )

    @property
    def on_all(self) -> FittedLVQ | None:
        """The model of all features that a selection read."""
        return getattr(self.fitted, "full_estimator_", None)


def fit_procedure(plan: Plan, places: Places, raw: Sample, in_full: bool) -> tuple[Fit, Prepared]:
    """Also gives the rows as it saw them."""
    preparation, prepared = Preparation.fit(raw, plan, places)
    return Fit(preparation, fit_prepared(plan, places.included, prepared, in_full)), prepared


def fit_prepared(plan: Plan, included: tuple[int, ...], prepared: Prepared, in_full: bool) -> BaseEstimator:
    train = prepared.for_model
    procedure = procedure_of(plan, included, int(train.units.max()) + 1, in_full)
    if not isinstance(procedure, BaseSelector):
        return train.fit(procedure)
    selector = procedure._fit_prepared(prepared.for_selection, train)
    if plan.model == MULTICENTRE and selector.support_.any():
        selector = selector._with_classifier(fit_on(classifier_of(plan), train, np.flatnonzero(selector.support_)))
    return selector
