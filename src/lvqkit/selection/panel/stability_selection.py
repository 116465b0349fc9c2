"""Which features an automatic panel may hold: those above noise, and those that stability selection keeps."""

import contextlib

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.alerts import collecting
from lvqkit._base.arrays import Array
from lvqkit.estimators.configured import metric_of
from lvqkit.parallel.tasks import run_tasks
from lvqkit.resampling.partialling import residualised
from lvqkit.resampling.refits import fitting_counts, lvq_of, rough_settings, with_settings
from lvqkit.resampling.sample import Sample
from lvqkit.resampling.schemes import Mutation
from lvqkit.selection.noise import beside_copies, compare_with_noise
from lvqkit.selection.panel.elimination import NARROW
from lvqkit.selection.permutation_test import permutation_test
from lvqkit.solvers.lbfgs import LBFGS
from lvqkit.solvers.path import STRENGTHS
from lvqkit.training.inputs import NoVariationError, draw_seed
from lvqkit.training.splits import random_half
from lvqkit.tuning.prototype_search import search_prototypes

_STRONG = STRENGTHS[8:11]  # the penalties on the sparse path that leave a short list
_COPY_SETS = 3
_HALVES = 10  # for each set of copies
_OFTEN = 0.15  # the least selection frequency
_CLEARLY = 1.15  # times as often as the best copy, which some useless feature just beats in every other table
_ROUNDS = 24


def panel_members(
    estimator: BaseEstimator, sample: Sample, order: Array, size: int, rng: np.random.Generator, n_jobs: int | None
) -> Array:
    """A mask of the features of an automatic panel; none, unless some feature is significant.

    A feature is significant ("above noise") if it passes the permutation test or, failing that, if a model gives it
    more relevance than permuted copies of the features get. The panel is those of the first `size` features in `order`
    that are significant or that stability selection keeps. On a wide table, held-out scores are too noisy to show what
    one feature adds, so there it also holds all other features that stability selection keeps.
    """
    is_leading = np.argsort(order) < size
    is_wide = suits_sparse_path(estimator, sample)
    test = permutation_test(sample, rng, n_jobs)
    sample = residualised(sample)
    is_above_noise = test.is_significant
    if not is_above_noise.any() or not (is_wide or is_above_noise[is_leading].all()):
        is_above_noise |= _above_noise_in_model(estimator, sample, is_above_noise, test.spreads_differ, rng, n_jobs)
    if not is_above_noise.any():
        return is_above_noise
    is_stable = np.zeros_like(is_above_noise)
    if _can_be_sparse(estimator) and (is_wide or not is_above_noise[is_leading].all()):
        is_stable = stability_selection(estimator, sample, is_above_noise, test.spreads_differ, rng, n_jobs)
    members = (is_leading & (is_above_noise | is_stable)) | (is_stable & is_wide)
    if not members.any():
        members[order[is_above_noise[order].argmax()]] = True
    return members


def suits_sparse_path(estimator: BaseEstimator, sample: Sample) -> bool:
    """Whether a sparse path is the way to a panel: for a sparse estimator, or a wide table of two classes.

    Elimination is as good or better on narrow tables, and with more classes, where an easy one fills the path.
    """
    lvq = lvq_of(estimator)
    n_rows, n_features = sample.X.shape
    is_wide = 2 * n_features >= n_rows and n_features > NARROW
    suits = is_wide and len(sample.classes.labels) == 2 and lvq.prototypes_per_class == 1
    return _can_be_sparse(estimator) and (bool(lvq.sparsity) or suits)


def stability_selection(
    estimator: BaseEstimator,
    sample: Sample,
    is_above_noise: Array,
    flip: bool,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Array:
    """A mask of the features that a sparse model often keeps on halves of the rows (Meinshausen and Bühlmann 2010).

    One that is not known to be above noise must also be kept clearly more often than the best permuted copy.
    """
    tasks = [(estimator, sample, flip, draw_seed(rng)) for _ in range(_COPY_SETS)]
    real, copies = np.split(np.array(run_tasks(_selection_frequencies, tasks, n_jobs)), 2, axis=1)
    frequency = real.mean(axis=0)
    beats_copies = frequency > _CLEARLY * copies.max(axis=1).mean()
    return (is_above_noise | beats_copies) & (frequency >= _OFTEN)


def _can_be_sparse(estimator: BaseEstimator) -> bool:
    """Whether the estimator's metric and loss allow a sparse fit."""
    lvq = lvq_of(estimator)
    return metric_of(lvq).can_be_sparse and isinstance(lvq.loss, str)


def _selection_frequencies(estimator: BaseEstimator, sample: Sample, flip: bool, seed: int) -> Array:
    """How often each feature, and then each copy, is kept under the strong penalties, over ten random halves."""
    rng = np.random.default_rng(seed)
    doubled = beside_copies(sample, flip, rng)
    settings = rough_settings(estimator) | {"loss": "soft", "sparsity": _STRONG[-1], "solver": LBFGS(tol=1.0)}
    sparse = with_settings(estimator, **settings)
    frequencies = np.zeros((_HALVES, doubled.X.shape[1]))
    for frequency in frequencies:
        half = doubled.take(random_half(sample.sampling, rng))
        # A rare indicator may be all zeros in one half, and what a half warns of is not the user's table.
        with contextlib.suppress(NoVariationError), collecting():
            path = lvq_of(half.fit(fitting_counts(sparse, half))).path_
            frequency += (path["relevances"][path["sparsity"] >= _STRONG[0]] > 0).mean(axis=0)
    return frequencies.mean(axis=0)


def _above_noise_in_model(
    estimator: BaseEstimator,
    sample: Sample,
    is_settled: Array,
    spreads_differ: bool,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Array:
    """A mask of the features that pass the test against noise in a model of up to three prototypes a class.

    That finds features that act only together.
    """
    dense = with_settings(estimator, **rough_settings(estimator))
    fitted, _ = search_prototypes(
        dense, sample.with_equal_columns, Mutation(), "balanced_accuracy", "score", 3, 0.01, draw_seed(rng), n_jobs
    )
    test = compare_with_noise(fitted, sample, is_settled, spreads_differ, _ROUNDS, rng, n_jobs)
    return test.evidence.max(axis=0) > 1
