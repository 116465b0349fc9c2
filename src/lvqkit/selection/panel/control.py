"""Which features an automatic panel may hold."""

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.selection.noise import compare_with_noise
from lvqkit.selection.panel.path import can_use_path, outlast_copies, prefers_path
from lvqkit.selection.shifts import compare_shifts
from lvqkit.training.seeds import draw_seed
from lvqkit.tuning.search import search_prototypes
from lvqkit.validation.design import residuals
from lvqkit.validation.inner import rough_settings, with_settings
from lvqkit.validation.sample import Sample
from lvqkit.validation.schemes import Mutation

_ROUNDS = 24


def members(
    estimator: BaseEstimator, sample: Sample, order: Array, size: int, rng: np.random.Generator, n_jobs: int | None
) -> Array:
    """A mask. The first `size` features in `order` are the fewest that score as well as any number of them.

    Some useless column beats every copy in half of all tables, so first something has to stand above noise. On a wide
    table the scores are too noisy to show what one feature adds, so there all that outlast the copies are kept.
    """
    leading, wide = np.argsort(order) < size, prefers_path(estimator, sample)
    shifts, sample = compare_shifts(sample, rng, n_jobs), residuals(sample)
    above = shifts.evidence.max(axis=0) > 1
    if not above.any() or not (wide or above[leading].all()):
        above |= _above_the_floor(estimator, sample, above, shifts.widest is not None, rng, n_jobs)
    if not above.any():
        return above
    steady = np.zeros_like(above)
    if can_use_path(estimator) and (wide or not above[leading].all()):
        steady = outlast_copies(estimator, sample, above, shifts.widest is not None, rng, n_jobs)
    kept = (leading & (above | steady)) | (steady & wide)
    kept[order[above[order].argmax()]] |= not kept.any()
    return kept


def _above_the_floor(
    estimator: BaseEstimator,
    sample: Sample,
    settled: Array,
    spread_differs: bool,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Array:
    """For features that act only together, with the prototypes that a panel would give them."""
    dense = with_settings(estimator, **rough_settings(estimator))
    fitted = search_prototypes(
        dense, sample.unweighted, Mutation(), "balanced_accuracy", "score", 3, 0.01, draw_seed(rng), n_jobs
    )[0]
    return compare_with_noise(fitted, sample, settled, spread_differs, _ROUNDS, rng, n_jobs).evidence.max(axis=0) > 1
