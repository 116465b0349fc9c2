"""Monotone scales for skewed columns. They are fitted without labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_choice
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option, listed
from lvqkit.core.preprocessing.base import OnColumns, Step, applied, observed_median
from lvqkit.core.preprocessing.quantiles import in_threes, interpolated, weighted_quantiles
from lvqkit.core.preprocessing.standardize import Moments, Standardize
from lvqkit.core.rows import Chunk, LocalRows

SCALES = ("linear", "log", "rank", "auto")
_KNOTS = np.linspace(-2.6, 2.6, 27)  # normal scores, beside the two ends
FEW_ROWS = 20  # below which the knots would be all of a column's values

# "auto" changes a column from this skewness or this excess kurtosis on.
_SKEWED = 0.5
_HEAVY_TAILED = 1.5
# It averages the normal scores with the values, which beats either alone. The scores' share is less in a long table,
# which has so many rows for each column that a model can learn from the tails.
_SHARE = 0.5
_SHARE_IF_LONG = 0.25
_LONG = 10  # rows a column
_FENCE = 2.0  # in that average, values end this many times the range of the middle 77% beyond it
# A long table's column that is very far from normal gets a logarithm instead, if that tames it.
_VERY = 4  # times the limits of skewness and kurtosis, which the column is beyond
_TAMED = 6  # times those limits, which its logarithm is within
# "auto" takes percentiles where at least half of many columns often have their least value.
_MANY_COLUMNS = 50
_OFTEN = 0.3  # of the rows
_WILD = 30  # times the median distance from the median, from which a cell may be a slip


@dataclass(frozen=True)
class Bounds(OnColumns):
    """The training range. It changes no row, and its inverse brings prototypes back inside that range."""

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
    """Rank scores, by straight lines between `knots` and their `scores`, which are both knots x columns.

    Beyond the ends the score grows by ln(1 + excess/range), so that a wild value has little pull and still stands out.
    """

    knots: Array
    scores: Array

    def _forward(self, part: Array) -> Array:
        scores = interpolated(part, self.knots, self.scores)
        low = self.knots[0]
        high = self.knots[-1]
        rows, columns = np.nonzero((part < low) | (part > high))
        outliers = part[rows, columns]
        excess = (outliers - outliers.clip(low[columns], high[columns])) / (high - low)[columns]
        scores[rows, columns] += np.sign(excess) * np.log1p(np.abs(excess))
        return scores

    def _back(self, part: Array) -> Array:
        return interpolated(part, self.scores, self.knots)


@dataclass(frozen=True)
class Percentiles(OnColumns):
    """Percentiles, by straight lines between `knots` and their `scores`. They go no further than the last knots."""

    knots: Array
    scores: Array

    @classmethod
    def fit(cls, X: Array, weight: Array) -> "Percentiles":
        """Fit the columns that vary.

        The least value scores 0 and the greatest 1 however often they occur, which sets absent apart from present.
        """
        columns = np.flatnonzero(np.fmin.reduce(X) < np.fmax.reduce(X))
        series = X.T[columns]
        knots, shares = weighted_quantiles(series, weight, _levels())
        # Of the knots that are tied at the least value, the last moves to the next: a trace is as present as a lot.
        least = knots[:, :1]
        n_tied = (knots == least).sum(axis=1)
        tied = np.flatnonzero(n_tied > 1)
        last_tied = n_tied[tied] - 1
        next_value = np.where(series > least, series, np.inf).min(axis=1)
        knots[tied, last_tied] = next_value[tied]
        shares[tied, last_tied] *= 2  # from the middle of the ties to their end
        shares[knots == knots[:, :1]] = 0.0
        shares[knots == knots[:, -1:]] = 1.0
        return cls(columns, np.ascontiguousarray(knots.T, dtype=float), np.ascontiguousarray(shares.T))

    def _forward(self, part: Array) -> Array:
        return interpolated(part, self.knots, self.scores)

    def _back(self, part: Array) -> Array:
        return interpolated(part, self.scores, self.knots)


def towards_percentiles(X: Array, weight: Array, ranked: Array, share: float) -> Ranks:
    """The scale share x standardised percentile + (1 − share) x standardised value, for the mask `ranked`."""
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


def check_scale(X: Array, scale: str, names: Sequence[str]) -> None:
    """Refuse an unknown scale, and negative values under a logarithm."""
    check_choice("scale", scale, SCALES)
    if scale != "log":
        return
    negative = [names[i] for i in np.flatnonzero((X < 0).any(axis=0)).tolist()]
    if not negative:
        return
    text = "A logarithm needs values of 0 or more, and {names} has less."
    remedy = "Use {@scale=rank} or auto."
    answers = [Option("scale", "rank")]
    raise InputError(Note("negative_values", text, remedy, answers=answers, columns=negative, names=listed(negative)))


def fit_scale(X: Array, weight: Array, scale: str, for_all: bool = True) -> tuple[Step, ...]:
    """Fit the steps of one of the `SCALES`. Indicators, and other columns of two values, stay as they are.

    `for_all` says that the model is of all columns, since percentiles help only such a one. A few columns that were
    selected do better with how much there is of each.
    """
    if scale == "linear":
        return ()
    low = np.fmin.reduce(X, dtype=float)
    high = np.fmax.reduce(X, dtype=float)
    varied = np.flatnonzero(((low < X) & (high > X)).any(axis=0))  # the columns of three values or more
    filled = np.flatnonzero(~np.isnan(low))
    bounds = Bounds(filled, low[filled], high[filled])
    if scale == "log":
        return bounds, _fit_logarithm(X, varied, low)
    if scale == "rank":
        return bounds, _fit_ranks(X, weight, varied, 1.0)
    if for_all and _is_zero_heavy(X, weight, low, varied):
        percentiles = Percentiles.fit(X, weight)
        return bounds, replace(percentiles, scores=percentiles.scores * np.sqrt(12))  # an even spread has variance 1
    is_long = weight.sum() > _LONG * X.shape[1]
    skewed = varied[~_is_near_normal(X[:, varied], weight)]
    # A logarithm is for such as an enzyme that disease raises tenfold: winsorising would lump all of that together.
    amounts = skewed[low[skewed] > 0] if is_long else skewed[:0]
    very_skewed = amounts[~_is_near_normal(X[:, amounts], weight, _VERY)]
    logged = very_skewed[_is_near_normal(np.log(X[:, very_skewed]), weight, _TAMED)]
    ranked = np.setdiff1d(skewed, logged)
    share = _SHARE_IF_LONG if is_long else _SHARE
    return bounds, _fit_logarithm(X, logged, low), _fit_ranks(X, weight, ranked, share)


def _is_zero_heavy(X: Array, weight: Array, low: Array, varied: Array) -> bool:
    """Whether there are many `varied` columns, and at least half of them often have their least value."""
    is_often_least = weight @ (low == X) >= _OFTEN * (weight @ ~np.isnan(X))
    return len(varied) >= _MANY_COLUMNS and is_often_least[varied].mean() >= 0.5


def unstandardised(steps: Iterable[Step]) -> Array:
    """The columns that are now percentiles. To standardise one that is mostly zero would make its other values huge."""
    return np.concatenate([np.arange(0), *(step.columns for step in steps if isinstance(step, Percentiles))])


def with_scale(
    X: Array, weight: Array, scale: str, names: Sequence[str] = (), for_all: bool = True
) -> tuple[tuple[Step, ...], Array]:
    """Fit a scale; returns its steps and the rows to train on. With `names`, values that it cannot take are refused."""
    if names:
        check_scale(X, scale, names)
    steps = fit_scale(X, weight, scale, for_all)
    scaled = applied(steps, X)
    if scale == "auto":
        scaled = without_slips(X, scaled, weight)
    return steps, scaled


def without_slips(X: Array, scaled: Array, weight: Array) -> Array:
    """The `scaled` training rows, with gaps for wild cells of X in columns that are tame without them.

    Even as the highest rank, such a cell of the wrong class moves the border.
    """
    deviations = np.abs(X - observed_median(X))
    median_deviation = observed_median(deviations)
    is_wild = deviations > np.where(median_deviation > 0, _WILD * median_deviation, np.inf)
    columns = np.flatnonzero(is_wild.any(axis=0))
    if not len(columns):
        return scaled
    without_wild = np.where(is_wild[:, columns], np.nan, X[:, columns])
    is_wild[:, columns] &= _is_near_normal(without_wild, weight, leniency=2)
    return np.where(is_wild, np.nan, scaled)


def _is_near_normal(X: Array, weight: Array, leniency: float = 1) -> Array:
    """A mask of the columns whose skewness and excess kurtosis are within `leniency` times their limits.

    With m_k the weighted central moments of the observed cells, those are |m₃|/m₂^1.5 and m₄/m₂² − 3.
    """
    is_observed = ~np.isnan(X)
    total = weight @ is_observed
    centred = np.where(is_observed, X, 0.0)
    centred -= weight @ centred / total
    centred *= is_observed
    centred /= np.abs(centred).max(axis=0)  # so that no power overflows
    squares = centred**2
    m2 = weight @ squares / total
    m3 = weight @ (squares * centred) / total
    m4 = weight @ squares**2 / total
    is_symmetric = np.abs(m3) < leniency * _SKEWED * m2**1.5
    is_light_tailed = m4 < (3 + leniency * _HEAVY_TAILED) * m2**2
    return is_symmetric & is_light_tailed


def _fit_logarithm(X: Array, columns: Array, low: Array) -> Logarithm:
    """The logarithm of these columns. One with zeros gets half of its least positive value as its offset."""
    least_positive = np.where(X[:, columns] > 0, X[:, columns], np.inf).min(axis=0).astype(float)
    offset = np.where(low[columns] > 0, 0.0, least_positive / 2)
    return Logarithm(columns, offset, low[columns])


def _levels() -> Array:
    """The levels of the quantiles that serve as knots: 0, Φ of each of `_KNOTS`, and 1."""
    from scipy import special  # not at the top, since predicting needs no SciPy

    return np.concatenate(([0.0], special.ndtr(_KNOTS), [1.0]))


def _fit_ranks(X: Array, weight: Array, columns: Array, share: float) -> Ranks:
    """The normal scores Φ⁻¹(mid-rank) of these columns.

    A `share` below 1 gives share x score + (1 − share) x winsorised value, with both standardised first.
    """
    from scipy import special

    levels = _levels()
    series = X.T[columns]
    if len(X) < FEW_ROWS:
        series = in_threes(series)
    quantiles, mid_ranks = weighted_quantiles(series, weight, levels)
    knots = quantiles.T
    scores = special.ndtri(mid_ranks.clip(1e-9, 1 - 1e-9)).T
    if share < 1:
        low, high = knots[np.searchsorted(levels, [0.11, 0.88])]
        reach = np.where(high > low, _FENCE * (high - low), np.inf)
        winsorised = knots.clip(low - reach, high + reach)
        mass = np.gradient(levels) / np.gradient(levels).sum()
        scores = share * _standardised(scores, mass) + (1 - share) * _standardised(winsorised, mass)
    return Ranks(columns, np.ascontiguousarray(knots, dtype=float), np.ascontiguousarray(scores))


def _standardised(at_knots: Array, mass: Array) -> Array:
    """Values at the knots, knots x columns, at mean 0 and variance 1. `mass` is the share of rows near each knot."""
    centred = at_knots - mass @ at_knots
    return centred / np.sqrt(mass @ centred**2 + 1e-300)


STORED = {"bounds": Bounds, "logarithm": Logarithm, "ranks": Ranks, "percentiles": Percentiles}
