"""Scores of held-out predictions, with intervals."""

from dataclasses import dataclass

import numpy as np

from lvqkit.core.arrays import Array

_DRAWS = 2000


@dataclass(frozen=True)
class Score:
    value: float
    low: float
    high: float


def from_confusion(confusion: Array, metric: str) -> Array:
    """The metric for each matrix in a stack, with true classes in rows. Classes without rows do not count."""
    right = np.diagonal(confusion, axis1=-2, axis2=-1)
    actual, predicted = confusion.sum(axis=-1), confusion.sum(axis=-2)
    if metric == "accuracy":
        return right.sum(axis=-1) / actual.sum(axis=-1)
    share_of = actual if metric == "balanced_accuracy" else (actual + predicted) / 2
    return (right / np.where(actual > 0, share_of, 1)).sum(axis=-1) / (actual > 0).sum(axis=-1)


def confusion_of(y: Array, predicted: Array, n_classes: int) -> Array:
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def score_with_interval(y: Array, predicted: Array, groups: Array | None, metric: str, seed: int) -> Score:
    """The pooled score, and a 95% interval from a Bayesian bootstrap over rows or, if there are any, groups."""
    n_classes = int(y.max()) + 1
    confusion = confusion_of(y, predicted, n_classes)
    rng = np.random.default_rng(seed)
    shape = (_DRAWS, n_classes, n_classes)
    # One right and one wrong observation, shared by the classes, keep a perfect score from looking certain.
    prior = np.where(np.eye(n_classes, dtype=bool), 1.0, 1.0 / (n_classes - 1)) / n_classes
    if groups is None:
        draws = rng.gamma(confusion + prior, size=shape)
    else:
        draws = rng.gamma(prior, size=shape) * len(y) / (groups.max() + 1)
        cells, counts = np.unique(np.c_[groups, y, predicted], axis=0, return_counts=True)
        for draw in draws:
            weight = rng.exponential(size=groups.max() + 1)[cells[:, 0]] * counts
            draw += np.bincount(cells[:, 1] * n_classes + cells[:, 2], weight, n_classes**2).reshape(draw.shape)
    value = float(from_confusion(confusion, metric))
    low, high = np.quantile(from_confusion(draws, metric), [0.025, 0.975])
    return Score(value, min(float(low), value), max(float(high), value))


def majority_baseline(y: Array, metric: str) -> float:
    """The score of always naming the largest class."""
    return float(from_confusion(confusion_of(y, np.full_like(y, np.bincount(y).argmax()), y.max() + 1), metric))
