"""The values that a model was trained on, and how far beyond them it still gives a call."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.scale import Bounds
from lvqkit.persistence.predictor import Predictor
from lvqkit.tables.checks.missing_codes import is_code_beyond
from lvqkit.tables.schema import COVARIATE


def raw_ranges(predictor: Predictor) -> Array:
    """The least and the greatest training value of each column as the table had it, 2 x columns; NaN if unknown."""
    schema = predictor.schema
    return np.array([schema.ranges.get(column, [np.nan, np.nan]) for column, _ in schema.features]).T


def training_ranges(predictor: Predictor) -> Array:
    """The training ranges after the rows' levels are taken out, 2 x columns; NaN for a column that is not judged."""
    model = predictor.model
    ranges = raw_ranges(predictor)
    ranges[:, ~_is_judged(predictor)] = np.nan
    if any(step.is_levelling for step in model.coordinates.steps) and predictor.reference is not None:
        bounds = predictor.reference.steps[0]
        assert isinstance(bounds, Bounds)
        places = np.flatnonzero(model.span.active)[bounds.columns]
        ranges[:, places] = np.where(np.isnan(ranges[0, places]), np.nan, [bounds.low, bounds.high])
    return ranges


def limits(predictor: Predictor) -> tuple[Array, Array]:
    """The floor and the ceiling of each column, or NaN. They leave room for a tail and for a small training table."""
    low, high = training_ranges(predictor)
    width = high - low
    median = (low + high) / 2
    if predictor.reference is not None:
        median[predictor.model.span.active] = predictor.reference.medians
    is_amount = (low >= 0) & (low <= 2 * width)  # a temperature or a pH lies far from zero
    floor = np.where(is_amount, _floor_of_amounts(low, median, high), low - 1.5 * width)
    ceiling = high + np.where(high > 4 * low, 3.0, 1.5) * width
    return floor, ceiling


def _floor_of_amounts(low: Array, median: Array, high: Array) -> Array:
    """The floor of columns that hold amounts: a third of the least value, and less the nearer that is to zero.

    A count may be zero, and a column without skew may also cross zero.
    """
    nearness = np.divide(low, median, out=np.zeros_like(low), where=(median > 0) & (low > 0))
    floor = low * np.minimum(1 / 3, nearness**1.2)
    is_count = (low <= 3) & (low % 1 == 0) & (high % 1 == 0)
    floor[is_count] = 0.0
    is_skewed = high - median > 1.5 * (median - low)
    return np.where(is_skewed | is_count, floor, np.minimum(floor, low - (median - low) / 2))


def well_outside(X: Array, low: Array, high: Array) -> Array:
    """A mask of the values beyond a range by more than its width. If it is positive, the floor is half its low end."""
    floor = np.where(low > 0, low / 2, 2 * low - high)
    ceiling = 2 * high - low
    return (floor > X) | (ceiling < X)


def coded_cells(predictor: Predictor, X: Array) -> Array:
    """A mask of values such as -999 that lie outside all that the model has seen."""
    return is_code_beyond(X, *raw_ranges(predictor)) & _is_judged(predictor)


def _is_judged(predictor: Predictor) -> Array:
    """A mask of the features in use and the covariates. Other columns only give a row's level, which may be any."""
    schema = predictor.schema
    is_covariate = [schema.roles.get(column) == COVARIATE for column, _ in schema.features]
    return predictor.model.span.active | is_covariate
