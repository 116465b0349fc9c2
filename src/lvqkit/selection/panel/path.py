"""Stability selection: the features that outlast shuffled copies on the sparse path."""

import contextlib

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.alerts import collecting
from lvqkit._base.arrays import Array
from lvqkit.parallel.tasks import run_tasks
from lvqkit.selection.copies import beside_copies
from lvqkit.selection.panel.elimination import NARROW
from lvqkit.solvers.lbfgs import LBFGS
from lvqkit.solvers.path import STRENGTHS
from lvqkit.training.inputs import NoVariationError
from lvqkit.training.seeds import draw_seed
from lvqkit.validation.inner import fitting_counts, lvq_of, rough_settings, with_settings
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import resample

# Of the strengths on the path, those at which a short list is left.
_SHORT = STRENGTHS[8:11]
_COPIES, _HALVES = 3, 10  # sets of copies, and halves of the rows for each
_OFTEN = 0.15  # of the fits on the short end
_CLEARLY = 1.15  # times as often as the best copy, which some useless feature just beats in every other table


def can_use_path(estimator: BaseEstimator) -> bool:
    return lvq_of(estimator)._metric(np.ones(2, dtype=int)).can_be_sparse and isinstance(lvq_of(estimator).loss, str)


def prefers_path(estimator: BaseEstimator, sample: Sample) -> bool:
    """Elimination is as good or better on narrow tables, and with more classes, where an easy one fills the path."""
    lvq, (n_rows, n_features) = lvq_of(estimator), sample.X.shape
    suits = 2 * n_features >= n_rows and n_features > NARROW and len(sample.classes.labels) == 2
    return can_use_path(estimator) and (bool(lvq.sparsity) or (suits and lvq.prototypes_per_class == 1))


def outlast_copies(
    estimator: BaseEstimator, sample: Sample, above: Array, flip: bool, rng: np.random.Generator, n_jobs: int | None
) -> Array:
    """A mask of the features that are often on the short end of the path in halves of the rows: more often than the
    best copy, unless they are known to be `above` noise."""
    tasks = [(estimator, sample, flip, draw_seed(rng)) for _ in range(_COPIES)]
    real, copies = np.split(np.array(run_tasks(_frequencies, tasks, n_jobs)), 2, axis=1)
    return (above | (real.mean(axis=0) > _CLEARLY * copies.max(axis=1).mean())) & (real.mean(axis=0) >= _OFTEN)


def _frequencies(estimator: BaseEstimator, sample: Sample, flip: bool, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    doubled, shares = beside_copies(sample, flip, rng), np.zeros((_HALVES, 2 * sample.X.shape[1]))
    for share in shares:
        # A rare indicator may be all zeros in one half, and what a half warns of is not the user's table.
        with contextlib.suppress(NoVariationError), collecting():
            path = lvq_of(_sparse_fit(estimator, doubled.take(resample(sample, rng)), _SHORT[-1])).path_
            share += (path["relevances"][path["sparsity"] >= _SHORT[0]] > 0).mean(axis=0)
    return shares.mean(axis=0)


def _sparse_fit(estimator: BaseEstimator, sample: Sample, strength: float) -> BaseEstimator:
    settings = rough_settings(estimator) | {"loss": "soft", "sparsity": strength, "solver": LBFGS(tol=1.0)}
    return sample.fit(fitting_counts(with_settings(estimator, **settings), sample))
