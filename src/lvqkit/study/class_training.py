"""The papers' pipeline in a study: a selection reads a trained LVQ model, and another is trained on what it selects."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.relevance import separating_shares
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.state import with_fields
from lvqkit.plan.models import selector_of
from lvqkit.plan.options import Plan
from lvqkit.resampling.refits import as_chosen, fit_on, fitting_counts, uncalibrated
from lvqkit.resampling.sample import Sample
from lvqkit.selection.base import select_in
from lvqkit.selection.selected_model import calibration_after_selection
from lvqkit.study.class_decision import with_decision
from lvqkit.study.preparation import Prepared
from lvqkit.study.task import ALL, Fit, Task, mask_of, panel_sizes
from lvqkit.training.inputs import NoVariationError


@dataclass(frozen=True, kw_only=True)
class TrainedFit(Fit):
    """A fit of a trained classifier."""

    unfitted: BaseEstimator  # the classifier for all features

    def alternatives(self, task: Task, prepared: Prepared) -> dict[str | int, Fit]:
        """The classifier of all features (under `ALL`) and, unless the user named the model, of its best few."""
        plan = task.plan
        train = prepared.for_model
        of_all = self._of_all_features(plan, prepared)
        every = np.ones(prepared.n_features, dtype=bool)
        fits: dict[str | int, Fit] = {ALL: Fit(every, _for_comparison(of_all, train, plan) if plan.select else of_all)}
        order = np.lexsort((-separating_shares(of_all.model_, train.chunk), ~prepared.is_included))
        for size in panel_sizes(prepared) if plan.averages else ():
            features = np.sort(order[:size])
            try:
                classifier = _for_comparison(fit_on(self.unfitted, train, features), train.columns(features), plan)
            except NoVariationError:
                classifier = None
            fits[size] = Fit(mask_of(features, prepared.n_features), classifier)
        return fits

    def refitter(self, task: Task) -> Callable[[Sample, Array], Array]:
        """A function that retrains the classifier on some rows of a sample of its features, and gives relevances."""
        return partial(_retrained_relevances, as_chosen(self.estimator), task.plan.select)

    def _of_all_features(self, plan: Plan, prepared: Prepared) -> FittedLVQ:
        """The fitted classifier of all features. The selection's own serves if it was trained on the same values."""
        train = prepared.for_model
        if not plan.select:
            return self.estimator
        saw_other_values = prepared.for_selection.covariates is not None or train.is_paired or train.weighs_columns
        if self.selection and self.selection.noise and not saw_other_values:
            return self.selection.noise.estimator
        return train.fit(self.unfitted)


def fit_trained(plan: Plan, first: BaseEstimator, last: BaseEstimator, prepared: Prepared, in_full: bool) -> TrainedFit:
    """Select features by the classifier `first`, if the plan selects, and train and calibrate `last` on them."""
    train = prepared.for_model
    if not plan.select:
        support = np.ones(prepared.n_features, dtype=bool)
        return TrainedFit(support, _calibrated(train.fit(last), support, train, plan), unfitted=first)
    selection = select_in(selector_of(plan, first, last, prepared.included, in_full), prepared.for_selection, train)
    classifier = selection.estimator and _calibrated(selection.estimator, selection.support, train, plan)
    return TrainedFit(selection.support, classifier, selection, unfitted=first)


def _calibrated(classifier: FittedLVQ, support: Array, sample: Sample, plan: Plan) -> FittedLVQ:
    """Calibrate a classifier of the features in the mask `support` by cross-fitting, and give it the plan's cut-off."""
    calibration = calibration_after_selection(classifier, support, sample, plan.seed)
    calibrated = with_fields(classifier, model_=calibration.apply(classifier.model_))
    return with_decision(calibrated, calibration.held_out._replace(X=calibration.logits), sample, plan)


def _for_comparison(classifier: FittedLVQ, train: Sample, plan: Plan) -> FittedLVQ:
    """A classifier that is scored beside the study's own: calibrated only if the plan asks for a cut-off.

    Only its AUC and its predicted classes are reported. Calibration changes neither, unless the cut-off is set for a
    sensitivity or a specificity.
    """
    if not plan.moves_cutoff:
        return classifier
    return _calibrated(classifier, np.ones(train.X.shape[1], dtype=bool), train, plan)


def _retrained_relevances(estimator: BaseEstimator, was_selected: bool, sample: Sample, rows: Array) -> Array:
    """Train a classifier on these rows, and give each feature's share in separating its prototypes."""
    part = sample.take(rows)
    if was_selected:  # as that model was fitted
        part = part.with_equal_columns
    try:
        return separating_shares(part.fit(uncalibrated(fitting_counts(estimator, part))).model_, part.chunk)
    except NoVariationError:  # a rare indicator may be all zeros in these rows
        return np.zeros(sample.X.shape[1])
