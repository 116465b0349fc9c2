"""Monotone scales for skewed columns. They are fitted without labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_choice
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option, listed
from lvqkit.core.preprocessing.base import OnColumns, Step, applied, observed_median
from lvqkit.core.preprocessing.standardize import Moments, Standardize
from lvqkit.core.rows import Chunk, LocalRows

SCALES = ("linear", "log", "rank", "auto")
_KNOTS = np.linspace(-2.6, 2.6, 27)  # normal scores, beside the two ends
_SKEWED, _HEAVY_TAILED = 0.5, 1.5  # the skewness and excess kurtosis from which "auto" changes a column
# "auto" averages the normal scores with the values, which beats either alone. The scores' share is less where there are
# so many rows for each column that a model can learn from the tails.
_SHARE, _SHARE_IF_LONG, _LONG = 0.5, 0.25, 10
_WILD = 30  # times the median distance from the median
_VERY, _TAMED = 4, 6  # times those two: a long table's column beyond the first gets a logarithm, if that tames it
_FENCE = 2.0  # in that average, values end this many times the range of the middle 77% beyond it
# "auto" takes percentiles where at least half of so many columns have their least value in this share of the rows.
_MANY_COLUMNS, _OFTEN = 50, 0.3
FEW_ROWS = 20  # below which the knots would be all of a column's values
_LONG_COLUMN = 500  # rows, from which a loop over the columns costs less than one over the knots


@dataclass(frozen=True)
class Bounds(OnColumns):
    """It changes no row, and brings prototypes back inside the training range."""

    low: Array
    high: Array

    def apply(self, X: Array) -> Array:
        return np.asarray(X, dtype=float)

    def _back(self, part: Array) -> Array:
        return part.clip(self.low, self.high)


@dataclass(frozen=True)
class Logarithm(OnColumns):
    """ln(x + offset), and its tangent below the `least` training value. Only a column with zeros has an offset."""

    offset: Array
    least: Array

    def _forward(self, part: Array) -> Array:
        below = np.minimum(part - self.least, 0) / (self.least + self.offset)
        return np.log(np.maximum(part, self.least) + self.offset) + below

    def _back(self, part: Array) -> Array:
        return np.exp(np.minimum(part, 700)) - self.offset


@dataclass(frozen=True)
class Ranks(OnColumns):
    """Straight lines between `knots` and their `scores`. Beyond the ends it grows as a logarithm does, so that
    a wild value has little pull and still stands out."""

    knots: Array
    scores: Array

    def _forward(self, part: Array) -> Array:
        scores, low, high = _interpolated(part, self.knots, self.scores), self.knots[0], self.knots[-1]
        rows, columns = np.nonzero((part < low) | (part > high))
        beyond = (part[rows, columns] - part[rows, columns].clip(low[columns], high[columns])) / (high - low)[columns]
        scores[rows, columns] += np.sign(beyond) * np.log1p(np.abs(beyond))
        return scores

    def _back(self, part: Array) -> Array:
        return _interpolated(part, self.scores, self.knots)


@dataclass(frozen=True)
class Percentiles(OnColumns):
    """Straight lines between `knots` and their `scores`, which go no further than the last knots."""

    knots: Array
    scores: Array

    @classmethod
    def fit(cls, X: Array, weight: Array) -> "Percentiles":
        """The least value is 0 and the greatest 1 however often they occur, which sets absent apart from present."""
        columns = np.flatnonzero(np.fmin.reduce(X) < np.fmax.reduce(X))
        series = X.T[columns]
        knots, shares = _quantiles(series, weight, _levels())
        # Of the knots that are tied at the least value, the last moves to the next: a trace is as present as a lot.
        least, n_tied = knots[:, :1], (knots == knots[:, :1]).sum(axis=1)
        tied = np.flatnonzero(n_tied > 1)
        knots[tied, n_tied[tied] - 1] = np.where(series > least, series, np.inf).min(axis=1)[tied]
        shares[tied, n_tied[tied] - 1] *= 2
        shares[knots == knots[:, :1]] = 0.0
        shares[knots == knots[:, -1:]] = 1.0
        return cls(columns, np.ascontiguousarray(knots.T, dtype=float), np.ascontiguousarray(shares.T))

    def _forward(self, part: Array) -> Array:
        return _interpolated(part, self.knots, self.scores)

    def _back(self, part: Array) -> Array:
        return _interpolated(part, self.scores, self.knots)


def towards_percentiles(X: Array, weight: Array, ranked: Array, share: float) -> Ranks:
    """For the columns in a mask: `share` of the standardised percentile, and the rest of the standardised value."""
    if len(X) < FEW_ROWS or not ranked.any():
        return Ranks(np.arange(0), np.zeros((2, 0)), np.zeros((2, 0)))
    # Values that differ only by rounding, as normalised ones do, are tied.
    mantissas, exponents = np.frexp(X)
    X = np.ldexp(np.rint(mantissas * 2**40) / 2**40, exponents)
    percentiles = Percentiles.fit(X, weight).on(np.flatnonzero(ranked))
    columns = np.flatnonzero(ranked)[percentiles.columns]
    moments = Moments.of(LocalRows.split(Chunk(X, np.zeros(len(X), dtype=int), weight)))
    deviations = Standardize.of(moments, scaled=True).scale
    standardised = (percentiles.knots - moments.mean[columns]) / deviations[columns]
    scores = (1 - share) * standardised + share * np.sqrt(12) * percentiles.scores
    # The knot beside the least value may be tied with the next, and a step there would hang on the last digit.
    is_tied = percentiles.knots[:-1] == percentiles.knots[1:]
    scores[:-1] = np.where(is_tied, scores[1:], scores[:-1])
    varies = moments.varies[columns]
    return Ranks(columns[varies], percentiles.knots[:, varies], scores[:, varies])


def _interpolated(X: Array, xs: Array, ys: Array) -> Array:
    """`np.interp` for each column."""
    if len(X) > _LONG_COLUMN:
        columns = (np.ascontiguousarray(one.T) for one in (X, xs, ys))
        return np.array([np.interp(*column) for column in zip(*columns, strict=True)]).T
    X, below = X.clip(xs[0], xs[-1]), np.zeros(X.shape, dtype=np.uint8)
    for knot in xs[1:]:
        below += knot <= X
    gaps = np.diff(xs, axis=0, append=xs[-1:])
    slopes = np.diff(ys, axis=0, append=ys[-1:]) / np.where(gaps > 0, gaps, np.inf)
    cells = below * np.intp(X.shape[1]) + np.arange(X.shape[1])
    return ys.take(cells) + (X - xs.take(cells)) * slopes.take(cells)


def check_scale(X: Array, scale: str, names: Sequence[str]) -> None:
    check_choice("scale", scale, SCALES)
    if scale == "log" and (negative := [names[i] for i in np.flatnonzero((X < 0).any(axis=0)).tolist()]):
        text, remedy = "A logarithm needs values of 0 or more, and {names} has less.", "Use {@scale=rank} or auto."
        raise InputError(
            Note(
                "negative_values",
                text,
                remedy,
                answers=[Option("scale", "rank")],
                columns=negative,
                names=listed(negative),
            )
        )


def fit_scale(X: Array, weight: Array, scale: str, for_all: bool = True) -> tuple[Step, ...]:
    """Indicators, and other columns of two values, stay as they are.

    Percentiles help only a model of all columns. A few that were selected do better with how much there is of each.
    """
    if scale == "linear":
        return ()
    low, high = np.fmin.reduce(X, dtype=float), np.fmax.reduce(X, dtype=float)
    varied, filled = np.flatnonzero(((low < X) & (high > X)).any(axis=0)), np.flatnonzero(~np.isnan(low))
    bounds = Bounds(filled, low[filled], high[filled])
    if scale == "log":
        return bounds, _logarithm(X, varied, low)
    if scale == "rank":
        return bounds, _ranks(X, weight, varied, 1.0)
    if for_all and _is_zero_heavy(X, weight, low, varied):
        percentiles = Percentiles.fit(X, weight)
        return bounds, replace(percentiles, scores=percentiles.scores * np.sqrt(12))  # an even spread has variance 1
    share = _SHARE_IF_LONG if weight.sum() > _LONG * X.shape[1] else _SHARE
    varied = varied[~_near_normal(X[:, varied], weight)]
    # Such as an enzyme that disease raises tenfold: winsorising would lump all of that together.
    amounts = varied[low[varied] > 0] if share == _SHARE_IF_LONG else varied[:0]
    logged = amounts[~_near_normal(X[:, amounts], weight, _VERY)]
    logged = logged[_near_normal(np.log(X[:, logged]), weight, _TAMED)]
    return bounds, _logarithm(X, logged, low), _ranks(X, weight, np.setdiff1d(varied, logged), share)


def _is_zero_heavy(X: Array, weight: Array, low: Array, varied: Array) -> bool:
    at_least = weight @ (low == X) >= _OFTEN * (weight @ ~np.isnan(X))
    return len(varied) >= _MANY_COLUMNS and at_least[varied].mean() >= 0.5


def unstandardised(steps: Iterable[Step]) -> Array:
    """The columns that are now percentiles. To standardise one that is mostly zero would make its other values huge."""
    return np.concatenate([np.arange(0), *(step.columns for step in steps if isinstance(step, Percentiles))])


def with_scale(
    X: Array, weight: Array, scale: str, names: Sequence[str] = (), for_all: bool = True
) -> tuple[tuple[Step, ...], Array]:
    """The fitted steps, and the rows to train on. With `names`, values that the scale cannot take are refused."""
    if names:
        check_scale(X, scale, names)
    scaled = applied(steps := fit_scale(X, weight, scale, for_all), X)
    return steps, without_slips(X, scaled, weight) if scale == "auto" else scaled


def without_slips(X: Array, scaled: Array, weight: Array) -> Array:
    """The `scaled` training rows, with gaps for wild cells of X in columns that are tame without them.

    Even as the highest rank, such a cell of the wrong class moves the border.
    """
    middle = observed_median(X)
    offsets = np.abs(X - middle)
    typical = observed_median(offsets)
    wild = offsets > np.where(typical > 0, _WILD * typical, np.inf)
    if not len(columns := np.flatnonzero(wild.any(axis=0))):
        return scaled
    wild[:, columns] &= _near_normal(np.where(wild[:, columns], np.nan, X[:, columns]), weight, leniency=2)
    return np.where(wild, np.nan, scaled)


def _near_normal(X: Array, weight: Array, leniency: float = 1) -> Array:
    observed = ~np.isnan(X)
    total, centred = weight @ observed, np.where(observed, X, 0.0)
    centred -= weight @ centred / total
    centred *= observed
    centred /= np.abs(centred).max(axis=0)
    squares = centred**2
    second, third, fourth = (weight @ power / total for power in (squares, squares * centred, squares**2))
    return (np.abs(third) < leniency * _SKEWED * second**1.5) & (fourth < (3 + leniency * _HEAVY_TAILED) * second**2)


def _logarithm(X: Array, columns: Array, low: Array) -> Logarithm:
    least_positive = np.where(X[:, columns] > 0, X[:, columns], np.inf).min(axis=0).astype(float)
    return Logarithm(columns, np.where(low[columns] > 0, 0.0, least_positive / 2), low[columns])


def _levels() -> Array:
    from scipy import special  # not at the top, since predicting needs no SciPy

    return np.concatenate(([0.0], special.ndtr(_KNOTS), [1.0]))


def _ranks(X: Array, weight: Array, columns: Array, share: float) -> Ranks:
    from scipy import special

    levels = _levels()
    series = X.T[columns]
    knots, shares = _quantiles(_in_threes(series) if len(X) < FEW_ROWS else series, weight, levels)
    scores = special.ndtri(shares.clip(1e-9, 1 - 1e-9)).T
    if share < 1:
        low, high = knots.T[np.searchsorted(levels, [0.11, 0.88])]
        reach = np.where(high > low, _FENCE * (high - low), np.inf)
        fenced, mass = knots.T.clip(low - reach, high + reach), np.gradient(levels) / np.gradient(levels).sum()
        fenced, scores = (
            (part - mass @ part) / np.sqrt(mass @ (part - mass @ part) ** 2 + 1e-300) for part in (fenced, scores)
        )
        scores = share * scores + (1 - share) * fenced
    return Ranks(columns, np.ascontiguousarray(knots.T, dtype=float), np.ascontiguousarray(scores))


def _in_threes(series: Array) -> Array:
    """Each value as the mean of about three neighbours in its order, so that a model stores no small table's cells."""
    coarse = np.array(series, dtype=float)
    for values in coarse:
        known = ~np.isnan(values)
        distinct, codes = np.unique(values[known], return_inverse=True)
        if len(distinct) >= 6:  # fewer are the levels of a score, which many rows share
            sets = np.arange(len(distinct)) * (len(distinct) // 3) // len(distinct)
            values[known] = (np.bincount(sets, distinct) / np.bincount(sets))[sets[codes]]
    return coarse


def _quantiles(series: Array, weight: Array, levels: Array) -> tuple[Array, Array]:
    """For each row of `series`, its values at the levels, and the share of weight below the middle of their ties."""
    order = series.argsort(axis=1)
    values, upto = np.take_along_axis(series, order, axis=1), np.zeros((len(series), len(weight) + 1))
    np.cumsum(weight[order] * ~np.isnan(values), axis=1, out=upto[:, 1:])
    knots = np.take_along_axis(values, _places(upto[:, 1:], levels * upto[:, -1:], np.less), axis=1)
    below, through = (np.take_along_axis(upto, _places(values, knots, by), axis=1) for by in (np.less, np.less_equal))
    return knots, (below + through) / 2 / upto[:, -1:]


def _places(ordered: Array, wanted: Array, precedes: np.ufunc) -> Array:
    """`searchsorted` in each row, by bisection."""
    flat, length = ordered.ravel(), ordered.shape[1]
    starts = np.arange(0, flat.size, length)[:, None]
    places = starts + np.zeros(wanted.shape, dtype=np.intp)
    while length > 1:
        places += (half := length // 2) * precedes(flat.take(places + half), wanted)
        length -= half
    return places - starts + precedes(flat.take(places), wanted)


STORED = {"bounds": Bounds, "logarithm": Logarithm, "ranks": Ranks, "percentiles": Percentiles}
