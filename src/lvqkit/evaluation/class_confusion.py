"""The confusion matrix, and the scores that follow from it. NumPy only, so that `predict` starts quickly."""

import numpy as np

from lvqkit._base.arrays import Array


def confusion_matrix(y: Array, predicted: Array, n_classes: int) -> Array:
    """The number of rows of each true class (rows) that got each call (columns)."""
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def accuracy(confusion: Array) -> Array:
    """The share of right calls, for each confusion matrix in a stack."""
    return np.diagonal(confusion, axis1=-2, axis2=-1).sum(axis=-1) / confusion.sum(axis=-1).sum(axis=-1)


def balanced_accuracy(confusion: Array) -> Array:
    """The mean of the classes' sensitivities, for each confusion matrix in a stack (true classes in rows)."""
    return _mean_over_classes(confusion, confusion.sum(axis=-1))


def macro_f1(confusion: Array) -> Array:
    """The mean of the classes' F1 scores, 2TP / (2TP + FP + FN), for each confusion matrix in a stack."""
    return _mean_over_classes(confusion, (confusion.sum(axis=-1) + confusion.sum(axis=-2)) / 2)


def _mean_over_classes(confusion: Array, denominators: Array) -> Array:
    """The mean of each class's right calls over its denominator. Classes without rows do not count."""
    is_present = confusion.sum(axis=-1) > 0
    rates = np.diagonal(confusion, axis1=-2, axis2=-1) / np.where(is_present, denominators, 1)
    return rates.sum(axis=-1) / is_present.sum(axis=-1)
