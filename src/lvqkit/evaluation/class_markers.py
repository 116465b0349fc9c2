"""Each feature on its own: its AUC, its medians or counts, its odds ratio and its cut-off."""

from functools import partial

import numpy as np
from scipy import special, stats

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.evaluation.bootstrap import HELD_OUT_WORTH
from lvqkit.evaluation.class_held_out import ClassTruth
from lvqkit.evaluation.class_odds import conditional_estimates, logistic_estimates
from lvqkit.evaluation.effects import ODDS_RATIO, Regressors, effect_columns
from lvqkit.evaluation.markers import Associations, Markers
from lvqkit.selection.exact_tests import has_two_values

_WITH_CUTOFF = 30  # leading features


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
    if (is_binary := has_two_values(X)).any():
        counts = np.where(is_binary, members @ (np.fmax.reduce(X) == X).astype(float), np.nan)
        details |= {f"count_{label}": of_class for label, of_class in zip(truth.labels, counts, strict=True)}
        details["fold_change"] = np.where(is_binary, np.nan, fold_change)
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


def odds_ratio_columns(regressors: Regressors, truth: ClassTruth, sets_apart: Array | None) -> dict[str, Array]:
    """The odds ratios of the case class against the rest or, without one, of the class that each feature sets apart."""
    if truth.case_class is not None:
        return effect_columns(ODDS_RATIO, regressors, partial(_log_odds_ratios, truth, truth.case_class), is_ratio=True)
    assert sets_apart is not None
    columns: dict[str, Array] = {}
    for c, label in enumerate(truth.labels):
        features = regressors.features[sets_apart[regressors.features] == str(label)]
        own = regressors._replace(features=features)
        for name, values in effect_columns(ODDS_RATIO, own, partial(_log_odds_ratios, truth, c), True).items():
            columns.setdefault(name, values)[features] = values[features]
    return columns


def _log_odds_ratios(truth: ClassTruth, c: int, rows: Array, design: Array) -> tuple[Array, Array]:
    """The log odds ratios of class c in some rows, with their errors: within matched sets, or else within centres."""
    is_case = truth.y[rows] == c
    subjects = None if truth.groups is None else truth.groups[rows]
    if truth.is_paired and subjects is not None:
        return conditional_estimates(design, is_case, subjects)
    centres = truth.clusters[rows]
    is_mixed = np.isin(centres, np.intersect1d(centres[is_case], centres[~is_case]))  # the others tell nothing
    design = np.c_[design - design.mean(axis=0), centres[:, None] == np.unique(centres[is_mixed])][is_mixed]
    if not is_mixed.any() or np.linalg.matrix_rank(design) < design.shape[1]:
        return np.full(design.shape[1], np.nan), np.full(design.shape[1], np.nan)
    return logistic_estimates(design, is_case[is_mixed], None if subjects is None else subjects[is_mixed])


def cutoff_columns(
    regressors: Regressors, truth: ClassTruth, aim: tuple[float | None, float | None]
) -> dict[str, Array]:
    """For each leading feature of more than two values: its cut-off, the side of the cases, and how that does.

    The cut-off is from all rows. Its sensitivity and specificity are held out: each fold chose its own side and value.
    `aim` holds a needed sensitivity and specificity; without either, the point is Youden's.
    """
    X = regressors.X
    names = [
        "cutoff",
        *(f"cutoff_{rate}{end}" for rate in ("sensitivity", "specificity") for end in ("", "_low", "_high")),
    ]
    figures = np.full((len(names), X.shape[1]), np.nan)
    sides = np.full(X.shape[1], "", dtype=object)
    features = regressors.features[:_WITH_CUTOFF]
    for feature in features[~has_two_values(X[:, features])]:
        rows = ~np.isnan(X[:, feature])
        values = X[rows, feature]
        is_case = truth.y[rows] == truth.case_class
        folds = regressors.fold_of[rows] == np.unique(regressors.fold_of[rows])[:, None]
        if any(len(np.unique(is_case[~held])) < 2 or not np.ptp(values[~held]) for held in folds) or not len(folds):
            continue
        is_called = np.zeros(len(values), dtype=bool)
        for held in folds:
            sign, cutoff = _cutoff(values[~held], is_case[~held], *aim)
            is_called[held] = sign * values[held] >= sign * cutoff
        sign, cutoff = _cutoff(values, is_case, *aim)
        subjects = np.arange(len(values)) if truth.groups is None else truth.groups[rows]
        rates = [_jeffreys(is_called[side] == is_case[side], subjects[side]) for side in (is_case, ~is_case)]
        figures[:, feature] = [cutoff, *rates[0], *rates[1]]
        sides[feature] = ">=" if sign > 0 else "<="
    return {"cutoff_side": sides} | dict(zip(names, figures, strict=True))


def _cutoff(values: Array, is_case: Array, sensitivity: float | None, specificity: float | None) -> tuple[int, float]:
    """1 if the cases have the higher values and else −1, and the value from which on a row is called a case."""
    sign = 1 if stats.rankdata(values)[is_case].mean() >= (len(values) + 1) / 2 else -1
    cutoffs = np.unique(sign * values)
    false_negative_rates = np.searchsorted(np.sort(sign * values[is_case]), cutoffs) / is_case.sum()
    specificities = np.searchsorted(np.sort(sign * values[~is_case]), cutoffs) / (~is_case).sum()
    best = (specificities - false_negative_rates).argmax()
    if sensitivity:
        best = np.flatnonzero(false_negative_rates <= 1 - sensitivity + 1e-9)[-1]
    elif specificity:
        best = np.searchsorted(specificities, specificity - 1e-9).clip(max=len(cutoffs) - 1)
    return sign, float(sign * cutoffs[best])


def _jeffreys(is_right: Array, subjects: Array) -> tuple[float, float, float]:
    """The share of held-out rows that are right, and Jeffreys's 95% limits, with each subject at half weight."""
    share = float(is_right.mean())
    n = HELD_OUT_WORTH * len(np.unique(subjects))
    low, high = special.betaincinv(n * share + 0.5, n * (1 - share) + 0.5, [0.025, 0.975])
    return share, min(float(low), share), max(float(high), share)
