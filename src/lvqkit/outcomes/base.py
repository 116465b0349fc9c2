"""What the folds, the bootstrap and the model need to know of an outcome."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from lvqkit._base.arrays import Array

_FEWEST = 5  # subjects, for a stratum of its own in the folds


class Outcome(ABC):
    """The outcome of each of n rows."""

    kind: ClassVar[str]
    can_be_paired: ClassVar[bool] = False  # whether subjects in several strata are compared with themselves
    reads_percentiles: ClassVar[bool] = False  # whether the model reads just those, and not the values too
    noun: ClassVar[str]  # as in "the features predict ..."

    @abstractmethod
    def take(self, rows: Array) -> Self:
        """The outcome of some rows, given as indices or as a mask."""

    @property
    @abstractmethod
    def strata(self) -> Array:
        """For each row, the index of its stratum, such as its class. Tables describe the rows by stratum."""

    @property
    @abstractmethod
    def stratum_labels(self) -> list[Any]:
        """The label of each stratum, including those that these rows lack."""

    @property
    @abstractmethod
    def targets(self) -> Array:
        """What the model regresses on the features, n x k."""

    @property
    @abstractmethod
    def terms(self) -> Array:
        """The columns that stand for the outcome in a regression, n x (k + 1). They span the targets and a constant."""

    @property
    @abstractmethod
    def memberships(self) -> Array:
        """Each row's weight in each prototype, n x prototypes. A prototype is the weighted mean of the rows."""

    @property
    def fold_strata(self) -> Array:
        """The strata whose shares are kept by folds and halves. Each must have rows for all folds."""
        return self.strata

    @property
    def n_informative(self) -> int:
        """The number of rows that limits what can be learned: here those of the smallest stratum."""
        return min(self.sizes.values())

    def regression_weights(self, weight: Array) -> Array:
        """The rows' weights in the model's regression, given their own. They sum to 1."""
        return weight / weight.sum()

    def __len__(self) -> int:
        return len(self.strata)

    @property
    def n_strata(self) -> int:
        return len(self.stratum_labels)

    @property
    def sizes(self) -> dict[str, int]:
        """The number of rows in each stratum, by its label as text."""
        counts = np.bincount(self.strata, minlength=self.n_strata)
        return dict(zip(map(str, self.stratum_labels), counts.tolist(), strict=True))


def common_strata(strata: Array, subjects: Array) -> Array:
    """The strata, with those of under five subjects in the largest. They are numbered in the order of the rows."""
    _, first_rows, indices = np.unique(strata, return_index=True, return_inverse=True)
    sizes = np.bincount(np.unique(subjects * len(first_rows) + indices) % len(first_rows))
    largest = np.lexsort((first_rows, -sizes))[0]
    first_rows = np.where(sizes < _FEWEST, first_rows[largest], first_rows)
    return np.unique(first_rows, return_inverse=True)[1][indices]
