"""Each feature on its own."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import observed_median


@dataclass(frozen=True)
class Markers:
    """From the observed cells. Without a positive class, a feature is compared for the class in which it is highest."""

    values: Array  # in the data's units
    auc: Array
    medians: Array  # classes x features
    fold_change: Array  # of the medians; NaN unless both are amounts
    q_values: Array


def markers_of(X: Array, y: Array, positive: int | None, q_values: Array, are_logarithms: bool = False) -> Markers:
    missing, member = np.isnan(X), y == np.arange(y.max() + 1)[:, None]
    ranks = np.where(missing, 0.0, stats.rankdata(np.where(missing, np.inf, X), axis=0))
    counts, each = member * 1.0 @ ~missing, np.arange(X.shape[1])
    medians, others = (np.array([observed_median(X[own]) for own in side]) for side in (member, ~member))
    with np.errstate(divide="ignore", invalid="ignore"):
        aucs = (member @ ranks - counts * (counts + 1) / 2) / (counts * (counts.sum(axis=0) - counts))
        compared = np.nan_to_num(aucs).argmax(axis=0) if positive is None else positive
        above, below = medians[compared, each], others[compared, each]
        return Markers(
            X,
            aucs[compared, each],
            medians,
            np.where((above >= 0) & (below > 0) & (not are_logarithms), above / below, np.nan),
            q_values,
        )
