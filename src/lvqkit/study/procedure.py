"""The whole procedure on one set of rows: prepare, select and train."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.estimators.classifiers import GMLVQ
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.evaluation.diagnostics import Answers
from lvqkit.evaluation.logistic import logistic_probabilities
from lvqkit.plan.models import classifier_of, procedure_of
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places
from lvqkit.selection.base import BaseSelector
from lvqkit.study.calibration import assumed_shares, finished
from lvqkit.study.preparation import Preparation
from lvqkit.tables.schema import COVARIATE
from lvqkit.training.inputs import NoVariationError
from lvqkit.validation.design import is_paired
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split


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
    def on_all(self) -> FittedLVQ | None:
        """The model of all features that a selection read."""
        return getattr(self.fitted, "full_estimator_", None)


@dataclass(frozen=True)
class Fold:
    """What a fold's fit selected, and what it and the models beside it say of the held-out rows."""

    support: Array
    answers: dict[str, Answers]


def fit_procedure(plan: Plan, places: Places, raw: Sample, in_full: bool) -> tuple[Fit, Sample]:
    """Also gives the rows as the classifier saw them."""
    preparation, prepared = Preparation.fit(raw, plan, places)
    train = prepared.for_model
    procedure = procedure_of(plan, places.included, int(raw.units.max()) + 1, in_full)
    if isinstance(procedure, BaseSelector):
        return Fit(preparation, procedure._fit_prepared(prepared.for_selection, train.X)), train
    return Fit(preparation, train.fit(procedure)), train


def run_fold(plan: Plan, places: Places, sample: Sample, split: Split | None) -> Any:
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
    others = {"logistic": logistic_probabilities(train, X, plan.balance, plan.seed)}
    if plan.select:
        saw_residuals = prepared.for_selection.covariates is not None or is_paired(raw)
        on_all = train.fit(classifier_of(plan)) if fit.on_all is None or saw_residuals else fit.on_all
        others["all"] = on_all.predict_proba(X)
    if len(covariates := places.having(COVARIATE)):
        others["covariates"] = _from_covariates(raw.columns(covariates), unseen.X[:, covariates], plan.balance)
    answers = {name: Answers(probabilities, probabilities.argmax(axis=1)) for name, probabilities in others.items()}
    return Fold(fit.support, answers | {"result": _answers(fit, train, X[:, fit.support], plan)})


def _answers(fit: Fit, train: Sample, X: Array, plan: Plan) -> Answers:
    if fit.model is not None:
        return Answers(fit.model.probabilities(X), fit.model.predict(X))
    return Answers(np.tile(assumed_shares(train, plan), (len(X), 1)), np.full(len(X), train.classes.weight.argmax()))


def _from_covariates(train: Sample, X: Array, balance: bool) -> Array:
    try:
        fitted = train.fit(GMLVQ(class_weight="balanced" if balance else None))
    except NoVariationError:  # a rare level may be all in the held-out rows
        return np.full((len(X), len(train.classes.labels)), 1 / len(train.classes.labels))
    return fitted.predict_proba(X)
