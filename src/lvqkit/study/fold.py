"""What the procedure, and the models beside it, say of the rows that one fold holds out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.averaging.discriminant import Discriminant
from lvqkit.core.relevance import separating_shares
from lvqkit.evaluation.scores import Answers
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places
from lvqkit.study.assays import parts_of
from lvqkit.study.calibration import calibrate_averaged
from lvqkit.study.comparators import by_chart, by_classifier, by_logistic, by_shares, by_trained
from lvqkit.study.preparation import Preparation, Prepared
from lvqkit.study.procedure import Fit, fit_procedure
from lvqkit.tables.schema import CLINICAL, COVARIATE
from lvqkit.training.inputs import NoVariationError
from lvqkit.validation.design import is_paired
from lvqkit.validation.inner import fit_on
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split

SIZES = (1, 2, 3, 5, 10, 20)  # of the panels that are scored beside the result


@dataclass(frozen=True)
class Fold:
    support: Array
    used: Array
    answers: dict[str, Answers]  # of the "result", of each model beside it, and of a panel of each size


def run_fold(plan: Plan, places: Places, sample: Sample, split: Split | None, compares: bool = True) -> Fold | Fit:
    """A `Fold` or, without a split, the `Fit` to all rows."""
    raw = sample if split is None else sample.take(split[0])
    preparation, prepared = Preparation.fit(raw, plan, places)
    fit = fit_procedure(plan, prepared, in_full=split is None)
    if split is None:
        return fit
    train, unseen = prepared.for_model, sample.take(split[1])

    @cache
    def rows_for(optimism: float) -> Array:
        return replace(preparation, optimism=optimism).apply(unseen).for_model.X

    answers = {"result": _by_fit(fit, train, rows_for(fit.optimism), plan)}
    if not compares:
        return Fold(fit.support, fit.used, answers)
    if fit.projection is None:
        X = rows_for(0.0)
        answers |= _trained_by_size(fit, prepared, X, plan)
    else:
        discriminants = {f"size:{size}": fit.projection.discriminant(size) for size in _sizes(prepared)}
        discriminants["all"] = Discriminant.of_all(fit.projection.average)
        for name, one in discriminants.items():
            answers[name] = by_classifier(calibrate_averaged(one, train, plan), rows_for(one.optimism)[:, one.features])
        X = rows_for(discriminants["all"].optimism)
    answers["logistic"] = by_logistic(train, X, plan)
    if len(covariates := places.having(COVARIATE)):
        answers["covariates"] = by_chart(raw.columns(covariates), unseen.X[:, covariates], plan)
    if len(clinical := places.having(CLINICAL)) and places.blocks is not None:
        is_measured = ~np.isnan(raw.X[:, clinical]).any(axis=1)
        answers[CLINICAL] = by_chart(train.columns(clinical), rows_for(0.0)[:, clinical], plan, is_measured)
    by_part = {np.ones(X.shape[1], dtype=bool).tobytes(): answers["result"]}
    for name, part in parts_of(places).items():
        if part.tobytes() not in by_part:  # of two assays, one alone is the rest of the other
            own = _fit_part(plan, prepared.columns(np.flatnonzero(part)))
            by_part[part.tobytes()] = _by_fit(own, train, rows_for(own.optimism)[:, part], plan)
        answers[name] = by_part[part.tobytes()]
    return Fold(fit.support, fit.used, answers)


def _by_fit(fit: Fit, train: Sample, X: Array, plan: Plan) -> Answers:
    return by_shares(train, X, plan) if fit.classifier is None else by_classifier(fit.classifier, X[:, fit.support])


def _sizes(prepared: Prepared) -> list[int]:
    return [size for size in SIZES if len(prepared.included) <= size < len(prepared.is_included)]


def _trained_by_size(fit: Fit, prepared: Prepared, X: Array, plan: Plan) -> Iterator[tuple[str, Answers]]:
    """The answers of "all" features and, unless the user named the model, of its most relevant ones."""
    train = prepared.for_model
    saw_other_rows = prepared.for_selection.covariates is not None or is_paired(train) or train.is_weighted
    on_all = fit.classifier if not plan.select else None if saw_other_rows else fit.selecting
    on_all = on_all or train.fit(fit.estimator)
    yield "all", by_trained(on_all, train, X, plan) if plan.select else by_classifier(on_all, X)
    order = np.lexsort((-separating_shares(on_all.model_, train.rows), ~prepared.is_included))
    for size in _sizes(prepared) if plan.averages else ():
        features = np.sort(order[:size])
        try:
            answers = by_trained(fit_on(fit.estimator, train, features), train.columns(features), X[:, features], plan)
        except NoVariationError:
            answers = by_shares(train, X, plan)
        yield f"size:{size}", answers


def _fit_part(plan: Plan, prepared: Prepared) -> Fit:
    """The whole procedure on some of the features."""
    n_features = len(prepared.is_included)
    panel = plan.panel if plan.panel_size is None else min(plan.panel_size, n_features)
    try:
        return fit_procedure(replace(plan, panel=panel, rank=plan.rank and min(plan.rank, n_features)), prepared)
    except NoVariationError:
        return Fit(np.zeros(n_features, dtype=bool), None)
