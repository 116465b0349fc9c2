"""Scores of held-out predictions, with intervals."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_choice

_DRAWS = 2000
# Of a held-out row, in independent ones. Each is also a training row of the other folds, which ties their errors
# together: on pure noise the score's variance is nearly twice what the rows alone explain.
WORTH = 0.5


@dataclass(frozen=True)
class Score:
    value: float
    low: float
    high: float


def from_confusion(confusion: Array, metric: str) -> Array:
    """The metric for each matrix in a stack, with true classes in rows. Classes without rows do not count."""
    check_choice("scoring", metric, ("balanced_accuracy", "accuracy", "f1_macro"))
    right = np.diagonal(confusion, axis1=-2, axis2=-1)
    actual, predicted = confusion.sum(axis=-1), confusion.sum(axis=-2)
    if metric == "accuracy":
        return right.sum(axis=-1) / actual.sum(axis=-1)
    share_of = actual if metric == "balanced_accuracy" else (actual + predicted) / 2
    return (right / np.where(actual > 0, share_of, 1)).sum(axis=-1) / (actual > 0).sum(axis=-1)


def confusion_of(y: Array, predicted: Array, n_classes: int) -> Array:
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def score_with_interval(
    y: Array, predicted: Array, groups: Array | None, metric: str, seed: int, are_folds: bool = True
) -> Score:
    """The pooled score, and a 95% interval."""
    value = float(from_confusion(confusion_of(y, predicted, int(max(y.max(), predicted.max())) + 1), metric))
    low, high = np.quantile(_bootstrap(y, [predicted], groups, metric, seed, WORTH if are_folds else 1), [0.025, 0.975])
    return Score(value, min(float(low), value), max(float(high), value))


def is_clearly_better(y: Array, first: Array, second: Array, groups: Array | None, metric: str, seed: int) -> bool:
    """Of two sets of predictions for the same rows, which makes the test far keener than two intervals."""
    ahead, behind = _bootstrap(y, [first, second], groups, metric, seed, WORTH)
    return bool(np.quantile(ahead - behind, 0.05) > 0 and np.median(ahead - behind) > 0.02)


def _bootstrap(y: Array, predictions: list[Array], groups: Array | None, metric: str, seed: int, worth: float) -> Array:
    """Each prediction's score in each draw of a Bayesian bootstrap over rows or, if there are any, groups."""
    n_classes, rng = int(max(1, y.max(), *map(np.max, predictions))) + 1, np.random.default_rng(seed)
    units = np.zeros_like(y) if groups is None else groups
    cells, counts = np.unique(np.column_stack([units, y, *predictions]), axis=0, return_counts=True)
    # One right and one wrong observation, shared by the classes, keep a perfect score from looking certain.
    prior = np.where(np.eye(n_classes, dtype=bool), 1.0, 1.0 / (n_classes - 1)) / n_classes
    prior_size = 1 if groups is None else len(y) / (groups.max() + 1)
    draws = prior_size * rng.gamma(prior, size=(len(predictions), _DRAWS, n_classes, n_classes))
    draws[:, :, np.bincount(y, minlength=n_classes) == 0] = 0  # a cohort may lack a class
    step = max(1, 10**6 // len(cells))
    for some in (draws[:, first : first + step] for first in range(0, _DRAWS, step)):
        if groups is None:
            weights = rng.gamma(worth * counts, size=(some.shape[1], len(counts)))
        else:
            weights = rng.gamma(worth, size=(some.shape[1], groups.max() + 1))[:, cells[:, 0]] * counts
        for confusions, predicted in zip(some, cells.T[2:], strict=True):
            places = np.arange(len(weights))[:, None] * n_classes**2 + cells[:, 1] * n_classes + predicted
            confusions += np.bincount(places.ravel(), weights.ravel(), confusions.size).reshape(confusions.shape)
    return from_confusion(draws, metric)


def baseline_score(y: Array, metric: str) -> float:
    """The best score without looking at the features; `baseline_rule` says how it is reached."""
    return float(np.bincount(y).max() / len(y) if metric == "accuracy" else 1 / (y.max() + 1))


def baseline_rule(metric: str) -> str:
    return "guessing by the classes' shares" if metric == "f1_macro" else "always naming the largest class"


def paired_score(y: Array, probabilities: Array, subjects: Array) -> Score:
    """The share of subjects whose rows are in the right order: for two of its classes, the odds of one against the
    other are higher in that one's rows. A tie counts as half."""
    from scipy import stats  # predicting needs this module, and no SciPy

    n_classes, logs = probabilities.shape[1], np.log(np.maximum(probabilities, 1e-300))
    sums, counts = np.zeros((subjects.max() + 1, n_classes, n_classes)), np.zeros((subjects.max() + 1, n_classes, 1))
    np.add.at(sums, (subjects, y), logs)
    np.add.at(counts, (subjects, y), 1)
    means, (a, b) = sums / np.where(counts > 0, counts, np.nan), np.triu_indices(n_classes, 1)
    right = (np.sign(means[:, a, a] - means[:, a, b] - means[:, b, a] + means[:, b, b]) + 1) / 2
    shares = np.nanmean(right[~np.isnan(right).all(axis=1)], axis=1)
    value, worth = float(shares.mean()), WORTH * len(shares)
    low, high = stats.beta.ppf([0.025, 0.975], worth * value + 0.5, worth * (1 - value) + 0.5)
    return Score(value, min(float(low), value), max(float(high), value))
