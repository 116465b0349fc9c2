"""How much a study's relevances and selection change between halves of its rows."""

from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.parallel.tasks import Progress, run_tasks
from lvqkit.selection.direction import directions
from lvqkit.selection.stability import Stability, refit_on_halves
from lvqkit.study.preparation import Recipe
from lvqkit.study.procedure import Fit, fit_procedure
from lvqkit.training.seeds import draw_seed
from lvqkit.validation.design import residuals
from lvqkit.validation.inner import as_chosen
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import resample

_HALVES = 20


def on_halves(
    fit: Fit, sample: Sample, prepared: Sample, recipe: Recipe, n_jobs: int | None, progress: Progress
) -> Stability:
    """Intervals belong to the model whose relevances are shown; `resamples` adds a whole selection on each half."""
    settings, relevances = recipe.settings, np.zeros((_HALVES, sample.X.shape[1]))
    if fit.on_all is not None:
        model, rows, columns = fit.on_all, residuals(prepared), np.arange(sample.X.shape[1])
    elif fit.classifier is not None:
        model, rows, columns = fit.classifier, fit.preparation.adjusted(prepared), np.flatnonzero(fit.support)
    if fit.on_all is not None or fit.classifier is not None:
        step = progress("Refitting on halves of the rows", _HALVES)
        refits = refit_on_halves(as_chosen(model), rows.columns(columns), _HALVES, n_jobs, settings.seed, step)
        relevances[:, columns] = [own for own, _, _ in refits]
    selections = None
    if count := settings.resamples:
        rng, step = np.random.default_rng(settings.seed), progress("Selecting on halves of the rows", count)
        selections = np.array(
            run_tasks(_select, [(recipe, sample, draw_seed(rng)) for _ in range(count)], n_jobs, step)
        )
    return Stability(relevances, selections, None, *directions(prepared))


def _select(recipe: Recipe, sample: Sample, seed: int) -> Array:
    half, settings = sample.take(resample(sample, np.random.default_rng(seed))), replace(recipe.settings, seed=seed)
    return fit_procedure(replace(recipe, settings=settings), half, in_full=False)[0].support
