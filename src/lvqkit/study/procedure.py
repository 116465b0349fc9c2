"""The whole procedure on one set of rows: prepare, select and train."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.evaluation.scores import Answers
from lvqkit.plan.models import classifier_of, procedure_of
from lvqkit.plan.options import MULTICENTRE, Plan
from lvqkit.plan.roles import Places
from lvqkit.selection.base import BaseSelector
from lvqkit.study.calibration import finished
from lvqkit.study.comparators import by_classifier, by_covariates, by_logistic, by_shares
from lvqkit.study.preparation import Preparation
from lvqkit.tables.schema import COVARIATE
from lvqkit.training.inputs import NoVariationError
from lvqkit.validation.design import is_paired
from lvqkit.validation.inner import fit_on
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split

_LEADING = 5  # features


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

    @property
    def on_all(self) -> FittedLVQ | None:
        """The model of all features that a selection read."""
        return getattr(self.fitted, "full_estimator_", None)


@dataclass(frozen=True)
class Fold:
    """What a fold's fit selected, and what it and the models beside it say of the held-out rows."""

    support: Array
    used: Array
    answers: dict[str, Answers]


def fit_procedure(plan: Plan, places: Places, raw: Sample, in_full: bool) -> tuple[Fit, Sample]:
    """Also gives the rows as the classifier saw them."""
    preparation, prepared = Preparation.fit(raw, plan, places)
    train = prepared.for_model
    procedure = procedure_of(plan, places.included, int(raw.units.max()) + 1, in_full)
    if not isinstance(procedure, BaseSelector):
        return Fit(preparation, train.fit(procedure)), train
    selector = procedure._fit_prepared(prepared.for_selection, train)
    if plan.model == MULTICENTRE and selector.support_.any():
        selector = selector._with_classifier(fit_on(classifier_of(plan), train, np.flatnonzero(selector.support_)))
    return Fit(preparation, selector), train


def run_fold(plan: Plan, places: Places, sample: Sample, split: Split | None, compares: bool = True) -> Any:
    """A `Fold` or, without a split, the `Fit` to all rows."""
    raw = sample if split is None else sample.take(split[0])
    fit, train = fit_procedure(plan, places, raw, in_full=split is None)
    if fit.classifier is not None:
        fit = replace(fit, model=finished(fit.classifier, fit.support, train, plan))
    if split is None:
        return fit
    unseen = sample.take(split[1])
    prepared = fit.preparation.apply(unseen)
    X = prepared.for_model.X
    answers = {"result": _answers(fit, train, X, plan)}
    if not compares:
        return Fold(fit.support, fit.used, answers)
    answers["logistic"] = by_logistic(train, X, plan)
    if plan.select:
        saw_residuals = prepared.for_selection.covariates is not None or is_paired(raw) or plan.model == MULTICENTRE
        on_all = train.fit(classifier_of(plan)) if fit.on_all is None or saw_residuals else fit.on_all
        answers["all"] = by_classifier(on_all, train, X, plan)
    if len(covariates := places.having(COVARIATE)):
        answers["covariates"] = by_covariates(raw.columns(covariates), unseen.X[:, covariates], plan)
    return Fold(fit.support, fit.used, answers)


def _answers(fit: Fit, train: Sample, X: Array, plan: Plan) -> Answers:
    """A fold that selected nothing still predicts, from its leading features: its ties would decide the score."""
    model, support = fit.model, fit.support
    if model is None:
        order = np.lexsort((fit.fitted.ranking_, getattr(fit.fitted, "q_values_", fit.fitted.ranking_)))
        support = np.isin(np.arange(len(support)), order[:_LEADING])
        try:
            fitted = fit_on(classifier_of(replace(plan, sparsity=None)), train, np.flatnonzero(support))
        except NoVariationError:
            return by_shares(train, X, plan)
        model = finished(getattr(fitted, "best_estimator_", fitted), support, train, plan)
    return Answers(model.probabilities(X[:, support]), model.predict(X[:, support]))
