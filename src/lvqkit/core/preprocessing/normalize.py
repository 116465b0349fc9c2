"""Take each row's overall level out: its sequencing depth, or its dilution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, listed, quoted
from lvqkit.core.preprocessing.base import AcrossColumns, OnColumns, observed_mean, observed_median


@dataclass(frozen=True)
class Normalize(AcrossColumns):
    """Each row is brought to the level of the `reference` row, so that values keep their units.

    Only the cells that a row has are compared with the reference, or its gaps would look like dilution.
    """

    reference: Array
    method: str
    floor: float = 0.0  # what "clr" puts for a zero
    level: float = 0.0  # the training rows' mean logarithm, by which "clr" goes back
    is_levelling = True

    @classmethod
    def fit(cls, X: Array, columns: Array, method: str) -> "Normalize":
        part = X[:, columns]
        by_total = cls(columns, observed_mean(part), "total")
        if method == "total":
            return by_total
        part = by_total._forward(part)
        if method == "pqn":
            # A feature that most rows lack has a median of zero, and takes no part. If all are such, means serve.
            medians = np.nan_to_num(observed_median(part))
            return cls(columns, medians if (medians > 0).sum() >= 3 else by_total.reference, method)
        floor = float(part[part > 0].min() / 2)
        return cls(columns, by_total.reference, method, floor, float(np.nanmean(np.log(np.maximum(part, floor)))))

    def check_rows(self, X: Array, names: Sequence[str], place: Callable[[int], str]) -> None:
        check_amounts(X[:, self.columns], [names[i] for i in self.columns], place)

    def _forward(self, part: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            totals = np.nansum(part, axis=1) / (~np.isnan(part) @ self.reference)
            levels = np.where(np.isfinite(totals), totals, 1.0)
            if self.method == "pqn":
                medians = observed_median(np.where(self.reference > 0, part / self.reference, np.nan).T)
                levels = np.where(medians > 0, medians, levels)
            part = part / np.where(levels > 0, levels, np.nan)[:, None]
        if self.method != "clr":
            return part
        logs = np.log(np.maximum(part, self.floor))
        return logs - observed_mean(logs.T)[:, None]

    def _back(self, part: Array) -> Array:
        return np.exp(np.minimum(part + self.level, 700)) if self.method == "clr" else part


@dataclass(frozen=True)
class Divide(OnColumns):
    """Each value as its ratio to another column of its row, such as creatinine."""

    divisor: int
    is_levelling = True

    def apply(self, X: Array) -> Array:
        ratios = np.array(X, dtype=float)
        divisors = ratios[:, [self.divisor]]
        ratios[:, self.columns] /= np.where(divisors > 0, divisors, np.nan)
        return ratios

    def check_rows(self, X: Array, names: Sequence[str], place: Callable[[int], str]) -> None:
        if len(self.columns) and len(rows := np.flatnonzero(X[:, self.divisor] <= 0)):
            text = "{place} has {value:g} for {name}, and {@divide_by} needs values above zero."
            remedy = "Correct or remove the row" + f", and the {len(rows) - 1} like it" * (len(rows) > 1) + "."
            value, name = X[rows[0], self.divisor], quoted(names[self.divisor])
            raise InputError(Note("bad_divisor", text, remedy, place=place(rows[0]), value=value, name=name))

    def reads(self, wanted: Array) -> Array:
        return np.union1d(wanted, [self.divisor]) if np.isin(wanted, self.columns).any() else wanted

    def on(self, kept: Array) -> Self:
        narrowed = super().on(kept)
        return replace(narrowed, divisor=int(np.searchsorted(kept, self.divisor)) if len(narrowed.columns) else 0)


def check_amounts(X: Array, names: Sequence[str], place: Callable[[int], str]) -> None:
    """Refuse what has no level: negative values, and rows of zeros. `place` names a row."""
    if negative := [names[i] for i in np.flatnonzero((X < 0).any(axis=0)).tolist()]:
        text = "{@normalize} needs amounts of 0 or more, and {names} has less."
        remedy = (
            "Give the raw values, not their logarithms. Mark a column that is no part of the assay with {@clinical}."
        )
        raise InputError(Note("negative_values", text, remedy, columns=negative, names=listed(negative)))
    if len(empty := np.flatnonzero(np.nansum(X, axis=1) == 0)):
        text = (
            "{place} has a total of zero over the columns from {first} to {last}, so {@normalize} cannot divide by it."
        )
        ends = {"first": quoted(names[0]), "last": quoted(names[-1])}
        remedy = "Remove the row" + f", and the {len(empty) - 1} like it" * (len(empty) > 1) + "."
        raise InputError(Note("zero_total", text, remedy, columns=(), warning=False, place=place(empty[0]), **ends))


STORED = {"normalize": Normalize, "divide": Divide}
