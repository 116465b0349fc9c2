"""Westfall and Young's (1993) max-T permutation test, for features that differ between the classes on their own.

A model gives its relevance to the strongest features, which can leave a clear but redundant one under the noise floor.
This test needs no fit, so it can afford many permutations.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.parallel.tasks import run_tasks
from lvqkit.parallel.threads import row_threads
from lvqkit.resampling.partialling import partial_out
from lvqkit.resampling.sample import Sample
from lvqkit.selection.rank_tests import (
    Draws,
    class_and_rest,
    class_weights,
    observed_cells,
    ranked,
    sums_over_rows,
    widest_class,
    with_rest,
    z_scores,
)
from lvqkit.training.inputs import draw_seed
from lvqkit.training.splits import permutation, random_signs

_TASKS = 4
_DRAWS_A_TASK = 250
_LEVEL = 0.01  # the family-wise error rate
_CELLS = 2**21  # in the result of the draws that share one matrix product
_WORTH_SCREENING = 500  # features


@dataclass(frozen=True)
class PermutationTest:
    """The observed statistics, and the greatest one of each assay under each draw from the null hypothesis."""

    observed: Array  # classes x features
    null_maxima: Array  # assays x draws, or only draws
    is_wide: bool
    spreads_differ: bool = False  # whether a class spreads clearly more than another
    assay_of: Array | int = 0  # for each feature

    @property
    def level(self) -> float:
        """The family-wise error rate: 1% or, for a wide table in which some feature passes at that, 5%."""
        return 0.05 if self.is_wide and (self.observed > self.critical_values(_LEVEL)).any() else _LEVEL

    def critical_values(self, level: float) -> Array:
        """For each feature, the upper quantile of its assay's null maxima. The assays share the level equally."""
        maxima = np.atleast_2d(self.null_maxima)
        return np.quantile(maxima, 1 - level / len(maxima), axis=1, method="higher")[self.assay_of] + 1e-9

    @property
    def evidence(self) -> Array:
        """The observed statistics, rescaled to 0 at the median null maximum and 1 at the critical value."""
        critical = self.critical_values(self.level)
        median = np.median(np.atleast_2d(self.null_maxima), axis=1)[self.assay_of]
        median = np.minimum(median, 0.99 * critical)  # in a tiny table, most draws can reach the critical value
        return (self.observed - median) / (critical - median)

    @property
    def is_significant(self) -> Array:
        """A mask of the features whose statistic exceeds the critical value for some class."""
        return self.evidence.max(axis=0) > 1


def permutation_test(sample: Sample, rng: np.random.Generator, n_jobs: int | None) -> PermutationTest:
    """Test each feature's mean rank in each class against the rest, by the greatest statistic of 1,000 permutations.

    Where the classes differ in spread, the null is also drawn by flipping the rows' signs. That keeps a class's spread
    but not a column's skew, so each quantile is the higher of the two.
    """
    # Ranks would bend what a covariate adds to a feature, and so hide it from the regression.
    scores = ranked(sample, normal=sample.covariates is not None)
    scores = z_scores(partial_out(scores, for_permutations=True)[0])
    seeds = [draw_seed(rng) for _ in range(_TASKS)]
    spreads_differ = not sample.is_paired and widest_class(scores) is not None
    assays = [scores] if sample.assays is None else [scores.columns(mask) for mask in sample.assay_masks]
    flips = (False, True) if spreads_differ else (False,)
    tasks = [(assay, flip, seed) for assay in assays for flip in flips for seed in seeds]
    maxima = np.reshape(run_tasks(_null_maxima, tasks, n_jobs), (len(assays), len(flips), -1))
    maxima = np.sort(maxima).max(axis=1)
    with row_threads():
        (statistics,) = _statistics(scores, [Draws.observed(len(scores.y))])
    n_rows, n_features = scores.X.shape
    observed = np.broadcast_to(statistics[0], (scores.outcome.n_strata, n_features))
    return PermutationTest(observed, maxima, n_features > n_rows, spreads_differ, np.argmax(sample.assay_masks, axis=0))


def _null_maxima(scores: Sample, flip: bool, seed: int) -> Array:
    """The greatest statistic over all classes and features in each of 250 permutations or, if `flip`, sign flips."""
    rng = np.random.default_rng(seed)
    n_rows, n_features = scores.X.shape
    batch_size = max(1, _CELLS // (max(n_rows // 8, n_features) * scores.outcome.n_strata))
    batches = []
    for size in np.diff(np.arange(0, _DRAWS_A_TASK, batch_size), append=_DRAWS_A_TASK):
        if flip:
            batches.append(Draws(np.arange(n_rows)[None], random_signs(scores.sampling, size, rng)))
        else:
            batches.append(Draws(np.array([permutation(scores.sampling, rng) for _ in range(size)])))
    with row_threads():
        if n_features < _WORTH_SCREENING:
            return np.concatenate([statistics.max(axis=(1, 2)) for statistics in _statistics(scores, batches)])
        # Features without gaps take a sixth of the products, so they are screened apart.
        has_gaps = np.isnan(scores.X).any(axis=0)
        parts = (scores.columns(np.flatnonzero(mask)) for mask in (has_gaps, ~has_gaps) if mask.any())
        return np.max([np.concatenate(list(_screened_maxima(part, batches))) for part in parts], axis=0)


def _screened_maxima(scores: Sample, batches: Iterable[Draws]) -> Iterator[Array]:
    """For each batch, the greatest statistic of each draw, computed only for the features that could give it.

    Wilcoxon's z is quick and bounds the statistic from above, which rules out nearly every feature.
    """
    is_observed, values = observed_cells(scores.X, np.float32)
    for draws in batches:
        bounds = _squared_wilcoxon(is_observed, values, *class_weights(scores, draws))
        (reached,) = _statistics(scores.columns(np.unique(bounds.argmax(axis=1))), [draws])
        may_lead = (bounds >= 0.99 * reached.max(axis=(1, 2))[:, None] ** 2).any(axis=0)
        (statistics,) = _statistics(scores.columns(np.flatnonzero(may_lead)), [draws])
        yield statistics.max(axis=(1, 2))


def _squared_wilcoxon(is_observed: Array, values: Array, weights: Array, signed_weights: Array) -> Array:
    """Wilcoxon's z² of a class against the rest, for the class in which it is greatest: draws x features.

    For ranks of unit variance, z² = (the difference of the two means)² / (1/n₁ + 1/n₂).
    """

    def sums(by_row: Array, cells: Array) -> Array:
        return sums_over_rows(by_row.astype(cells.dtype), cells)

    inside, outside = with_rest(weights)
    signed_inside, signed_outside = with_rest(signed_weights)
    with np.errstate(all="ignore"):
        per_inside = 1 / sums(inside, is_observed)
        per_outside = 1 / sums(outside, is_observed)
        variance = sums(inside**2, is_observed) * per_inside**2 + sums(outside**2, is_observed) * per_outside**2
        if is_observed.shape[1] == 1:  # without gaps, all features have the same contrast
            contrast = (signed_inside * per_inside - signed_outside * per_outside) / np.sqrt(variance)
            return np.square(sums(contrast, values)).max(axis=1)
        difference = sums(signed_inside, values) * per_inside - sums(signed_outside, values) * per_outside
        return np.fmax(difference**2 / variance, 0).max(axis=1)


def _statistics(scores: Sample, batches: Iterable[Draws]) -> Iterator[Array]:
    """For each batch, |z| of the difference in mean rank between a class and the rest: draws x classes x features.

    It is the smaller of Wilcoxon's z and Welch's t as a normal deviate. The first alone would take a wide spread in a
    small class for a shift, and the second is wild for tiny classes.
    """
    for inside, outside in class_and_rest(scores, batches):
        squared_difference = (inside.mean - outside.mean) ** 2
        wilcoxon = squared_difference / (inside.inverse_count + outside.inverse_count)
        variance = np.maximum(inside.variance + outside.variance, 1e-12)
        satterthwaite = inside.variance**2 / inside.freedom + outside.variance**2 / outside.freedom
        freedom = variance**2 / np.maximum(satterthwaite, 1e-30)
        welch = (freedom - 0.5) * np.log1p(squared_difference / variance / freedom)  # z² for that t² (Wallace 1959)
        yield np.sqrt(np.maximum(np.minimum(wilcoxon, welch), 0.0))
