"""Scores of held-out predictions."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_choice

# Of a held-out row, in independent ones. Each is also a training row of the other folds, which ties their errors
# together: on pure noise the score's variance is nearly twice what the rows alone explain.
WORTH = 0.5


class Answers(NamedTuple):
    probabilities: Array
    predicted: Array


@dataclass(frozen=True)
class Score:
    """With its 95% interval."""

    value: float
    low: float
    high: float


def as_plain(scores: dict[str, Score | None]) -> dict[str, Any]:
    values = {name: score and score.value for name, score in scores.items()}
    return values | {f"{name}_interval": score and [score.low, score.high] for name, score in scores.items()}


def from_confusion(confusion: Array, metric: str) -> Array:
    """The metric for each matrix in a stack, with true classes in rows. Classes without rows do not count."""
    check_choice("scoring", metric, ("balanced_accuracy", "accuracy", "f1_macro"))
    right = np.diagonal(confusion, axis1=-2, axis2=-1)
    actual, predicted = confusion.sum(axis=-1), confusion.sum(axis=-2)
    if metric == "accuracy":
        return right.sum(axis=-1) / actual.sum(axis=-1)
    share_of = actual if metric == "balanced_accuracy" else (actual + predicted) / 2
    return (right / np.where(actual > 0, share_of, 1)).sum(axis=-1) / (actual > 0).sum(axis=-1)


def predictive_values(sensitivity: Array, specificity: Array, prevalence: float) -> dict[str, Array]:
    """They follow from the two likelihood ratios, and so do their intervals."""
    found, missed = prevalence * sensitivity, prevalence * (1 - sensitivity)
    cleared, alarmed = (1 - prevalence) * specificity, (1 - prevalence) * (1 - specificity)
    with np.errstate(invalid="ignore"):
        return {"ppv": found / (found + alarmed), "npv": cleared / (cleared + missed)}


def confusion_of(y: Array, predicted: Array, n_classes: int) -> Array:
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def baseline_score(y: Array, metric: str) -> float:
    """The best score without looking at the features; `baseline_rule` says how it is reached."""
    return float(np.bincount(y).max() / len(y) if metric == "accuracy" else 1 / (y.max() + 1))


def baseline_rule(metric: str) -> str:
    return "guessing by the classes' shares" if metric == "f1_macro" else "always naming the largest class"


def paired_score(y: Array, divisions: list[Array], subjects: Array) -> Score:
    """The share of subjects whose rows are in the right order: for two of its classes, the odds of one against the
    other are higher in that one's rows. A tie counts as half. It is averaged over the divisions into folds."""
    from scipy import stats  # predicting needs this module, and no SciPy

    shares = np.mean([_in_order(y, probabilities, subjects) for probabilities in divisions], axis=0)
    value, worth = float(shares.mean()), WORTH * len(shares)
    low, high = stats.beta.ppf([0.025, 0.975], worth * value + 0.5, worth * (1 - value) + 0.5)
    return Score(value, min(float(low), value), max(float(high), value))


def _in_order(y: Array, probabilities: Array, subjects: Array) -> Array:
    """For each subject with rows in several classes, the share of its pairs of classes that are in the right order."""
    n_classes, logs = probabilities.shape[1], np.log(np.maximum(probabilities, 1e-300))
    sums, counts = np.zeros((subjects.max() + 1, n_classes, n_classes)), np.zeros((subjects.max() + 1, n_classes, 1))
    np.add.at(sums, (subjects, y), logs)
    np.add.at(counts, (subjects, y), 1)
    means, (a, b) = sums / np.where(counts > 0, counts, np.nan), np.triu_indices(n_classes, 1)
    right = (np.sign(means[:, a, a] - means[:, a, b] - means[:, b, a] + means[:, b, b]) + 1) / 2
    return np.nanmean(right[~np.isnan(right).all(axis=1)], axis=1)
