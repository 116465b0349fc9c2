"""How much a study's relevances and selection change between halves of its rows."""

from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.averaging.discriminant import Discriminant
from lvqkit.averaging.projection import refitted
from lvqkit.core.relevance import separating_shares
from lvqkit.parallel.tasks import Progress, run_tasks
from lvqkit.parallel.threads import row_threads
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places
from lvqkit.study.preparation import Preparation
from lvqkit.study.procedure import Fit, fit_procedure
from lvqkit.training.inputs import NoVariationError
from lvqkit.training.seeds import draw_seed
from lvqkit.validation.inner import as_chosen, fitting_counts, uncalibrated
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import resample

_HALVES = 20


def relevances_on_halves(fit: Fit, train: Sample, plan: Plan, n_jobs: int | None, progress: Progress) -> Array:
    """Halves x features, from refits of the classifier to its own features."""
    relevances = np.zeros((_HALVES, len(fit.support)))
    if fit.classifier is None:
        return relevances
    rng = np.random.default_rng(plan.seed)
    halves = [resample(train, rng) for _ in relevances]
    train = train.columns(np.flatnonzero(fit.support))
    step = progress("Refitting on halves of the rows", _HALVES)
    if fit.discriminant is not None:  # which is quicker than sending it to a worker
        shares = run_tasks(_of_averaged, [(fit.discriminant, train, rows) for rows in halves], 1, step)
    else:
        train = train.unweighted if plan.select else train  # as that model was fitted
        shares = run_tasks(_of_trained, [(as_chosen(fit.classifier), train, rows) for rows in halves], n_jobs, step)
    relevances[:, fit.support] = shares
    return relevances


def _of_averaged(discriminant: Discriminant, sample: Sample, rows: Array) -> Array:
    with row_threads():
        classifier = refitted(discriminant, rows).calibrated("balanced").classifier
    return separating_shares(classifier.model_, sample.take(rows).rows)


def _of_trained(estimator: BaseEstimator, sample: Sample, rows: Array) -> Array:
    half = sample.take(rows)
    try:
        return separating_shares(half.fit(uncalibrated(fitting_counts(estimator, half))).model_, half.rows)
    except NoVariationError:  # a rare indicator may be all zeros in one half
        return np.zeros(sample.X.shape[1])


def selections_on_halves(plan: Plan, places: Places, sample: Sample, n_jobs: int | None, progress: Progress) -> Array:
    """`plan.resamples` x features, from the whole procedure on each half."""
    rng = np.random.default_rng(plan.seed)
    tasks = [(replace(plan, seed=draw_seed(rng)), places, sample) for _ in range(plan.resamples)]
    return np.array(run_tasks(_select, tasks, n_jobs, progress("Selecting on halves of the rows", len(tasks))))


def _select(plan: Plan, places: Places, sample: Sample) -> Array:
    half = sample.take(resample(sample, np.random.default_rng(plan.seed)))
    # Without a panel, the selection is the test against noise, which reads a trained model.
    plan = replace(plan, model="gmlvq") if plan.averages and plan.panel is None else plan
    return fit_procedure(plan, Preparation.fit(half, plan, places)[1]).support
