"""Features whose values differ between the classes on their own.

A model gives its relevance to the strongest features, which can leave a clear but redundant one under the noise floor.
This test needs no fit, so it can afford enough shuffles to be exact.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from lvqkit.core.arrays import Array
from lvqkit.estimators.threads import row_threads
from lvqkit.selection.rules import ShiftTest
from lvqkit.validation.parallel import draw_seed, run_tasks
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import permutation

_TASKS, _SHUFFLES_A_TASK = 4, 250
_CELLS = 2**19  # in the arrays of the shuffles that share one product


def compare_shifts(sample: Sample, rng: np.random.Generator, n_jobs: int | None) -> ShiftTest:
    """How far each class's mean rank is from the others', beside the best feature's under shuffled labels."""
    ranked = replace(sample, X=_unit_ranks(sample.X), y=sample.classes.indices_of(sample.y, "y"))
    best = run_tasks(_best_under_shuffles, [(ranked, draw_seed(rng)) for _ in range(_TASKS)], n_jobs)
    with row_threads():
        return ShiftTest(_shifts(ranked, np.arange(len(ranked.y))[None])[0], np.concatenate(best))


def _unit_ranks(X: Array) -> Array:
    """Centred and of unit length, with 0 for a missing cell. Raw values would let one outlier set the floor."""
    missing = np.isnan(X)
    ranks = rankdata(np.where(missing, np.inf, X), axis=0) - ((~missing).sum(axis=0) + 1) / 2
    ranks[missing] = 0.0
    return ranks / np.maximum(np.linalg.norm(ranks, axis=0), 1e-300)


def _best_under_shuffles(ranked: Sample, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    step = max(1, _CELLS // (max(ranked.X.shape) * (ranked.y.max() + 1)))
    sizes = np.diff(np.arange(0, _SHUFFLES_A_TASK, step), append=_SHUFFLES_A_TASK)
    orders = (np.array([permutation(ranked, rng) for _ in range(size)]) for size in sizes)
    with row_threads():
        return np.concatenate([_shifts(ranked, order).max(axis=(1, 2)) for order in orders])


def _shifts(ranked: Sample, orders: Array) -> Array:
    """For each order of the labels, class and feature: the size of the correlation of ranks and membership."""
    weight = ranked.weight_or_ones[orders][:, None]
    member = (ranked.y[orders][:, None] == np.arange(ranked.y.max() + 1)[:, None]) * weight
    member -= weight * (member.sum(axis=2, keepdims=True) / weight.sum(axis=2, keepdims=True))
    totals = (member.reshape(-1, member.shape[2]) @ ranked.X).reshape(*member.shape[:2], -1)
    return np.abs(totals) / np.maximum(np.sqrt(np.vecdot(member, member)), 1e-300)[..., None]
