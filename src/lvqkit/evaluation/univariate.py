"""Each feature on its own."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.evaluation.performance import Truth


@dataclass(frozen=True)
class Markers:
    """From the observed cells. Without a positive class, a feature is compared for the class in which it is highest."""

    values: Array  # in the data's units
    auc: Array
    medians: Array  # classes x features
    fold_change: Array  # of the medians; NaN unless the values are amounts
    q_values: Array
    auc_by_centre: dict[str, Array]  # NaN where a class is lacking

    @property
    def agreeing_centres(self) -> tuple[Array, Array]:
        """For each feature: at how many centres it goes the same way as overall, and at how many that can be told."""
        aucs = np.array(list(self.auc_by_centre.values()))
        return ((aucs - 0.5) * (self.auc - 0.5) > 0).sum(axis=0), (~np.isnan(aucs)).sum(axis=0)


def markers_of(X: Array, truth: Truth, q_values: Array, are_logarithms: Array | bool = False) -> Markers:
    """With centres, an AUC counts only the pairs of rows from one centre."""
    member, each = truth.y == np.arange(truth.y.max() + 1)[:, None], np.arange(X.shape[1])
    names = [] if truth.centres is None else np.unique(truth.centres).tolist()
    parts = [truth.centres == name for name in names] or [slice(None)]
    wins, pairs = np.stack([_wins(X[rows], member[:, rows]) for rows in parts], axis=1)
    medians, others = (np.array([observed_median(X[own]) for own in side]) for side in (member, ~member))
    with np.errstate(divide="ignore", invalid="ignore"):
        aucs = wins.sum(axis=0) / pairs.sum(axis=0)
        compared = np.nan_to_num(aucs).argmax(axis=0) if truth.positive is None else truth.positive
        by_centre = dict(zip(names, (wins / pairs)[:, compared, each], strict=False))
        above, below = medians[compared, each], others[compared, each]
        are_amounts = ~(X < 0).any(axis=0) & np.logical_not(are_logarithms)
        fold_change = np.where(are_amounts & (below > 0), above / below, np.nan)
    return Markers(X, aucs[compared, each], medians, fold_change, q_values, by_centre)


def _wins(X: Array, member: Array) -> Array:
    """For each class and feature: in how many pairs with a row of another class it is the higher, and of how many."""
    missing = np.isnan(X)
    ranks = np.where(missing, 0.0, stats.rankdata(np.where(missing, np.inf, X), axis=0))
    counts = member * 1.0 @ ~missing
    return np.array([member @ ranks - counts * (counts + 1) / 2, counts * (counts.sum(axis=0) - counts)])
