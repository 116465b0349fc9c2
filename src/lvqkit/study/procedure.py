"""The procedure on one set of prepared rows: choose a model, select features and calibrate."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.averaging.discriminant import Discriminant
from lvqkit.averaging.projection import Projection
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.parallel.threads import row_threads
from lvqkit.plan.models import classifier_of, final_classifier, search_of, selector_of
from lvqkit.plan.options import Plan
from lvqkit.selection.summary import Selection
from lvqkit.study.calibration import calibrate_averaged, calibrate_trained
from lvqkit.study.preparation import Prepared
from lvqkit.tuning.choice import choose


@dataclass(frozen=True)
class Fit:
    """The result of the procedure. The model is either averaged (`discriminant`) or trained (`estimator`)."""

    support: Array  # a mask of the features that the classifier reads
    classifier: FittedLVQ | None  # calibrated, and with its cut-off; None if nothing was selected
    selection: Selection | None = None  # if the model needed one
    selecting: FittedLVQ | None = None  # the model of all features that a Nafes selection read
    estimator: BaseEstimator | None = None  # not fitted
    discriminant: Discriminant | None = None
    projection: Projection | None = None  # the averaged model's lists of every size
    reason: str | None = None  # why the model is averaged or trained, if that was open

    @property
    def optimism(self) -> float:
        return 0.0 if self.discriminant is None else self.discriminant.optimism

    @property
    def used(self) -> Array:
        """A mask of the features that the classifier has kept. A sparse one drops some."""
        used = self.support.copy()
        if self.classifier is not None:
            used[self.support] = self.classifier.model_.span.active
        return used


def fit_procedure(plan: Plan, prepared: Prepared, in_full: bool = False) -> Fit:
    """Fit the plan's model. Unless `in_full`, what only a report would show is skipped."""
    train = prepared.for_model
    if not plan.averages:
        last = final_classifier(plan, int(train.units.max()) + 1)
        return _fit_trained(plan, classifier_of(plan), last, prepared, in_full)
    choice = choose(train, prepared.is_ranked, search_of(plan))
    if choice.trained is not None:
        fit = _fit_trained(plan, choice.trained, choice.trained, prepared, in_full)
        if fit.classifier is not None:
            return replace(fit, reason=choice.reason)
    with row_threads():
        projection = Projection.fit(choice.average, prepared.is_included, plan.panel_size or 0)
    reason = choice.reason if choice.trained is None else None
    return replace(_fit_averaged(plan, projection, prepared, in_full), projection=projection, reason=reason)


def _fit_averaged(plan: Plan, projection: Projection, prepared: Prepared, in_full: bool) -> Fit:
    selection = None
    if not plan.select:
        discriminant = Discriminant.of_all(projection.average)
    elif plan.panel != "auto":
        discriminant = projection.discriminant(plan.panel_size or projection.short_size)
    else:  # each member has to beat shuffled copies, which takes a trained model
        selector = selector_of(plan, classifier_of(plan), classifier_of(plan), prepared.included, in_full)
        selection = selector._fit_prepared(prepared.for_selection, prepared.for_model if in_full else None)._summary()
        if not selection.support.any():
            return Fit(selection.support, None, selection)
        discriminant = projection.of_members(selection.support)
    support = np.isin(np.arange(len(prepared.is_included)), discriminant.features)
    classifier = calibrate_averaged(discriminant, prepared.for_model, plan)
    return Fit(support, classifier, selection, discriminant=discriminant)


def _fit_trained(plan: Plan, first: BaseEstimator, last: BaseEstimator, prepared: Prepared, in_full: bool) -> Fit:
    """The papers' pipeline: a selection reads the model `first`, and `last` is trained on what it selects."""
    train = prepared.for_model
    if not plan.select:
        support = np.ones(train.X.shape[1], dtype=bool)
        return Fit(support, calibrate_trained(train.fit(last), support, train, plan), estimator=first)
    selector = selector_of(plan, first, last, prepared.included, in_full)
    selector = selector._fit_prepared(prepared.for_selection, train)
    selection = selector._summary()
    classifier = selector.estimator_ and calibrate_trained(selector.estimator_, selection.support, train, plan)
    return Fit(selection.support, classifier, selection, getattr(selector, "full_estimator_", None), first)
