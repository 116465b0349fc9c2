"""The search over the number of prototypes in each class."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit._base.protocols import Scoring
from lvqkit._base.simplest import simplest_within
from lvqkit.core.model import Model
from lvqkit.parallel.tasks import run_tasks
from lvqkit.resampling.refits import as_chosen, lvq_of, rough_solver, uncalibrated, unshrunk, with_settings
from lvqkit.resampling.sample import Sample
from lvqkit.resampling.schemes import Scheme

_ROUGH_FROM = 2**16  # cells, from which the refits that score a candidate would take much of a selection's time


def search_prototypes(
    estimator: BaseEstimator,
    sample: Sample,
    scheme: Scheme,
    scoring: Scoring,
    termination: str,
    most: int,
    tol: float,
    seed: int,
    n_jobs: int | None,
) -> tuple[Any, dict[str, Array]]:
    """Add a prototype to each class until the score or the matrix settles.

    Returns the chosen model, fitted to all rows, and a table with one row for each step.
    """
    first = lvq_of(estimator).prototypes_per_class
    # A class needs a few rows for each prototype, in the validation's training part too.
    room = min(most, sample.classes.n_rows.min() // 4)
    if sample.covariates is not None:  # more prototypes could still tell a batch by its spread, and the class by that
        room = 1
    counts = [first] if isinstance(first, Mapping) else list(range(first, max(first, room) + 1))
    fits: list[Any] = []
    scores: list[float] = []
    changes: list[float] = []
    if lvq_of(estimator).sparsity != "auto":  # whose folds calibrate it at no cost
        estimator = uncalibrated(estimator, scoring)
    candidates = [with_settings(unshrunk(estimator), prototypes_per_class=count) for count in counts]
    for score, fit in _steps(candidates, sample, scheme, scoring, seed, n_jobs):
        scores.append(score)
        fits.append(fit)
        models = [lvq_of(fit).model_ for fit in fits[-2:]]
        changes.append(matrix_change(*models) if len(models) == 2 else np.nan)
        if len(fits) > 1 and (changes[-1] <= tol if termination == "matrix" else scores[-1] <= max(scores[:-1]) + tol):
            break
    chosen = simplest_within(np.array(scores), tol)
    return fits[chosen], {
        "prototypes_per_class": np.array(counts[: len(fits)]),
        "score": np.array(scores),
        "matrix_change": np.array(changes),
        "chosen": np.arange(len(fits)) == chosen,
    }


def _steps(
    candidates: list[Any], sample: Sample, scheme: Scheme, scoring: Scoring, seed: int, n_jobs: int | None
) -> Iterator[tuple[float, Any]]:
    """Each candidate's score and fit. Spare workers run ahead; one seed gives all the same split or mutation."""
    ahead = effective_n_jobs(n_jobs)
    for first in range(0, len(candidates), ahead):
        batch = candidates[first : first + ahead]
        yield from run_tasks(_step, [(one, sample, scheme, scoring, seed) for one in batch], n_jobs)


def _step(estimator: BaseEstimator, sample: Sample, scheme: Scheme, scoring: Scoring, seed: int) -> tuple[float, Any]:
    """One candidate's score by the scheme, and its fit to all rows."""
    fitted = sample.fit(estimator)
    refit = uncalibrated(as_chosen(fitted), scoring)
    if len(sample.y) * lvq_of(fitted).model_.span.n_dimensions >= _ROUGH_FROM:
        refit = with_settings(refit, **rough_solver(refit))
    # Mutation weighs the classes equally for this scoring, and then needs a fit that did so.
    serves = scoring != "balanced_accuracy" or lvq_of(fitted).class_weight == "balanced"
    return scheme._score(refit, sample, scoring, seed, fitted if serves else None), fitted


def matrix_change(before: Model, after: Model) -> float:
    """The Frobenius distance between the Λ of two fits to the same rows; for local models, between class means."""
    features = np.flatnonzero(before.span.active | after.span.active)

    def class_mean(model: Model, c: int) -> Array:
        # If both fits have the same training coordinates, Λ is small in them even for wide data.
        omega = model.omega if np.array_equal(before.span.active, after.span.active) else model.axes[..., features]
        return model.metric.squared(omega[np.unique(model.matrix_of[model.prototype_classes == c])]).mean(axis=0)

    return float(
        max(np.linalg.norm(class_mean(before, c) - class_mean(after, c)) for c in set(after.prototype_classes))
    )
