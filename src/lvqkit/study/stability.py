"""How much a study's relevances and selection change between halves of its rows."""

from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.parallel.tasks import Progress, run_tasks
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places
from lvqkit.selection.direction import directions
from lvqkit.selection.stability import Stability, refit_on_halves
from lvqkit.study.preparation import Prepared
from lvqkit.study.procedure import Fit, fit_procedure
from lvqkit.training.seeds import draw_seed
from lvqkit.validation.design import residuals
from lvqkit.validation.inner import as_chosen
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import resample

_HALVES = 20


def on_halves(
    fit: Fit, sample: Sample, prepared: Prepared, plan: Plan, n_jobs: int | None, progress: Progress
) -> Stability:
    """Intervals belong to the model whose relevances are shown; `resamples` adds a whole selection on each half."""
    relevances = np.zeros((_HALVES, len(fit.support)))
    if fit.on_all is not None:
        model, rows, columns = fit.on_all, residuals(prepared.for_selection), np.arange(len(fit.support))
    elif fit.classifier is not None:
        model, rows, columns = fit.classifier, prepared.for_model, np.flatnonzero(fit.support)
    if fit.on_all is not None or fit.classifier is not None:
        rows = rows.unweighted if plan.select else rows  # as that model was fitted
        step = progress("Refitting on halves of the rows", _HALVES)
        refits = refit_on_halves(as_chosen(model), rows.columns(columns), _HALVES, n_jobs, plan.seed, step)
        relevances[:, columns] = [own for own, _, _ in refits]
    selections = None
    if plan.resamples:
        rng = np.random.default_rng(plan.seed)
        tasks = [(replace(plan, seed=draw_seed(rng)), fit.preparation.places, sample) for _ in range(plan.resamples)]
        step = progress("Selecting on halves of the rows", len(tasks))
        selections = np.array(run_tasks(_select, tasks, n_jobs, step))
    return Stability(relevances, selections, None, *directions(prepared.for_selection))


def _select(plan: Plan, places: Places, sample: Sample) -> Array:
    half = sample.take(resample(sample, np.random.default_rng(plan.seed)))
    return fit_procedure(plan, places, half, in_full=False)[0].support
