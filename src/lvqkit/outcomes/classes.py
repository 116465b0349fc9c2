"""Classes without an order, such as diagnoses."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.outcomes.base import Outcome


@dataclass(frozen=True)
class ClassOutcome(Outcome):
    """One of C classes for each row. The classes are the strata."""

    kind = "classes"
    can_be_paired = True
    noun = "the class"

    labels: list[Any]
    indices: Array  # of each row's class among the labels

    @classmethod
    def of(cls, y: Array) -> Self:
        """The outcome of rows with these labels."""
        labels, indices = np.unique(y, return_inverse=True)
        return cls(labels.tolist(), indices)

    def take(self, rows: Array) -> Self:
        return replace(self, indices=self.indices[rows])

    @property
    def strata(self) -> Array:
        return self.indices

    @property
    def stratum_labels(self) -> list[Any]:
        return self.labels

    @cached_property
    def terms(self) -> Array:
        """The indicators of the classes, n x C."""
        return (self.indices[:, None] == np.arange(len(self.labels))).astype(float)

    @property
    def targets(self) -> Array:
        """C − 1 orthonormal contrasts of the indicators."""
        n_classes = len(self.labels)
        centring = np.eye(n_classes) - 1 / n_classes
        contrasts = np.linalg.qr(centring[:, 1:]).Q
        return self.terms @ contrasts

    @property
    def memberships(self) -> Array:
        """The prototypes are the class means."""
        return self.terms

    def regression_weights(self, weight: Array) -> Array:
        """The rows' weights, scaled to an equal total for each class and to a sum of 1."""
        balanced = weight / np.bincount(self.indices, weight)[self.indices]
        return balanced / balanced.sum()
