"""What the procedure, and the models beside it, say of the rows that one fold holds out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.evaluation.scores import Answers
from lvqkit.plan.models import classifier_of, final_classifier
from lvqkit.plan.options import MULTICENTRE, Plan
from lvqkit.plan.roles import Places
from lvqkit.study.assays import parts_of
from lvqkit.study.calibration import finished
from lvqkit.study.comparators import by_chart, by_classifier, by_covariates, by_logistic, by_shares
from lvqkit.study.preparation import Prepared
from lvqkit.study.procedure import Fit, fit_prepared, fit_procedure
from lvqkit.tables.schema import CLINICAL, COVARIATE
from lvqkit.training.inputs import NoVariationError
from lvqkit.validation.design import is_paired
from lvqkit.validation.inner import fit_on
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split

_LEADING = 5  # features


@dataclass(frozen=True)
class Fold:
    support: Array
    used: Array
    answers: dict[str, Answers]


def run_fold(plan: Plan, places: Places, sample: Sample, split: Split | None, compares: bool = True) -> Any:
    """A `Fold` or, without a split, the `Fit` to all rows."""
    raw = sample if split is None else sample.take(split[0])
    fit, prepared = fit_procedure(plan, places, raw, in_full=split is None)
    train = prepared.for_model
    fit = fit.finished(train, plan)
    if split is None:
        return fit
    unseen = sample.take(split[1])
    X = fit.preparation.apply(unseen).for_model.X
    answers = {"result": _answers(fit, train, X, plan)}
    if not compares:
        return Fold(fit.support, fit.used, answers)
    answers["logistic"] = by_logistic(train, X, plan)
    if plan.select:
        saw_other_rows = prepared.for_selection.covariates is not None or is_paired(raw) or plan.model == MULTICENTRE
        is_other = saw_other_rows or train.is_weighted
        on_all = train.fit(classifier_of(plan)) if fit.on_all is None or is_other else fit.on_all
        answers["all"] = by_classifier(on_all, train, X, plan)
    if len(covariates := places.having(COVARIATE)):
        answers["covariates"] = by_covariates(raw.columns(covariates), unseen.X[:, covariates], plan)
    if len(clinical := places.having(CLINICAL)) and places.blocks is not None:
        is_measured = ~np.isnan(raw.X[:, clinical]).any(axis=1)
        answers[CLINICAL] = by_chart(train.columns(clinical), is_measured, X[:, clinical], plan)
    answers |= _by_parts(fit, prepared, X, plan, answers["result"])
    return Fold(fit.support, fit.used, answers)


def _answers(fit: Fit, train: Sample, X: Array, plan: Plan) -> Answers:
    if fit.model is None:
        return _by_leading(fit, np.ones(X.shape[1], dtype=bool), train, X, plan)
    return Answers(fit.model.probabilities(X[:, fit.support]), fit.model.predict(X[:, fit.support]))


def _by_leading(fit: Fit, among: Array, train: Sample, X: Array, plan: Plan) -> Answers:
    """A fold that selected nothing still predicts, from its leading features: its ties would decide the score."""
    order = np.lexsort((fit.fitted.ranking_, getattr(fit.fitted, "q_values_", fit.fitted.ranking_)))
    support = np.isin(np.arange(len(order)), order[among[order]][:_LEADING])
    return _by_features(classifier_of(replace(plan, sparsity=None)), support, train, X, plan)


def _by_features(classifier: BaseEstimator, support: Array, train: Sample, X: Array, plan: Plan) -> Answers:
    try:
        fitted = fit_on(classifier, train.unweighted, np.flatnonzero(support))
    except NoVariationError:
        return by_shares(train, X, plan)
    model = finished(getattr(fitted, "best_estimator_", fitted), support, train, plan)
    return Answers(model.probabilities(X[:, support]), model.predict(X[:, support]))


def _by_parts(fit: Fit, prepared: Prepared, X: Array, plan: Plan, result: Answers) -> Iterator[tuple[str, Answers]]:
    """With each assay alone, and without it. Parts that come to the same features share their answers."""
    known = {fit.support.tobytes(): result} if fit.support.any() else {}
    for name, part in parts_of(fit.preparation.places).items():
        support = fit.support & part
        is_tested = plan.select and plan.panel is None
        is_settled = support.any() and (is_tested or (support == fit.support).all())
        key = (support if is_settled else part).tobytes()
        if key not in known:
            known[key] = (_by_tested if is_tested else _by_own_selection)(fit, part, prepared, X, plan)
        yield name, known[key]


def _by_tested(fit: Fit, part: Array, prepared: Prepared, X: Array, plan: Plan) -> Answers:
    """Each assay was tested against its own noise, so what passed is that assay's selection."""
    train = prepared.for_model
    if not (support := fit.support & part).any():
        return _by_leading(fit, part, train, X, plan)
    return _by_features(final_classifier(plan, int(train.units.max()) + 1), support, train, X, plan)


def _by_own_selection(fit: Fit, part: Array, prepared: Prepared, X: Array, plan: Plan) -> Answers:
    features = np.flatnonzero(part)
    included = tuple(np.flatnonzero(np.isin(features, fit.preparation.places.included)).tolist())
    if isinstance(plan.panel, int):
        plan = replace(plan, panel=min(plan.panel, len(features)))
    if plan.rank is not None:
        plan = replace(plan, rank=min(plan.rank, len(features)))
    own = prepared.columns(features)
    try:
        refit = Fit(fit.preparation, fit_prepared(plan, included, own, in_full=False))
    except NoVariationError:
        return by_shares(own.for_model, X, plan)
    return _answers(refit.finished(own.for_model, plan), own.for_model, X[:, features], plan)
