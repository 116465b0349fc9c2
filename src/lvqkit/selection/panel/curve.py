"""The order of the features, and the held-out score of a panel against its size."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit._base.protocols import Scoring
from lvqkit._base.simplest import simplest_within
from lvqkit.estimators.weighted import block_factors
from lvqkit.selection.calibration import by_strength
from lvqkit.selection.panel.elimination import NARROW, eliminate, for_elimination
from lvqkit.selection.panel.forward import forward_order
from lvqkit.selection.panel.path import path_order
from lvqkit.selection.shifts import q_values
from lvqkit.validation.inner import fit_on
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split

_Ranker = Callable[[Sample, Array], Array]  # given a mask of the included features
_LENIENT_FDR = 0.25


@dataclass(frozen=True)
class Search:
    estimator: BaseEstimator
    sizes: list[int]  # falling
    included: Array  # a mask of the features that are never dropped
    most_prototypes: int
    scoring: Scoring
    wanted: int | None  # a fixed size

    @property
    def n_steps(self) -> int:
        """Of forward selection."""
        return max(self.wanted or 0, NARROW)


def by_elimination(search: Search, sample: Sample, split: Split | None) -> Array:
    """In a fold, the held-out score at each size. On all rows, the features from the last dropped to the first."""
    train = sample if split is None else sample.take(split[0])
    steps = eliminate(search.estimator, train, search.sizes, search.included, search.most_prototypes)
    if split is None:
        order = np.arange(search.sizes[0])
        for _, ordered in steps:
            order[: len(ordered)] = ordered
        return order
    test = sample.take(split[1])
    return np.array([test.columns(panel.features).score(panel.fitted, search.scoring) for panel, _ in steps])


def along_path(search: Search, sample: Sample, split: Split | None) -> Array:
    """As `by_elimination`, with the order of the sparse path."""
    return _in_order(partial(path_order, search.estimator), search, sample, split)


def going_forward(search: Search, sample: Sample, split: Split | None) -> Array:
    straight = replace(search, most_prototypes=1)
    return _in_order(partial(forward_order, search.estimator, n_steps=search.n_steps), straight, sample, split)


def _in_order(order_of: _Ranker, search: Search, sample: Sample, split: Split | None) -> Array:
    if split is None:
        return _after_screening(order_of, search, sample)
    train, test = (sample.take(rows) for rows in split)
    order, scores = _after_screening(order_of, search, train), []
    for kept in (np.sort(order[:size]) for size in search.sizes):
        fitted = fit_on(for_elimination(search.estimator, train, len(kept), search.most_prototypes), train, kept)
        scores.append(test.columns(kept).score(fitted, search.scoring))
    return np.array(scores)


def _after_screening(order_of: _Ranker, search: Search, sample: Sample) -> Array:
    """The luckiest of a wide block's many columns would beat a narrow block's true ones, so they need a q-value."""
    if sample.blocks is None:
        return order_of(sample, search.included)
    q = q_values(sample)
    passes = (block_factors(sample.blocks) == 1) | (q <= _LENIENT_FDR) | search.included
    order = np.lexsort((np.argsort(by_strength(sample.unweighted)), ~passes))
    kept, rest = np.split(order, [max(passes.sum(), search.wanted or 1)])
    kept = np.sort(kept)
    return np.r_[kept[order_of(sample.columns(kept).unweighted, search.included[kept])], rest]


def score_panel(estimator: BaseEstimator, sample: Sample, split: Split, features: Array, scoring: Scoring) -> float:
    train, test = (sample.take(rows) for rows in split)
    return test.columns(features).score(fit_on(estimator, train, features), scoring)


def curve_of(sizes: list[int], curves: list[Array], one_mistake: float) -> dict[str, Array]:
    if not curves:
        return {}
    scores = np.array(curves)[:, ::-1]
    return {
        "n_features": np.array(sizes[::-1]),
        "mean_test_score": scores.mean(axis=0),
        # Folds that happen to agree, as at a perfect score, are no proof that the score is exact.
        "se_test_score": np.maximum(stats.sem(scores) if len(scores) > 1 else 0 * scores[0], one_mistake),
    }


def one_standard_error(curve: dict[str, Array]) -> int:
    scores = curve["mean_test_score"]
    return int(curve["n_features"][simplest_within(scores, curve["se_test_score"][simplest_within(scores, 0.0)])])
