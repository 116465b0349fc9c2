"""The one rule for when a model cannot judge a row. `predict`, `validate` and the calculator's `rule.js` follow it."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import quoted
from lvqkit.core.preprocessing.base import levelled
from lvqkit.core.preprocessing.normalize import Level
from lvqkit.deployment.gaps import decisive_gaps, low_filled
from lvqkit.deployment.ranges import coded_cells, limits, training_ranges
from lvqkit.persistence.predictor import Predictor
from lvqkit.tables.new_rows import NewRows

RELEVANT = 0.02  # of the model's distance
NOTICEABLE = 0.1  # of a probability


def check_steps(predictor: Predictor, rows: NewRows) -> None:
    """Refuse values that the model's steps cannot take."""
    for step in predictor.model.coordinates.steps:
        step.check_rows(rows.X, predictor.schema.feature_names, rows.origin.row_name)


def no_call_reasons(predictor: Predictor, rows: NewRows, checks_range: bool = True) -> Array:
    """For each row, why the model cannot judge it, or an empty text."""
    reasons = _unreadable(predictor, rows)
    if checks_range:
        reasons = np.where(reasons != "", reasons, beyond_training(predictor, rows.X))
    open_rows = np.flatnonzero(reasons == "")
    for row, column in zip(open_rows, decisive_gaps(predictor, rows.X[open_rows]), strict=True):
        if column is not None:
            reasons[row] = f"{quoted(column)} is missing, and its value could change the call"
    return reasons


def _unreadable(predictor: Predictor, rows: NewRows) -> Array:
    """For each row, why there is nothing to judge it by, or an empty text. Of several reasons the last is given."""
    reasons = np.where(_mostly_missing(predictor, rows.X), "most of the model's columns are missing", "").astype(object)
    for step in predictor.model.coordinates.steps:
        if isinstance(step, Level) and step.anchors.any():
            lacks_anchors = np.isnan(rows.X[:, step.columns[step.anchors]]).mean(axis=1) > 0.5
            has_no_level = np.isnan(step.levels(rows.X[:, step.columns]))
            reasons[lacks_anchors | has_no_level] = "too little of the assay is there to normalise it"
    for name, columns in predictor.schema.by_assay.items():
        reasons[np.isnan(rows.X[:, columns]).all(axis=1)] = f"it lacks the assay {quoted(name)}"
    for name, cells in rows.unseen.items():
        if name in predictor.used_columns:
            for row in np.flatnonzero(cells != ""):
                reasons[row] = f"{quoted(name)} has the level {quoted(cells[row])}, which the model does not know"
    return reasons


def beyond_training(predictor: Predictor, X: Array, ignored: Array | None = None) -> Array:
    """For each row, how it is too unlike the training rows, or an empty text.

    `ignored` is a mask of the columns that are known to have moved as a whole, and are judged otherwise.
    """
    model = predictor.model
    names = predictor.schema.feature_names
    is_far = model.is_far(X) if ignored is None else np.zeros(len(X), dtype=bool)
    reasons = np.where(is_far, "it is unlike every training row", "").astype(object)
    far = far_cells(predictor, X)
    if ignored is not None:
        far &= ~ignored
    rows = np.flatnonzero(far.any(axis=1))
    if not len(rows):
        return reasons
    # Among thousands of features some value is always far out, and most do not count.
    relevances = cell_weights(predictor)
    without = np.where(far[rows], np.nan, X[rows])
    moved = np.abs(model.probabilities(without) - model.probabilities(X[rows])).max(axis=1)
    changes_call = model.predict(without) != model.predict(X[rows])
    low, high = training_ranges(predictor)
    is_relevant = far[rows] @ relevances >= RELEVANT
    for row in rows[is_relevant | (moved > NOTICEABLE) | changes_call | is_far[rows]]:
        i = int(np.where(far[row], relevances + 1e-9, 0.0).argmax())  # the most relevant of its far values
        value = levelled(model.coordinates.steps, X[[row]])[0, i]
        if names[i] in predictor.schema.binary:
            reasons[row] = f"{quoted(names[i])} is {X[row, i]:.4g}, and can only be {low[i]:g} or {high[i]:g}"
        else:
            reasons[row] = (
                f"{quoted(names[i])} is {value:.4g}, far outside the training range of {low[i]:.4g} to {high[i]:.4g}"
            )
    return reasons


def cell_weights(predictor: Predictor) -> Array:
    """How much a wrong value counts in each column: its relevance, or 1 for a covariate."""
    model = predictor.model
    return np.where(model.span.active, model.relevances.max(axis=0), 1.0)


def far_cells(predictor: Predictor, X: Array) -> Array:
    """A mask of the values that are beyond the limits, codes for a gap, or neither yes nor no."""
    values = levelled(predictor.model.coordinates.steps, X)
    floor, ceiling = limits(predictor)
    is_far = (values < floor) | (values > ceiling) | coded_cells(predictor, X)
    schema = predictor.schema
    if not schema.binary:
        return is_far
    for i, (column, _) in enumerate(schema.features):
        if column in schema.binary and predictor.model.span.active[i]:
            is_far[:, i] |= ~np.isin(X[:, i], schema.ranges[column]) & ~np.isnan(X[:, i])
    return is_far


def _mostly_missing(predictor: Predictor, X: Array) -> Array:
    """A mask of the rows that lack more than half of the columns in use.

    A category counts once, however many levels it has. With `impute="low"` a gap is a value, unless all are.
    """
    schema = predictor.schema
    used = {column: i for i, (column, _) in enumerate(schema.features) if predictor.model.span.active[i]}
    gaps = np.isnan(X)
    is_blank = gaps[:, [column not in schema.companions for column, _ in schema.features]].all(axis=1)
    is_unknown = gaps & ~low_filled(predictor)
    return is_blank | (is_unknown[:, list(used.values())].mean(axis=1) > 0.5)
