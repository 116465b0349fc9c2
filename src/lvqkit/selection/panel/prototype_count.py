"""Whether a border should bend: the number of prototypes for some features."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit._base.simplest import simplest_within
from lvqkit.parallel.tasks import run_tasks
from lvqkit.selection.panel.curve import Search, score_panel
from lvqkit.selection.panel.elimination import NARROW
from lvqkit.solvers import LBFGS
from lvqkit.validation.inner import lvq_of, rough_settings, uncalibrated, with_settings
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import folds, units_per_class

_ROWS_A_PROTOTYPE = 15
_WORTH_MORE_PROTOTYPES, _CLEAR = 0.003, 1.0  # of the score, and in its standard errors


def with_best_count(
    estimator: BaseEstimator, search: Search, sample: Sample, kept: Array, seed: int, n_jobs: int | None
) -> Any:
    """If it has one prototype a class: with the fewest that no other number clearly beats."""
    if lvq_of(estimator).prototypes_per_class != 1 or (room := _room(search, sample)) < 2:
        return estimator
    if lvq_of(estimator).solver == "lbfgs":
        # Several prototypes cross plateaus at which the default would stop, and these fits are small.
        estimator = with_settings(estimator, solver=LBFGS(tol=1e-3))
    candidates = [with_settings(estimator, prototypes_per_class=2**k) for k in range(room.bit_length())]
    return candidates[_simplest_good(candidates, search, sample, kept, seed, n_jobs)]


def border_bends(search: Search, sample: Sample, order: Array, n_jobs: int | None) -> bool:
    """Among the first features in `order`, or among many more, since that order misses those that act together."""
    if (room := _room(search, sample)) < 2 or 2 * sample.X.shape[1] >= len(sample.y):
        return False
    straight = with_settings(search.estimator, **rough_settings(search.estimator))
    pair = [straight, with_settings(straight, prototypes_per_class=min(room, 4))]
    sizes = dict.fromkeys([search.wanted, min(max(search.wanted or 0, NARROW), len(order))])
    return any(_simplest_good(pair, search, sample, np.sort(order[:size]), search.seed, n_jobs) for size in sizes)


def _room(search: Search, sample: Sample) -> int:
    room = min(search.most_prototypes, int(sample.classes.n_rows.min()) // _ROWS_A_PROTOTYPE)
    return room if units_per_class(sample).min() >= 3 else 1


def _simplest_good(
    candidates: list[BaseEstimator], search: Search, sample: Sample, kept: Array, seed: int, n_jobs: int | None
) -> int:
    splits, scoring = folds(sample, 3, seed), search.scoring
    tasks = [(uncalibrated(one, scoring), sample, split, kept, scoring) for one in candidates for split in splits]
    scores = np.reshape(run_tasks(score_panel, tasks, n_jobs), (len(candidates), -1)).mean(axis=1)
    share, sizes = min(abs(scores.max()), 1.0), units_per_class(sample)
    error = np.sqrt(share * (1 - share) * (1 / sizes).sum()) / len(sizes)
    if scores[0] >= scores.max() - _CLEAR * error:
        return 0
    return simplest_within(scores, _WORTH_MORE_PROTOTYPES)
