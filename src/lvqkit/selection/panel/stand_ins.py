"""Left-out features that could take the place of a panel's."""

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.standardize import Moments, Standardize
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.parallel.tasks import run_tasks
from lvqkit.resampling.sample import Sample
from lvqkit.selection.panel.elimination import Panel, for_elimination
from lvqkit.selection.summary import Selection, panel_selection

_LEAST_CORRELATION = 0.7
_LEAST_RECOVERED = 0.5
_MOST_FEATURES = 30
MOST_TRIED = 5  # in the place of each


def given_panel(estimator: BaseEstimator, sample: Sample, members: Array, n_jobs: int | None) -> Selection:
    """The selection of a panel that was found by projection, with the stand-ins that a trained model confirms."""
    judge = for_elimination(estimator, sample, max(len(members), 1), 1)
    return panel_selection(members, sample.X.shape[1], find_stand_ins(judge, sample, members, MOST_TRIED, n_jobs))


def find_stand_ins(
    estimator: BaseEstimator, sample: Sample, panel: Array, most: int, n_jobs: int | None
) -> dict[int, list[int]]:
    """For each feature of a panel, the left-out features that could replace it, the best first.

    A stand-in correlates with the feature by 0.7 or more and, refitted in its place, wins back half of the log-loss
    that the feature saves. The `most` that correlate best are tried.
    """
    if not most or not len(panel):
        return {}
    weight = sample.weight_or_ones
    moments = Moments.of(LocalRows.split(Chunk(sample.X, sample.y, weight)))
    Z = Standardize.of(moments, scaled=True).apply(sample.X) * np.sqrt(weight)[:, None]
    Z /= np.maximum(np.linalg.norm(Z, axis=0), 1e-300)
    examined = panel[:_MOST_FEATURES].tolist()
    correlations = np.abs(Z[:, examined].T @ Z) * moments.varies
    correlations[:, panel] = 0.0
    candidates = [
        [j for j in np.argsort(-r, kind="stable")[:most].tolist() if r[j] >= _LEAST_CORRELATION] for r in correlations
    ]
    with_all = Panel.fit(estimator, sample, np.sort(panel)).log_loss
    no_features = np.log(len(sample.classes.labels))
    tasks = [
        (estimator, sample, np.sort(panel[(panel != feature) & moments.varies[panel]]), others, with_all, no_features)
        for feature, others in zip(examined, candidates, strict=True)
    ]
    return dict(zip(examined, run_tasks(_confirmed, tasks, n_jobs), strict=True))


def _confirmed(
    estimator: BaseEstimator, sample: Sample, rest: Array, candidates: list[int], with_it: float, no_features: float
) -> list[int]:
    """The candidates that, beside the `rest` of a panel, win back half of the log-loss that one feature saves.

    `with_it` is the log-loss of the whole panel, and `no_features` that of guessing. The best candidate comes first.
    """
    if not candidates:
        return []
    without = Panel.fit(estimator, sample, rest).log_loss if len(rest) else no_features
    losses = {other: Panel.fit(estimator, sample, np.union1d(rest, other)).log_loss for other in candidates}
    # The slack is for a feature that saves next to nothing, where the refits' own scatter would decide.
    allowed = with_it + max((1 - _LEAST_RECOVERED) * (without - with_it), 0.01 * (no_features - with_it))
    return sorted((other for other in candidates if losses[other] <= allowed), key=losses.__getitem__)
