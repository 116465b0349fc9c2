"""The protocol of a preprocessing step, and statistics of columns that have missing cells."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Protocol, Self

import numpy as np

from lvqkit._base.arrays import Array


class Step(Protocol):
    """A fitted map of rows, which keeps each column in its place. It never changes its argument."""

    is_levelling: bool = False  # it takes out each row's depth or dilution, and values are shown after it

    def apply(self, X: Array) -> Array: ...

    def invert(self, X: Array) -> Array:
        """Points such as prototypes, back in the units that the step was given."""
        return X

    def check_rows(self, X: Array, names: Sequence[str], place: Callable[[int], str]) -> None:
        """Refuse raw rows that it cannot take. `place` names a row."""
        return

    def reads(self, wanted: Array) -> Array:
        """The columns that it needs to give the wanted ones."""
        return wanted

    def on(self, kept: Array) -> Self:
        """The step for rows that have only the `kept` columns, whose indices are in rising order."""
        raise ValueError(f"{type(self).__name__} needs all its columns.")

    def among(self, places: Array) -> Self:
        """The step for wider rows, in which its columns are at these places."""
        raise ValueError(f"{type(self).__name__} takes no other columns.")


@dataclass(frozen=True)
class OnColumns(Step):
    """A step that changes only its `columns`. The last axis of each of its arrays runs along them."""

    columns: Array

    def apply(self, X: Array) -> Array:
        result = np.array(X, dtype=float)
        if len(self.columns):
            result[:, self.columns] = self._forward(result.take(self.columns, axis=1))
        return result

    def invert(self, X: Array) -> Array:
        result = np.array(X, dtype=float)
        if len(self.columns):
            result[:, self.columns] = self._back(result[:, self.columns])
        return result

    def on(self, kept: Array) -> Self:
        is_kept = np.isin(self.columns, kept)
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        narrowed = {name: value[..., is_kept] for name, value in values.items() if isinstance(value, np.ndarray)}
        narrowed["columns"] = np.searchsorted(kept, self.columns[is_kept])
        return replace(self, **narrowed)

    def among(self, places: Array) -> Self:
        return replace(self, columns=places[self.columns])

    def _forward(self, part: Array) -> Array:
        """The map itself. `part` is a copy of the step's columns, which it may change."""
        return part

    def _back(self, part: Array) -> Array:
        """The inverse of `_forward`, as far as it has one."""
        return part


class AcrossColumns(OnColumns):
    """A step that needs all its columns to give any of them."""

    def reads(self, wanted: Array) -> Array:
        return np.union1d(wanted, self.columns) if np.isin(wanted, self.columns).any() else wanted


def observed_mean(X: Array) -> Array:
    """The mean of each column's observed cells; 0 for a column that has none."""
    is_observed = ~np.isnan(X)
    counts = np.count_nonzero(is_observed, axis=0)
    return X.sum(axis=0, where=is_observed) / np.maximum(counts, 1)


def centred(X: Array) -> Array:
    """Each cell less its column's mean; 0 for a missing cell."""
    deviations = X - observed_mean(X)
    deviations[np.isnan(deviations)] = 0.0
    return deviations


def observed_median(X: Array) -> Array:
    """The median of each column's observed cells; NaN for a column that has none, of which `nanmedian` would warn."""
    ordered = np.sort(X, axis=0)  # with NaN last
    counts = (~np.isnan(X)).sum(axis=0)
    columns = np.arange(X.shape[1])
    return (ordered[(counts - 1) // 2, columns] + ordered[counts // 2, columns]) / 2


def applied(steps: Iterable[Step], X: Array) -> Array:
    """The rows after each of the steps in turn."""
    for step in steps:
        X = step.apply(X)
    return X


def levelled(steps: Iterable[Step], X: Array) -> Array:
    """The rows in the data's units, but without their levels if one of the steps takes those out."""
    for step in steps:
        if step.is_levelling:
            X = step.invert(step.apply(X))
    return X
