"""Take each row's overall level out: its sequencing depth, or its dilution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option, listed, quoted
from lvqkit.core.preprocessing.base import AcrossColumns, OnColumns, observed_mean, observed_median

_USUAL = (0.95, 0.8)  # shares of the rows that have a column, for it to be an anchor
_FEWEST_ANCHORS = 5
_LARGEST_LOG, _STEADY = 45, 0.22  # and a coefficient of variation
_RARE = 0.1  # of the rows: "clr" leaves out a column that fewer have


@dataclass(frozen=True)
class Level(OnColumns):
    """Each row is brought to the level of the `reference` row, so that values keep their units.

    The level is read off the `anchors`, columns that nearly all training rows have. In the others, the cells that a row
    has are its high ones, and which it lacks may follow its class.
    """

    reference: Array
    anchors: Array  # a mask
    method: str
    floors: Array | None = None  # what "clr" puts for a zero, the same in every row; NaN leaves the column out
    centre: float = 0.0  # the anchors' mean logarithm, by which "clr" goes back
    are_logarithms: bool = False  # and so are shifted, not divided
    is_levelling = True

    @classmethod
    def fit(cls, X: Array, columns: Array, method: str, are_logarithms: bool = False) -> "Level":
        columns = varying(X, columns)
        part = X[:, columns]
        if not len(columns):
            return cls(columns, np.zeros(0), np.zeros(0, dtype=bool), "total")
        if method == "total" and not are_logarithms:
            return cls(columns, observed_mean(part), _anchors(~np.isnan(part)), method)
        seen = np.where(part == 0, np.nan, part)
        anchors = _anchors(~np.isnan(seen))
        logs = seen if are_logarithms else np.log(seen)
        logs = logs - observed_mean((logs - observed_mean(logs))[:, anchors].T)[:, None]
        typical = np.nan_to_num(observed_median(logs)) if method == "pqn" else observed_mean(logs)
        if are_logarithms:
            return cls(columns, typical, anchors, method, are_logarithms=True)
        step = cls(columns, np.exp(typical), anchors, method)
        if method == "pqn":
            return step
        least = np.fmin.reduce(seen / step.levels(part)[:, None])
        floors = np.where((~np.isnan(seen)).mean(axis=0) >= _RARE, least / 2, np.nan)
        return replace(step, floors=floors, centre=float(typical[anchors].mean()))

    def levels(self, part: Array) -> Array:
        """For each row, its factor or, of logarithms, its shift. NaN if it has none of the anchors."""
        cells, reference = part[:, self.anchors], self.reference[self.anchors]
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.method == "total" and not self.are_logarithms:
                totals = np.nansum(cells, axis=1) / (~np.isnan(cells) @ reference)
                return np.where(totals > 0, totals, np.nan)
            seen = np.where(cells == 0, np.nan, cells)
            offsets = seen - reference if self.are_logarithms else np.log(seen / reference)
            middles = (
                observed_median(offsets.T)
                if self.method == "pqn"
                else np.nansum(offsets, axis=1) / (~np.isnan(offsets)).sum(axis=1)
            )
        return middles if self.are_logarithms else np.exp(middles)

    def check_rows(self, X: Array, names: Sequence[str], place: Callable[[int], str]) -> None:
        if not self.are_logarithms:
            check_not_negative(X[:, self.columns], [names[i] for i in self.columns])

    def reads(self, wanted: Array) -> Array:
        return np.union1d(wanted, self.columns[self.anchors]) if np.isin(wanted, self.columns).any() else wanted

    def _forward(self, part: Array) -> Array:
        levels = self.levels(part)[:, None]
        if self.are_logarithms:
            return np.where(part == 0, 0.0, part - levels)
        values = np.where(part == 0, 0.0, part / levels)
        return values if self.floors is None else np.log(np.maximum(values, self.floors)) - self.centre

    def _back(self, part: Array) -> Array:
        if self.floors is None:
            return part
        values = np.exp(np.minimum(part + self.centre, 700))
        return np.where(values > self.floors * (1 + 1e-9), values, np.where(np.isnan(values), np.nan, 0.0))


def varying(X: Array, columns: Array) -> Array:
    """Those that do. A constant one would become a copy of the rows' levels."""
    part = X[:, columns]
    return columns[np.fmin.reduce(part) < np.fmax.reduce(part)]


def _anchors(is_seen: Array) -> Array:
    shares = is_seen.mean(axis=0)
    for least in _USUAL:
        if (shares >= least).sum() >= min(_FEWEST_ANCHORS, len(shares)):
            return shares >= least
    count = min(max(_FEWEST_ANCHORS, len(shares) // 10), len(shares))
    return shares >= np.sort(shares)[-count]


@dataclass(frozen=True)
class Normalize(AcrossColumns):
    """The rule of format 2, which its models keep. A row's gaps and zeros move its level."""

    reference: Array
    method: str
    floor: float = 0.0  # what "clr" puts for a zero
    level: float = 0.0  # the training rows' mean logarithm, by which "clr" goes back
    is_levelling = True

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
    are_logarithms: bool = False
    is_levelling = True

    def apply(self, X: Array) -> Array:
        ratios = np.array(X, dtype=float)
        divisors = ratios[:, [self.divisor]]
        if self.are_logarithms:
            ratios[:, self.columns] -= divisors
        else:
            ratios[:, self.columns] /= np.where(divisors > 0, divisors, np.nan)
        return ratios

    def check_rows(self, X: Array, names: Sequence[str], place: Callable[[int], str]) -> None:
        if len(self.columns) and not self.are_logarithms and len(rows := np.flatnonzero(X[:, self.divisor] <= 0)):
            text = "{place} has {value:g} for {name}, and {@divide_by} needs values above zero."
            remedy = "Correct or remove the row" + f", and the {len(rows) - 1} like it" * (len(rows) > 1) + "."
            value, name = X[rows[0], self.divisor], quoted(names[self.divisor])
            raise InputError(Note("bad_divisor", text, remedy, place=place(rows[0]), value=value, name=name))

    def reads(self, wanted: Array) -> Array:
        return np.union1d(wanted, [self.divisor]) if np.isin(wanted, self.columns).any() else wanted

    def on(self, kept: Array) -> Self:
        narrowed = super().on(kept)
        return replace(narrowed, divisor=int(np.searchsorted(kept, self.divisor)) if len(narrowed.columns) else 0)


def may_be_logarithms(X: Array) -> bool:
    """Logarithms of intensities are small, seldom whole, and vary little beside their size."""
    seen = np.where(X == 0, np.nan, X)
    if np.isnan(seen).all() or not (X % 1 > 0).any() or np.nanmax(seen) > _LARGEST_LOG:
        return False
    means = observed_mean(seen)
    variation = np.sqrt(observed_mean((seen - means) ** 2))[means > 0] / means[means > 0]
    return bool(len(variation) and np.median(variation) < _STEADY and np.nanmedian(seen) > 2)


def check_not_negative(X: Array, names: Sequence[str]) -> None:
    if negative := [names[i] for i in np.flatnonzero((X < 0).any(axis=0)).tolist()]:
        text = "{@normalize} needs amounts of 0 or more, and {names} has less."
        remedy = (
            "If the values are logarithms, {pass} {@logged=True}. Give what is no part of the assay as {@clinical}."
        )
        raise InputError(
            Note(
                "negative_values",
                text,
                remedy,
                answers=[Option("logged", True), Option("clinical")],
                columns=negative,
                names=listed(negative),
            )
        )


def check_amounts(X: Array, names: Sequence[str], place: Callable[[int], str]) -> None:
    """Refuse what has no level: negative values, and rows of zeros. `place` names a row."""
    check_not_negative(X, names)
    if len(empty := np.flatnonzero(np.nansum(X, axis=1) == 0)):
        text = (
            "{place} has a total of zero over the columns from {first} to {last}, so {@normalize} cannot divide by it."
        )
        ends: dict[str, Any] = {"first": quoted(names[0]), "last": quoted(names[-1])}
        remedy = "Remove the row" + f", and the {len(empty) - 1} like it" * (len(empty) > 1) + "."
        raise InputError(Note("zero_total", text, remedy, place=place(empty[0]), **ends))


STORED = {"level": Level, "normalize": Normalize, "divide": Divide}
