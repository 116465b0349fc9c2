"""What scikit-learn's conventions let a user pass."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from numpy.typing import ArrayLike

from lvqkit._base.arrays import Array

ClassWeight = str | Mapping[Any, float] | None


class Scorer(Protocol):
    """A scikit-learn scorer: it rates a fitted estimator on some rows, and higher is better."""

    def __call__(self, estimator: Any, X: Any, y: Any, /, **weights: Array) -> float: ...


class Splitter(Protocol):
    """A scikit-learn cross-validator: it gives the indices of each fold's training and held-out rows."""

    def split(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None) -> Iterable[tuple[Array, Array]]: ...


Scoring = str | Scorer
Folds = int | Splitter | Iterable[tuple[Array, Array]]
