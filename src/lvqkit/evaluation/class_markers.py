"""Each feature's own AUC, its medians and its fold change between classes."""

import numpy as np
from scipy import stats

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.evaluation.class_held_out import ClassTruth
from lvqkit.evaluation.markers import Associations, Markers


def class_markers(X: Array, truth: ClassTruth, associations: Associations, are_logarithms: Array) -> Markers:
    """Each feature's AUC and fold change, for the positive class or else the one that it sets apart most clearly.

    Of two classes, that is the one in which it is highest; of more, it may be the lowest.

    With centres, an AUC counts only the pairs of rows from one centre. The fold change is the ratio of that class's
    median to the rest's, and is NaN unless the values are amounts.
    """
    members = truth.y == np.arange(len(truth.labels))[:, None]
    features = np.arange(X.shape[1])
    centres = [] if truth.centres is None else np.unique(truth.centres).tolist()
    parts = [truth.centres == name for name in centres] or [slice(None)]
    wins, pairs = np.stack([_mann_whitney(X[rows], members[:, rows]) for rows in parts], axis=1)
    medians = np.array([observed_median(X[rows]) for rows in members])
    medians_of_rest = np.array([observed_median(X[~rows]) for rows in members])
    are_amounts = ~(X < 0).any(axis=0) & ~are_logarithms
    with np.errstate(divide="ignore", invalid="ignore"):
        aucs = wins.sum(axis=0) / pairs.sum(axis=0)
        apart = _set_apart(aucs, members.sum(axis=1))
        compared = apart if truth.positive is None else truth.positive
        by_centre = dict(zip(centres, (wins / pairs)[:, compared, features], strict=False))
        reference = medians_of_rest[compared, features]
        fold_change = np.where(are_amounts & (reference > 0), medians[compared, features] / reference, np.nan)
    details = {"fold_change": fold_change}
    if len(members) > 2:
        details["sets_apart"] = np.array([str(label) for label in truth.labels], dtype=object)[apart]
        details["sets_apart_auc"] = aucs[apart, features]
    details |= {f"median_{label}": of_class for label, of_class in zip(truth.labels, medians, strict=True)}
    return Markers(X, associations, aucs[compared, features], by_centre, details)


def _set_apart(aucs: Array, sizes: Array) -> Array:
    """For each feature, the class whose AUC against the rest is furthest from one half, less its standard error."""
    if len(aucs) == 2:
        return np.nan_to_num(aucs).argmax(axis=0)
    errors = np.sqrt((sizes.sum() + 1) / (12 * np.maximum(sizes * (sizes.sum() - sizes), 1)))
    return np.nan_to_num(np.abs(aucs - 0.5) - errors[:, None], nan=-np.inf).argmax(axis=0)


def _mann_whitney(X: Array, members: Array) -> Array:
    """Mann and Whitney's U of each class (a row of the mask `members`) against the rest, and the number of pairs.

    The result is 2 x classes x features. U counts the pairs in which the class's value is the higher, and ties as half.
    """
    is_missing = np.isnan(X)
    ranks = np.where(is_missing, 0.0, stats.rankdata(np.where(is_missing, np.inf, X), axis=0))
    counts = members.astype(float) @ ~is_missing
    u = members @ ranks - counts * (counts + 1) / 2
    return np.array([u, counts * (counts.sum(axis=0) - counts)])
