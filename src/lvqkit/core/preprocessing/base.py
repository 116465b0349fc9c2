"""What every step answers."""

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
        """For rows that have only these columns, in rising order."""
        raise ValueError(f"{type(self).__name__} needs all its columns.")

    def among(self, places: Array) -> Self:
        """For wider rows, in which its columns are at these places."""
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
        stays = np.isin(self.columns, kept)
        arrays = {one.name: getattr(self, one.name) for one in fields(self)}
        cut = {name: array[..., stays] for name, array in arrays.items() if isinstance(array, np.ndarray)}
        return replace(self, **(cut | {"columns": np.searchsorted(kept, self.columns[stays])}))

    def among(self, places: Array) -> Self:
        return replace(self, columns=places[self.columns])

    def _forward(self, part: Array) -> Array:
        return part

    def _back(self, part: Array) -> Array:
        return part


class AcrossColumns(OnColumns):
    """One that needs all its columns to give any of them."""

    def reads(self, wanted: Array) -> Array:
        return np.union1d(wanted, self.columns) if np.isin(wanted, self.columns).any() else wanted


def observed_mean(X: Array) -> Array:
    """Of each column; 0 for an empty one."""
    observed = ~np.isnan(X)
    return X.sum(axis=0, where=observed) / np.maximum(np.count_nonzero(observed, axis=0), 1)


def centred(X: Array) -> Array:
    """About each column's mean, which a missing cell is given."""
    offsets = X - observed_mean(X)
    offsets[np.isnan(offsets)] = 0.0
    return offsets


def observed_median(X: Array) -> Array:
    """Of each column; NaN for an empty one, of which `nanmedian` would warn."""
    ordered, count, each = np.sort(X, axis=0), (~np.isnan(X)).sum(axis=0), np.arange(X.shape[1])
    return (ordered[(count - 1) // 2, each] + ordered[count // 2, each]) / 2


def applied(steps: Iterable[Step], X: Array) -> Array:
    for step in steps:
        X = step.apply(X)
    return X


def levelled(steps: Iterable[Step], X: Array) -> Array:
    """In the data's units, but without the rows' levels if one of the steps takes those out."""
    for step in (step for step in steps if step.is_levelling):
        X = step.invert(step.apply(X))
    return X
