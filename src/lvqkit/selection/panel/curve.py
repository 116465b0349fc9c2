"""The order of the features, and the held-out score of a panel against its size."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit._base.protocols import Scoring
from lvqkit._base.simplest import simplest_within
from lvqkit.averaging.average import Average
from lvqkit.averaging.projection import column_order
from lvqkit.selection.panel.elimination import NARROW, eliminate, for_elimination
from lvqkit.tuning.choice import inner_splits
from lvqkit.validation.inner import fit_on
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split


@dataclass(frozen=True)
class Search:
    estimator: BaseEstimator
    sizes: list[int]  # falling
    included: Array  # a mask of the features that are never dropped
    most_prototypes: int
    scoring: Scoring
    wanted: int | None  # a fixed size
    seed: int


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


def by_projection(search: Search, sample: Sample, split: Split | None) -> Array:
    """As `by_elimination`, with the order in which features reproduce the averaged model's score."""
    train = sample if split is None else sample.take(split[0])
    is_ranked = np.ones(train.X.shape[1], dtype=bool)
    average = Average.fit(train, inner_splits(train, 5, search.seed), is_ranked)
    order = column_order(average, search.included, max(search.wanted or 0, NARROW))
    if split is None:
        return order
    test, scores = sample.take(split[1]), []
    for size in search.sizes:
        kept = np.sort(order[:size])
        fitted = fit_on(for_elimination(search.estimator, train, size, 1), train, kept)
        scores.append(test.columns(kept).score(fitted, search.scoring))
    return np.array(scores)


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
