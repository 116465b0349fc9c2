"""Take each row's overall level out: its sequencing depth, or its dilution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option, listed, quoted
from lvqkit.core.preprocessing.base import AcrossColumns, OnColumns, observed_mean, observed_median

_USUAL = (0.95, 0.8)  # shares of the rows that have a column, for it to be an anchor
_FEWEST_ANCHORS = 5
_LARGEST_LOG = 45  # that an intensity is taken to have
_STEADY = 0.22  # a coefficient of variation that logarithms of intensities stay under
_RARE = 0.1  # of the rows: "clr" leaves out a column that fewer have


@dataclass(frozen=True)
class Level(OnColumns):
    """Brings each row to the level of the `reference` row, so that values keep their units.

    A row's level is, by `method`: "total", its total over the reference's; "pqn", the median of its quotients by the
    reference (Dieterle et al. 2006); or "clr", their geometric mean, after which logarithms are taken (Aitchison 1982).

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
        nonzero = np.where(part == 0, np.nan, part)
        anchors = _anchors(~np.isnan(nonzero))
        logs = nonzero if are_logarithms else np.log(nonzero)
        # The reference is taken from rows that are already roughly level.
        row_effects = observed_mean((logs - observed_mean(logs))[:, anchors].T)
        logs = logs - row_effects[:, None]
        log_reference = np.nan_to_num(observed_median(logs)) if method == "pqn" else observed_mean(logs)
        if are_logarithms:
            return cls(columns, log_reference, anchors, method, are_logarithms=True)
        step = cls(columns, np.exp(log_reference), anchors, method)
        if method == "pqn":
            return step
        least = np.fmin.reduce(nonzero / step.levels(part)[:, None])
        is_common = (~np.isnan(nonzero)).mean(axis=0) >= _RARE
        floors = np.where(is_common, least / 2, np.nan)
        return replace(step, floors=floors, centre=float(log_reference[anchors].mean()))

    def levels(self, part: Array) -> Array:
        """Each row's level: a factor or, for logarithms, a shift. NaN for a row that has none of the anchors."""
        cells = part[:, self.anchors]
        reference = self.reference[self.anchors]
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.method == "total" and not self.are_logarithms:
                relative_totals = np.nansum(cells, axis=1) / (~np.isnan(cells) @ reference)
                return np.where(relative_totals > 0, relative_totals, np.nan)
            nonzero = np.where(cells == 0, np.nan, cells)
            log_ratios = nonzero - reference if self.are_logarithms else np.log(nonzero / reference)
            if self.method == "pqn":
                log_levels = observed_median(log_ratios.T)
            else:
                log_levels = np.nansum(log_ratios, axis=1) / (~np.isnan(log_ratios)).sum(axis=1)
        return log_levels if self.are_logarithms else np.exp(log_levels)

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
        if self.floors is None:
            return values
        return np.log(np.maximum(values, self.floors)) - self.centre

    def _back(self, part: Array) -> Array:
        if self.floors is None:
            return part
        values = np.exp(np.minimum(part + self.centre, 700))
        is_above_floor = values > self.floors * (1 + 1e-9)
        return np.where(is_above_floor | np.isnan(values), values, 0.0)


def varying(X: Array, columns: Array) -> Array:
    """The `columns` of X that are not constant. A constant one would become a copy of the rows' levels."""
    part = X[:, columns]
    return columns[np.fmin.reduce(part) < np.fmax.reduce(part)]


def _anchors(is_seen: Array) -> Array:
    """A mask of the columns that 95% of the rows have; if those are too few, 80%, or else the most complete tenth."""
    shares = is_seen.mean(axis=0)
    for least in _USUAL:
        if (shares >= least).sum() >= min(_FEWEST_ANCHORS, len(shares)):
            return shares >= least
    count = min(max(_FEWEST_ANCHORS, len(shares) // 10), len(shares))
    return shares >= np.sort(shares)[-count]


@dataclass(frozen=True)
class Normalize(AcrossColumns):
    """The normalisation that models saved in format 2 keep. Unlike in `Level`, gaps and zeros move a row's level."""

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
        if self.are_logarithms or not len(self.columns):
            return
        rows = np.flatnonzero(X[:, self.divisor] <= 0)
        if len(rows):
            text = "{place} has {value:g} for {name}, and {@divide_by} needs values above zero."
            remedy = f"Correct or remove {_the_rows(len(rows))}."
            value = X[rows[0], self.divisor]
            name = quoted(names[self.divisor])
            raise InputError(Note("bad_divisor", text, remedy, place=place(rows[0]), value=value, name=name))

    def reads(self, wanted: Array) -> Array:
        return np.union1d(wanted, [self.divisor]) if np.isin(wanted, self.columns).any() else wanted

    def on(self, kept: Array) -> Self:
        narrowed = super().on(kept)
        divisor = int(np.searchsorted(kept, self.divisor)) if len(narrowed.columns) else 0
        return replace(narrowed, divisor=divisor)


def may_be_logarithms(X: Array) -> bool:
    """Whether the values look like logarithms of intensities: small, not all whole, and steady beside their size."""
    nonzero = np.where(X == 0, np.nan, X)
    if np.isnan(nonzero).all() or not (X % 1 > 0).any() or np.nanmax(nonzero) > _LARGEST_LOG:
        return False
    means = observed_mean(nonzero)
    deviations = np.sqrt(observed_mean((nonzero - means) ** 2))
    variation = deviations[means > 0] / means[means > 0]
    return bool(len(variation) and np.median(variation) < _STEADY and np.nanmedian(nonzero) > 2)


def check_not_negative(X: Array, names: Sequence[str]) -> None:
    """Refuse to normalise columns that have negative values."""
    negative = [names[i] for i in np.flatnonzero((X < 0).any(axis=0)).tolist()]
    if not negative:
        return
    text = "{@normalize} needs amounts of 0 or more, and {names} has less."
    remedy = "If the values are logarithms, {pass} {@logged=True}. Give what is no part of the assay as {@clinical}."
    answers = [Option("logged", True), Option("clinical")]
    raise InputError(Note("negative_values", text, remedy, answers=answers, columns=negative, names=listed(negative)))


def check_amounts(X: Array, names: Sequence[str], place: Callable[[int], str]) -> None:
    """Refuse what has no level: negative values, and rows of zeros. `place` names a row."""
    check_not_negative(X, names)
    empty = np.flatnonzero(np.nansum(X, axis=1) == 0)
    if not len(empty):
        return
    text = "{place} has a total of zero over the columns from {first} to {last}, so {@normalize} cannot divide by it."
    remedy = f"Remove {_the_rows(len(empty))}."
    first = quoted(names[0])
    last = quoted(names[-1])
    raise InputError(Note("zero_total", text, remedy, place=place(empty[0]), first=first, last=last))


def _the_rows(count: int) -> str:
    """A remedy's words for so many faulty rows, of which the message has named the first."""
    return "the row" if count == 1 else f"the row, and the {count - 1} like it"


STORED = {"level": Level, "normalize": Normalize, "divide": Divide}
