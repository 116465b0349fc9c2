"""The whole procedure in each fold, beside the models that it is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.held_out import HeldOut, Predictions, Truth
from lvqkit.parallel.tasks import Progress, run_tasks
from lvqkit.plan.folds import splits_of
from lvqkit.plan.roles import Places
from lvqkit.plan.rules import is_default
from lvqkit.resampling.sample import Sample
from lvqkit.study.preparation import Prepared
from lvqkit.study.task import ALL, Fit, Task, mask_of
from lvqkit.tables.schema import CLINICAL, COVARIATE
from lvqkit.training.inputs import NoVariationError
from lvqkit.training.splits import Split, stratified_folds

# The names of a fold's models. A panel goes by its size, and a part of the assays by a pair such as (ALONE, name).
RESULT = "result"
COMPARATOR = "comparator"
ALONE = "alone"
WITHOUT = "without"
Name = str | int | tuple[str, str]

_SMALL = 200  # subjects, up to which the folds are repeated
_HIGH = 0.88  # a concordance that the draw of the folds hardly moves
_WIDE = 100_000  # cells
_REPEATS = 5
_REPEATS_IF_WIDE = 3
_ENOUGH_COMPLETE = 8  # informative rows


@dataclass(frozen=True)
class Fold:
    """What one fold selected, and what its models say of the rows that it holds out."""

    support: Array
    used: Array
    predictions: dict[Name, Predictions]


@dataclass(frozen=True)
class Folds:
    """One division of the rows into folds. Its measures may be averaged with those of other divisions."""

    fold_of: Array  # for each row
    selections: Array  # a mask, folds x features
    uses: Array  # likewise, of what each fold's model used
    held_out: dict[Name, HeldOut]

    @classmethod
    def of(cls, splits: list[Split], folds: list[Fold], truth: Truth) -> "Folds":
        """Put each model's predictions from all folds back into the order of the rows, and judge them."""
        by_row = np.argsort(np.concatenate([test for _, test in splits]))
        held_out = {}
        for name, first in folds[0].predictions.items():
            predictions = first.joined([fold.predictions[name] for fold in folds])
            held_out[name] = truth.judge(predictions.take(by_row))
        fold_of = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])[by_row]
        selections = np.array([fold.support for fold in folds])
        return cls(fold_of, selections, np.array([fold.used for fold in folds]), held_out)


def cross_validate(
    task: Task, places: Places, sample: Sample, truth: Truth, n_jobs: int | None, progress: Progress
) -> tuple[Fit, Folds, HeldOut | None]:
    """Fit the procedure to all rows and in each fold. A small study is repeated with other folds.

    Returns the fit to all rows, the folds and, for a study with centres, the result of ordinary folds too.
    """
    plan = task.plan

    def run(stage: str, splits: Sequence[Split | None], compares: bool = True) -> list[Any]:
        calls = [(task, places, sample, split, compares) for split in splits]
        return run_tasks(run_fold, calls, n_jobs, progress(stage, len(calls)))

    splits = splits_of(plan, sample.sampling)
    fit, *folds = run(f"{'Selecting' if plan.select else 'Training'}, on all rows and in each fold", [None, *splits])
    first = Folds.of(splits, folds, truth)
    if plan.centre is not None:
        splits = stratified_folds(sample.sampling, plan.folds, plan.seed)
        mixed = Folds.of(splits, run("Repeating with the centres mixed", splits, compares=False), truth)
        return fit, first, mixed.held_out[RESULT]
    n_divisions = _n_divisions(task, fit, first.held_out[RESULT], sample.n_subjects, places.features.stop)
    if n_divisions == 1:
        return fit, first, None
    seeds = np.random.default_rng(plan.seed).integers(2**32, size=n_divisions - 1)
    divisions = [stratified_folds(sample.sampling, plan.folds, seed) for seed in seeds]
    remaining = iter(run("Repeating with other folds", [split for splits in divisions for split in splits]))
    others = [Folds.of(splits, [next(remaining) for _ in splits], truth) for splits in divisions]
    held_out = {
        name: replace(one, repeats=tuple(other.held_out[name].predictions for other in others))
        for name, one in first.held_out.items()
    }
    return fit, replace(first, held_out=held_out), None


def _n_divisions(task: Task, fit: Fit, first: HeldOut, n_subjects: int, n_features: int) -> int:
    """How many divisions into folds a study gets: several if it is small, unless it is slow and already scores high."""
    if n_subjects > _SMALL or not is_default(task.plan, "folds"):
        return 1
    is_wide = len(first.truth) * n_features >= _WIDE
    is_slow = is_wide or not fit.is_quick or task.plan.panel == "auto"
    if is_slow and first.concordance.value >= _HIGH:
        return 1
    return min(_REPEATS, _REPEATS_IF_WIDE) if is_wide else _REPEATS


def run_fold(task: Task, places: Places, sample: Sample, split: Split | None, compares: bool = True) -> Fold | Fit:
    """Prepare and fit on a split's training rows, and predict its held-out rows. Without a split, fit to all rows.

    If it `compares`, those rows are also predicted by all features, by panels, by the comparator, by the covariates
    and the clinical columns alone, and by each assay alone and left out.
    """
    raw = sample if split is None else sample.take(split[0])
    preparation, prepared = task.prepare(raw, places)
    fit = task.fit(prepared, in_full=split is None)
    if split is None:
        return fit
    train = prepared.for_model
    test = sample.take(split[1])

    @cache
    def test_rows(optimism: float) -> Array:
        return replace(preparation, optimism=optimism).apply(test).for_model.X

    def predict(fit: Fit) -> Predictions:
        if fit.estimator is None:
            return task.predict_without_features(train, len(test.y))
        return task.predict(fit.estimator.model_, test_rows(fit.optimism)[:, fit.support])

    predictions: dict[Name, Predictions] = {RESULT: predict(fit)}
    if not compares:
        return Fold(fit.support, fit.used, predictions)
    alternatives = fit.alternatives(task, prepared)
    for name, alternative in alternatives.items():
        predictions[name] = predict(alternative)
    predictions[COMPARATOR] = task.predict_by_comparator(train, test_rows(alternatives[ALL].optimism))
    if len(covariates := places.having(COVARIATE)):
        predictions[COVARIATE] = _clinical_model(task, raw.columns(covariates), test.X[:, covariates])
    if len(clinical := places.having(CLINICAL)) and places.assay_codes is not None:
        complete = _complete_rows(train.columns(clinical), raw.X[:, clinical])
        predictions[CLINICAL] = _clinical_model(task, complete, test_rows(0.0)[:, clinical])
    by_part = {np.ones(prepared.n_features, dtype=bool).tobytes(): predictions[RESULT]}
    for key, part in _assay_parts(places).items():
        if part.tobytes() not in by_part:  # of two assays, one alone is the other left out
            by_part[part.tobytes()] = predict(_fit_part(task, prepared, part))
        predictions[key] = by_part[part.tobytes()]
    return Fold(fit.support, fit.used, predictions)


def _clinical_model(task: Task, train: Sample, X: Array) -> Predictions:
    """Predict the rows X by the comparator's regression on a few clinical columns or, if none varies, without them."""
    varies = np.fmin.reduce(train.X) < np.fmax.reduce(train.X)
    return task.predict_by_comparator(train, X) if varies.any() else task.predict_without_features(train, len(X))


def _complete_rows(train: Sample, raw_values: Array) -> Sample:
    """The rows without a gap in their raw values or, if those are too few, all rows.

    Filled gaps would weaken a clinical model.
    """
    complete = np.flatnonzero(~np.isnan(raw_values).any(axis=1))
    are_enough = train.outcome.take(complete).n_informative >= _ENOUGH_COMPLETE
    return train.take(complete) if are_enough else train


def _assay_parts(places: Places) -> dict[tuple[str, str], Array]:
    """Masks of the features of each assay alone, and of all features without it, unless those are none."""
    parts = {}
    for name, features in places.assays.items():
        parts[ALONE, name] = mask_of(features, places.features.stop)
        parts[WITHOUT, name] = ~parts[ALONE, name]
    return {key: part for key, part in parts.items() if part.any()}


def _fit_part(task: Task, prepared: Prepared, part: Array) -> Fit:
    """Run the whole procedure on the features in a mask. The fit's support is a mask of all features."""
    plan = task.plan
    features = np.flatnonzero(part)
    panel = plan.panel if plan.panel_size is None else min(plan.panel_size, len(features))
    rank = plan.rank and min(plan.rank, len(features))
    try:
        fit = task.with_options(panel=panel, rank=rank).fit(prepared.columns(features))
    except NoVariationError:
        return Fit(np.zeros_like(part), None)
    return Fit(mask_of(features[fit.support], len(part)), fit.estimator, optimism=fit.optimism)
