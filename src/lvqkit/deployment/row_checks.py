"""Rows that a model cannot judge."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import quoted
from lvqkit.core.preprocessing.base import levelled
from lvqkit.core.preprocessing.impute import Fill
from lvqkit.core.preprocessing.normalize import Level
from lvqkit.core.preprocessing.scale import Bounds
from lvqkit.persistence.predictor import Predictor
from lvqkit.tables.checks.missing_codes import is_code
from lvqkit.tables.new_rows import NewRows
from lvqkit.tables.schema import COVARIATE

_RELEVANT = 0.02  # of the model's distance
_NOTICEABLE = 0.1  # of a probability


def check_steps(predictor: Predictor, rows: NewRows) -> None:
    for step in predictor.model.coordinates.steps:
        step.check_rows(rows.X, predictor.schema.feature_names, rows.origin.row_name)


def unreadable(predictor: Predictor, rows: NewRows) -> Array:
    """For each row, why there is nothing to judge it by, or an empty text."""
    reasons = np.where(_mostly_missing(predictor, rows.X), "most of the model's columns are missing", "").astype(object)
    for step in (step for step in predictor.model.coordinates.steps if isinstance(step, Level) and step.anchors.any()):
        is_blank = np.isnan(rows.X[:, step.columns[step.anchors]]).mean(axis=1) > 0.5
        reasons[is_blank | np.isnan(step.levels(rows.X[:, step.columns]))] = (
            "too little of the assay is there to normalise it"
        )
    for name, own in predictor.schema.by_assay.items():
        reasons[np.isnan(rows.X[:, own]).all(axis=1)] = f"it lacks the assay {quoted(name)}"
    for name, cells in rows.unseen.items():
        for row in np.flatnonzero(cells != "") if name in predictor.used_columns else ():
            reasons[row] = f"{quoted(name)} has the level {quoted(cells[row])}, which the model does not know"
    return reasons


def beyond_training(predictor: Predictor, X: Array) -> Array:
    """For each row, how it is too unlike the training rows, or an empty text."""
    model, names = predictor.model, predictor.schema.feature_names
    reasons = np.where(model.is_far(X), "it is unlike every training row", "").astype(object)
    far = far_cells(predictor, X)
    if not len(rows := np.flatnonzero(far.any(axis=1))):
        return reasons
    # Among thousands of features some value is always far out, and most do not count.
    relevances = np.where(model.span.active, model.relevances.max(axis=0), 1.0)
    moved = np.abs(model.probabilities(np.where(far[rows], np.nan, X[rows])) - model.probabilities(X[rows])).max(axis=1)
    low, high = _ranges(predictor)
    for row in rows[(far[rows] @ relevances >= _RELEVANT) | (moved > _NOTICEABLE) | (reasons[rows] != "")]:
        i = int((far[row] * (relevances + 1e-9)).argmax())
        value = levelled(model.coordinates.steps, X[[row]])[0, i]
        reasons[row] = (
            f"{quoted(names[i])} is {value:.4g}, far outside the training range of {low[i]:.4g} to {high[i]:.4g}"
        )
    return reasons


def far_cells(predictor: Predictor, X: Array) -> Array:
    """A mask."""
    values = levelled(predictor.model.coordinates.steps, X)
    floor, ceiling = limits(predictor)
    return (values < floor) | (values > ceiling) | coded_cells(predictor, X)


def limits(predictor: Predictor) -> tuple[Array, Array]:
    """For each column, or NaN. They leave room for the tail of a skewed column, and for a small training table."""
    low, high = _ranges(predictor)
    width = high - low
    is_amount = (low >= 0) & (low <= 2 * width)  # a temperature or a pH lies far from zero
    floor = np.where(is_amount, np.minimum(low / 3, low - width / 4), low - 1.5 * width)
    return floor, high + np.where(high > 4 * low, 3.0, 1.5) * width


def coded_cells(predictor: Predictor, X: Array) -> Array:
    """A mask of values such as -999 that lie outside all that the model has seen."""
    schema = predictor.schema
    low, high = np.array([schema.ranges.get(column, [np.nan, np.nan]) for column, _ in schema.features]).T
    is_outside = (np.where(low >= 0, 0, 2 * low - high) > X) | (1.5 * high - 0.5 * low < X)
    return is_code(X) & is_outside & _is_judged(predictor)


def _is_judged(predictor: Predictor) -> Array:
    """The features in use and the covariates. Other columns only give a row's level, which may be any."""
    schema = predictor.schema
    return predictor.model.span.active | [schema.roles.get(column) == COVARIATE for column, _ in schema.features]


def _ranges(predictor: Predictor) -> Array:
    """The least and greatest training value of each column, after the rows' levels are taken out; NaN if unknown."""
    schema, model = predictor.schema, predictor.model
    ranges = np.array([schema.ranges.get(column, [np.nan, np.nan]) for column, _ in schema.features]).T
    ranges[:, ~_is_judged(predictor)] = np.nan
    if any(step.is_levelling for step in model.coordinates.steps) and predictor.reference is not None:
        bounds = predictor.reference.steps[0]
        assert isinstance(bounds, Bounds)
        places = np.flatnonzero(model.span.active)[bounds.columns]
        ranges[:, places] = np.where(np.isnan(ranges[0, places]), np.nan, [bounds.low, bounds.high])
    return ranges


def _mostly_missing(predictor: Predictor, X: Array) -> Array:
    """A category counts once, however many levels it has. With `impute="low"` a gap is a value, unless all are."""
    used = {column: i for i, (column, _) in enumerate(predictor.schema.features) if predictor.model.span.active[i]}
    if any(isinstance(step, Fill) and step.is_low for step in predictor.model.coordinates.steps):
        return np.isnan(X).all(axis=1) & (X.shape[1] > 5)
    return np.isnan(X[:, list(used.values())]).mean(axis=1) > 0.5
