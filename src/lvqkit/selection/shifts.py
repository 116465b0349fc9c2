"""Features whose values differ between the classes on their own.

A model gives its relevance to the strongest features, which can leave a clear but redundant one under the noise floor.
This test needs no fit, so it can afford many shuffles.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from lvqkit._base.arrays import Array
from lvqkit.parallel.tasks import run_tasks
from lvqkit.parallel.threads import row_threads
from lvqkit.selection.copies import of_unit_variance, ranked_units, signs, widest_class
from lvqkit.training.seeds import draw_seed
from lvqkit.validation.design import is_paired, isolated
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import permutation

_TASKS, _SHUFFLES_A_TASK = 4, 250
_LEVEL = 0.01  # the chance that some useless feature passes
_Batch = tuple[Array, Array | None]  # orders of the labels; or their one order, and draws of a sign for each row
_CELLS = 2**21  # in the result of the shuffles that share one product
_WORTH_SIFTING = 500  # features


@dataclass(frozen=True)
class ShiftTest:
    """A statistic for each class and feature, and the best in each shuffle of the labels: Westfall and Young's test."""

    real: Array
    best_shuffled: Array  # of each block, along the first axis if there are several
    is_wide: bool
    widest: int | None = None  # a class that spreads more than another
    block_of: Array | int = 0  # for each feature

    @property
    def _level(self) -> float:
        """Many features make the test so strict that it eases to the usual 5% once the table shows some signal."""
        return 0.05 if self.is_wide and (self.real > self._floor(_LEVEL)).any() else _LEVEL

    def _floor(self, level: float) -> Array:
        """The blocks have equal shares of the level."""
        best = np.atleast_2d(self.best_shuffled)
        return np.quantile(best, 1 - level / len(best), axis=1, method="higher")[self.block_of] + 1e-9

    @property
    def evidence(self) -> Array:
        """0 at the typical best feature of a shuffle and 1 at the floor. A tie with the floor stays below it."""
        floor = self._floor(self._level)
        # In a tiny table, most shuffles can reach the floor.
        typical = np.minimum(np.median(np.atleast_2d(self.best_shuffled), axis=1)[self.block_of], 0.99 * floor)
        return (self.real - typical) / (floor - typical)


def compare_shifts(sample: Sample, rng: np.random.Generator, n_jobs: int | None) -> ShiftTest:
    """How far each class's mean rank is from the others', beside the best feature's under shuffled labels."""
    # Ranks would bend what a covariate adds to a feature, and so hide it from the regression.
    units = ranked_units(sample, normal=sample.covariates is not None)
    ranked, seeds = of_unit_variance(isolated(units, for_shuffles=True)[0]), [draw_seed(rng) for _ in range(_TASKS)]
    widest = None if is_paired(sample) else widest_class(ranked)
    # Flipping keeps a class's spread but not a column's skew, so then the higher of the two floors holds.
    blocks = [ranked] if sample.blocks is None else [ranked.columns(own) for own in sample.by_block]
    tasks = [(own, flip, seed) for own in blocks for flip in {False, widest is not None} for seed in seeds]
    best = np.reshape(run_tasks(_best_by_chance, tasks, n_jobs), (len(blocks), -1, _TASKS * _SHUFFLES_A_TASK))
    best = np.sort(best).max(axis=1)
    with row_threads():
        (real,) = _shifts(ranked, [(np.arange(len(ranked.y))[None], None)])
    by_class = np.broadcast_to(real[0], (ranked.y.max() + 1, real.shape[-1]))
    return ShiftTest(by_class, best, ranked.X.shape[1] > ranked.X.shape[0], widest, np.argmax(sample.by_block, axis=0))


def q_values(sample: Sample) -> Array:
    """Benjamini and Hochberg's, for t-tests of each class's normal scores against the rest's.

    A feature's p is the larger of Student's and Welch's, for the class in which it stands out most, times the number
    of classes if there are more than two. Each block has an equal share of the rate, which then holds over all.
    """
    units, lost = isolated(ranked_units(sample, normal=True))
    scores = of_unit_variance(units)
    with row_threads():
        ((own, rest),) = _sides(scores, [(np.arange(len(scores.y))[None], None)])
    with np.errstate(all="ignore"):
        counts = [1 / side.inverse_count for side in (own, rest)]
        summaries = [(one.mean, np.sqrt(one.error * n), n) for one, n in zip((own, rest), counts, strict=True)]
        student, welch = (stats.ttest_ind_from_stats(*summaries[0], *summaries[1], same) for same in (True, False))
        pooled = 2 * stats.t.sf(np.abs(student.statistic), sum(counts) - 2 - lost)
        # The ranks of a class that spreads widely crowd at both ends, which gives its t heavy tails.
        wide = widest_class(scores) is not None
        unpooled = 2 * stats.t.sf(np.abs(welch.statistic), (np.minimum(*counts) - 1) / 2) if wide else welch.pvalue
    p = np.nan_to_num(np.maximum(pooled, unpooled)[0], nan=1.0)
    # Two constant sides have no variance to test by, yet a few rows part perfectly by chance.
    p = np.maximum(p, 1 / special.comb(np.maximum(sum(counts), 1), np.minimum(*counts))[0])
    q, blocks = np.minimum(p.min(axis=0) * len(p), 1.0), sample.by_block
    for block in blocks:
        q[block] = len(blocks) * stats.false_discovery_control(q[block])
    return np.minimum(q, 1.0)


def _best_by_chance(ranked: Sample, flip: bool, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    n_rows, n_features = ranked.X.shape
    step = max(1, _CELLS // (max(n_rows // 8, n_features) * (ranked.y.max() + 1)))
    sizes = np.diff(np.arange(0, _SHUFFLES_A_TASK, step), append=_SHUFFLES_A_TASK)

    def batch(size: int) -> _Batch:
        if flip:
            return np.arange(n_rows)[None], signs(ranked, size, rng)
        return np.array([permutation(ranked, rng) for _ in range(size)]), None

    batches, has_gaps = [batch(size) for size in sizes], np.isnan(ranked.X).any(axis=0)
    with row_threads():
        if n_features < _WORTH_SIFTING:
            return np.concatenate([shifts.max(axis=(1, 2)) for shifts in _shifts(ranked, batches)])
        # Features without gaps take a sixth of the products.
        parts = (ranked.columns(np.flatnonzero(own)) for own in (has_gaps, ~has_gaps) if own.any())
        return np.max([np.concatenate(list(_best_by_sifting(part, batches))) for part in parts], axis=0)


def _best_by_sifting(ranked: Sample, batches: Iterable[_Batch]) -> Iterator[Array]:
    """The same, sooner. Wilcoxon's deviate is quick and bounds the statistic, which rules out nearly every feature."""
    present, ranks = _cells(ranked.X, np.float32)
    for batch in batches:
        bounds = _squared_deviates(present, ranks, *_memberships(ranked, batch))
        (reached,) = _shifts(ranked.columns(np.unique(bounds.argmax(axis=1))), [batch])
        may_lead = (bounds >= 0.99 * reached.max(axis=(1, 2))[:, None] ** 2).any(axis=0)
        (shifts,) = _shifts(ranked.columns(np.flatnonzero(may_lead)), [batch])
        yield shifts.max(axis=(1, 2))


def _squared_deviates(present: Array, ranks: Array, weights: Array, signed: Array) -> Array:
    """Wilcoxon's, for each order and feature: that of the class in which it is greatest."""

    def on(cells: Array, by_row: Array) -> Array:
        return _sums(by_row.astype(cells.dtype), cells)

    (own, rest), (signed_own, signed_rest) = _and_rest(weights), _and_rest(signed)
    with np.errstate(all="ignore"):
        to_own, to_rest = 1 / on(present, own), 1 / on(present, rest)
        errors = on(present, own**2) * to_own**2 + on(present, rest**2) * to_rest**2
        if present.shape[1] == 1:  # without gaps, all features have the same contrast
            return np.square(on(ranks, (signed_own * to_own - signed_rest * to_rest) / np.sqrt(errors))).max(axis=1)
        gaps = on(ranks, signed_own) * to_own - on(ranks, signed_rest) * to_rest
        return np.fmax(gaps**2 / errors, 0).max(axis=1)


def _shifts(ranked: Sample, batches: Iterable[_Batch]) -> Iterator[Array]:
    """For each order of the labels in a batch, each class and each feature: the gap between the mean ranks in the
    class and in the rest, as a normal deviate.

    It is the smaller of Wilcoxon's and Welch's. The first alone would take a wide spread in a small class for a shift,
    and the second is wild for tiny classes.
    """
    for own, rest in _sides(ranked, batches):
        gap = (own.mean - rest.mean) ** 2
        error = np.maximum(own.error + rest.error, 1e-12)
        freedom = error**2 / np.maximum(own.error**2 / own.freedom + rest.error**2 / rest.freedom, 1e-30)
        welch = (freedom - 0.5) * np.log1p(gap / error / freedom)  # very nearly z² for that t²
        yield np.sqrt(np.maximum(np.minimum(gap / (own.inverse_count + rest.inverse_count), welch), 0.0))


class _Moments(NamedTuple):
    mean: Array
    inverse_count: Array  # huge for no cells
    error: Array  # the mean's, squared
    freedom: Array


def _sides(ranked: Sample, batches: Iterable[_Batch]) -> Iterator[tuple[_Moments, _Moments]]:
    """Of each class and of the rest, with the axes (order, class, feature). Two classes mirror each other."""
    present, ranks = _cells(ranked.X, float)
    squares = ranks**2
    for batch in batches:
        weights, signed = _memberships(ranked, batch)
        totals = _sums(weights, present)
        squared_totals = totals if ranked.weight is None else _sums(weights**2, present)
        sums = [_and_rest(own) for own in (totals, squared_totals, _sums(signed, ranks), _sums(weights, squares))]
        inside, outside = zip(*sums, strict=True)
        yield _moments(*inside), _moments(*outside)


def _sums(by_row: Array, cells: Array) -> Array:
    """In one product for all orders and classes."""
    return (by_row.reshape(-1, len(cells)) @ cells).reshape(*by_row.shape[:2], -1)


def _cells(X: Array, dtype: type) -> tuple[Array, Array]:
    """Which are observed, in one column if all are; and their values, with zeros for the others."""
    observed = ~np.isnan(X)
    return (observed[:, :1] if observed.all() else observed).astype(dtype), np.where(observed, X, 0).astype(dtype)


def _memberships(ranked: Sample, batch: _Batch) -> tuple[Array, Array]:
    """The rows' weights, with the axes (order, class, row); and the same with their signs."""
    orders, flips = batch
    by_class = (ranked.y == np.arange(ranked.y.max() + 1)[:, None]) * ranked.weight_or_ones
    weights = np.stack([own.take(orders) for own in by_class], axis=1)
    return weights, weights if flips is None else weights * flips[:, None]


def _and_rest(by_class: Array) -> tuple[Array, Array]:
    if by_class.shape[1] == 2:
        return by_class[:, :1], by_class[:, 1:]
    return by_class, by_class.sum(axis=1, keepdims=True) - by_class


def _moments(weight: Array, squared_weight: Array, total: Array, squares: Array) -> _Moments:
    inverse = 1 / np.maximum(weight, 1e-100)
    mean, inverse_count = total * inverse, np.where(weight > 0, squared_weight * inverse**2, 1e100)
    freedom = np.maximum(1 / inverse_count - 1, 1.0)
    return _Moments(mean, inverse_count, np.maximum(squares * inverse - mean**2, 0.0) / freedom, freedom)
