"""Apply a saved model to new rows. Nothing here needs scikit-learn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, counted, listed
from lvqkit.core.explanation import explain
from lvqkit.core.preprocessing.impute import Fill
from lvqkit.evaluation.scores import confusion_of, from_confusion
from lvqkit.persistence.output import with_identifiers
from lvqkit.persistence.predictor import Predictor
from lvqkit.tables.columns.levels import index_among
from lvqkit.tables.new_rows import NewRows


@dataclass(frozen=True)
class Prediction:
    columns: dict[str, list[Any]]
    summary: dict[str, Any]


def predict_rows(predictor: Predictor, rows: NewRows, min_confidence: float, with_explanation: bool) -> Prediction:
    if not 0 <= min_confidence <= 1:
        text = "{@min_confidence} is a probability from 0 to 1, such as 0.9, not {value:g}."
        raise InputError(Note("bad_value", text, value=min_confidence))
    model, labels = predictor.model, [str(label) for label in predictor.classes.tolist()]
    check_rows(predictor, rows)
    predicted, probabilities = model.predict(rows.X), model.probabilities(rows.X)
    far, imputed, blank = model.is_far(rows.X), np.isnan(rows.X), mostly_missing(predictor, rows.X)
    decided = (probabilities[np.arange(len(predicted)), predicted] >= min_confidence) & ~blank
    results = {
        "prediction": np.where(decided, predictor.classes.astype(object)[predicted], np.array(None)),
        **{f"probability_{label}": column for label, column in zip(labels, probabilities.T, strict=True)},
        "far_from_prototypes": far,
        "imputed_cells": imputed.sum(axis=1),
        **(dict(_explanation_columns(predictor, rows.X)) if with_explanation else {}),
    }
    notes = [*rows.notes, *(note.marked(True) for note in _doubts(predictor, rows.X, far))]
    summary = {
        "n_samples": len(rows.X),
        "predicted": dict(zip(labels, np.bincount(predicted[decided], minlength=len(labels)).tolist(), strict=True)),
        "undecided": int((~decided).sum()),
        "far_from_prototypes": int(far.sum()),
        "score": _score(rows, labels, predicted, decided, notes),
        "notes": notes,
    }
    return Prediction(
        with_identifiers(rows.identifiers, {name: column.tolist() for name, column in results.items()}), summary
    )


def check_rows(predictor: Predictor, rows: NewRows) -> None:
    for step in predictor.model.coordinates.steps:
        step.check_rows(rows.X, predictor.schema.feature_names, rows.origin.row_name)


def mostly_missing(predictor: Predictor, X: Array) -> Array:
    """A category counts once, however many levels it has."""
    used = {column: i for i, (column, _) in enumerate(predictor.schema.features) if predictor.model.span.active[i]}
    gaps = np.isnan(X[:, list(used.values())]).mean(axis=1)
    # With `impute="low"`, a gap is a measurement.
    return gaps > (
        1 if any(isinstance(step, Fill) and step.is_low for step in predictor.model.coordinates.steps) else 0.5
    )


def _doubts(predictor: Predictor, X: Array, far: Array) -> Iterator[Note]:
    names, imputed = np.array(predictor.schema.feature_names, dtype=object), np.isnan(X)
    if far.any():
        text = "Far from every prototype, and so not to be trusted: {rows}."
        yield Note("far_rows", text, "Check the units.", rows=counted(int(far.sum()), "row"))
    if empty := names[imputed.all(axis=0)].tolist():
        text = "No row has a value for {names}, so they were filled in from the training rows."
        yield Note("empty_features", text, columns=empty, names=listed(empty))
    if (blank := mostly_missing(predictor, X)).any():
        text = "Left undecided, since most of the model's columns are missing: {rows}."
        yield Note("empty_rows", text, rows=counted(int(blank.sum()), "row"))
    if unlike := names[unlike_training(predictor, X)].tolist():
        text = "The values of {names} are unlike those that the model learned from."
        remedy = "Check their units: Excel, for one, stores 5% as 0.05."
        yield Note("unlike_training", text, remedy, columns=unlike, names=listed(unlike))


def unlike_training(predictor: Predictor, X: Array) -> Array:
    """Measurements of which many are well outside the training range or, if that is unknown, far from the mean."""
    coordinates, schema = predictor.model.coordinates, predictor.schema
    low, high = np.array([schema.ranges.get(column, [np.nan, np.nan]) for column, _ in schema.features]).T
    outside = (np.where(low > 0, low / 2, 2 * low - high) > X) | (2 * high - low < X)
    if not schema.ranges:
        outside = (np.abs(coordinates.standardize(X) - coordinates.standard.middle) > 6) & (
            coordinates.standard.scale != 1
        )
    count = (~np.isnan(X)).sum(axis=0)
    return np.flatnonzero(outside.sum(axis=0) >= np.maximum(count / 4, np.clip(count, 1, 3)))


def _explanation_columns(predictor: Predictor, X: Array) -> Iterator[tuple[str, Array]]:
    names = predictor.schema.feature_names
    reasons = explain(predictor.model, X, predictor.classes, names)
    yield from {"winner": reasons.winner, "winner_class": reasons.winner_label}.items()
    yield from {"rival": reasons.rival, "rival_class": reasons.rival_label, "margin": reasons.margin}.items()
    yield from ((f"contribution_{name}", column) for name, column in zip(names, reasons.contributions.T, strict=True))
    if predictor.model.link.is_learned:
        yield "offset", reasons.offset
    yield "imputed", np.array(["; ".join(names[i] for i in np.flatnonzero(row)) for row in reasons.imputed])


def _score(
    rows: NewRows, labels: list[str], predicted: Array, decided: Array, notes: list[str]
) -> dict[str, Any] | None:
    if rows.labels is None:
        return None
    known = np.array([*(index_among(name, labels) for name in rows.labels.names), -1])
    if (known[:-1] < 0).any():
        strange = listed(name for name, index in zip(rows.labels.names, known, strict=False) if index < 0)
        text = "The model does not know the classes {names}, so their rows are not scored."
        notes.append(Note("unknown_classes", text, warning=True, names=strange))
    y = known[rows.labels.codes]
    scored = (y >= 0) & decided
    if not scored.any():
        return None
    confusion = confusion_of(y[scored], predicted[scored], len(labels))
    metrics = {metric: float(from_confusion(confusion, metric)) for metric in ("accuracy", "balanced_accuracy")}
    return {"n_scored": int(scored.sum()), **metrics, "confusion": confusion.tolist()}
