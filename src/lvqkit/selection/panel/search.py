"""The search for a panel: the order of the features, the score against the size, and the number of prototypes."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit._base.protocols import Scoring
from lvqkit._base.simplest import simplest_within
from lvqkit.averaging.average import Average, weighing_folds
from lvqkit.averaging.projection import column_order
from lvqkit.parallel.tasks import run_tasks
from lvqkit.resampling.refits import fit_on, lvq_of, rough_settings, uncalibrated, with_settings
from lvqkit.resampling.sample import Sample
from lvqkit.selection.panel.elimination import NARROW, eliminate, for_elimination
from lvqkit.solvers import LBFGS
from lvqkit.training.splits import Split, stratified_folds

_ROWS_A_PROTOTYPE = 15
_WORTH_MORE_PROTOTYPES = 0.003  # of the score


@dataclass(frozen=True)
class PanelSearch:
    """The settings of a search for a panel."""

    estimator: BaseEstimator
    sizes: list[int]  # falling
    included: Array  # a mask of the features that are never dropped
    most_prototypes: int
    scoring: Scoring
    wanted: int | None  # a fixed size
    seed: int
    n_jobs: int | None


def elimination_order(search: PanelSearch, sample: Sample) -> Array:
    """The features' indices by backward elimination, from the last dropped to the first."""
    order = np.arange(search.sizes[0])
    for _, remaining in eliminate(search.estimator, sample, search.sizes, search.included, search.most_prototypes):
        order[: len(remaining)] = remaining
    return order


def elimination_scores(search: PanelSearch, sample: Sample, split: Split) -> Array:
    """The held-out score of a panel of each size, with the elimination run on the split's training rows."""
    train, test = (sample.take(rows) for rows in split)
    steps = eliminate(search.estimator, train, search.sizes, search.included, search.most_prototypes)
    return np.array([test.columns(panel.features).score(panel.fitted, search.scoring) for panel, _ in steps])


def projection_order(search: PanelSearch, sample: Sample) -> Array:
    """The features' indices in the order in which they are added to reproduce the averaged model's score."""
    is_ranked = np.ones(sample.X.shape[1], dtype=bool)
    average = Average.fit(sample, weighing_folds(sample, 5, search.seed), is_ranked)
    return column_order(average, search.included, max(search.wanted or 0, NARROW))


def projection_scores(search: PanelSearch, sample: Sample, split: Split) -> Array:
    """The held-out score of a trained model of each size, with the projection run on the split's training rows."""
    train, test = (sample.take(rows) for rows in split)
    order = projection_order(search, train)
    scores = []
    for size in search.sizes:
        kept = np.sort(order[:size])
        fitted = fit_on(for_elimination(search.estimator, train, size, 1), train, kept)
        scores.append(test.columns(kept).score(fitted, search.scoring))
    return np.array(scores)


def size_curve(sizes: list[int], fold_scores: list[Array], one_mistake: float) -> dict[str, Array]:
    """The mean and the standard error of the folds' scores for each size, in rising order; empty without folds.

    Folds that happen to agree are no proof that a score is exact, so no error is below the cost of `one_mistake`.
    """
    if not fold_scores:
        return {}
    scores = np.array(fold_scores)[:, ::-1]
    errors = stats.sem(scores) if len(scores) > 1 else np.zeros(len(sizes))
    return {
        "n_features": np.array(sizes[::-1]),
        "mean_test_score": scores.mean(axis=0),
        "se_test_score": np.maximum(errors, one_mistake),
    }


def one_standard_error(curve: dict[str, Array]) -> int:
    """The smallest size whose score is within one standard error of the best (Breiman et al. 1984)."""
    scores = curve["mean_test_score"]
    best = simplest_within(scores, 0.0)
    return int(curve["n_features"][simplest_within(scores, curve["se_test_score"][best])])


def with_best_prototype_count(
    estimator: BaseEstimator, search: PanelSearch, sample: Sample, features: Array
) -> BaseEstimator:
    """The estimator with 1, 2, 4, ... prototypes a class, as cross-validation on these features finds best.

    One that already has several is returned as it is.
    """
    most = _most_prototypes(search, sample)
    if lvq_of(estimator).prototypes_per_class != 1 or most < 2:
        return estimator
    if lvq_of(estimator).solver == "lbfgs":
        # Several prototypes cross plateaus at which the default would stop, and these fits are small.
        estimator = with_settings(estimator, solver=LBFGS(tol=1e-3))
    candidates = [with_settings(estimator, prototypes_per_class=2**k) for k in range(most.bit_length())]
    return candidates[_simplest_good(candidates, search, sample, features)]


def border_bends(search: PanelSearch, sample: Sample, order: Array) -> bool:
    """Whether several prototypes a class clearly beat one, on the first features in `order`.

    It is tried for the wanted size and for 30 features, since that order misses features that act only together.
    """
    most = _most_prototypes(search, sample)
    if most < 2 or 2 * sample.X.shape[1] >= len(sample.y):
        return False
    straight = with_settings(search.estimator, **rough_settings(search.estimator))
    candidates = [straight, with_settings(straight, prototypes_per_class=min(most, 4))]
    sizes = dict.fromkeys([search.wanted, min(max(search.wanted or 0, NARROW), len(order))])
    return any(_simplest_good(candidates, search, sample, np.sort(order[:size])) > 0 for size in sizes)


def _most_prototypes(search: PanelSearch, sample: Sample) -> int:
    """The most prototypes a class that the search allows and that the smallest class has rows for."""
    if sample.sampling.subjects_per_stratum.min() < 3:
        return 1
    return min(search.most_prototypes, int(sample.classes.n_rows.min()) // _ROWS_A_PROTOTYPE)


def _simplest_good(candidates: list[BaseEstimator], search: PanelSearch, sample: Sample, features: Array) -> int:
    """The index of the simplest candidate that scores about as well as the best, in three folds.

    The first is kept unless another leads it by a binomial standard error of the balanced accuracy.
    """
    splits = stratified_folds(sample.sampling, 3, search.seed)
    estimators = [uncalibrated(candidate, search.scoring) for candidate in candidates]
    tasks = [(estimator, sample, split, features, search.scoring) for estimator in estimators for split in splits]
    scores = np.reshape(run_tasks(_held_out_score, tasks, search.n_jobs), (len(candidates), -1)).mean(axis=1)
    share = min(abs(scores.max()), 1.0)
    sizes = sample.sampling.subjects_per_stratum
    standard_error = np.sqrt(share * (1 - share) * (1 / sizes).sum()) / len(sizes)
    if scores[0] >= scores.max() - standard_error:
        return 0
    return simplest_within(scores, _WORTH_MORE_PROTOTYPES)


def _held_out_score(estimator: BaseEstimator, sample: Sample, split: Split, features: Array, scoring: Scoring) -> float:
    """Fit to these features of a split's training rows, and score on its held-out rows."""
    train, test = (sample.take(rows) for rows in split)
    return test.columns(features).score(fit_on(estimator, train, features), scoring)
