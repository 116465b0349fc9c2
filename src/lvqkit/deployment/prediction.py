"""Apply a saved model to new rows. Nothing here needs scikit-learn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError, refuse_if_open
from lvqkit._base.notes import Message, Note, counted, listed
from lvqkit.core.explanation import explain
from lvqkit.core.response import Response
from lvqkit.deployment.batch_checks import empty_columns, other_units, unknown_levels
from lvqkit.deployment.meaning import in_words, meaning_of
from lvqkit.deployment.row_checks import check_steps, no_call_reasons
from lvqkit.evaluation.class_confusion import accuracy, balanced_accuracy, confusion_matrix
from lvqkit.persistence.output import with_identifiers
from lvqkit.persistence.predictor import Predictor
from lvqkit.tables.columns.levels import index_among
from lvqkit.tables.new_rows import NewRows


@dataclass(frozen=True)
class Prediction:
    """The predictions for new rows: the columns of their file, their summary, and notes."""

    columns: dict[str, list[Any]]
    summary: dict[str, Any]
    messages: list[Message]


def predict_rows(
    predictor: Predictor, rows: NewRows, min_confidence: float, with_explanation: bool, same_units: Sequence[str]
) -> Prediction:
    """Predict new rows, unless a question about them is open. A row that cannot be judged gets no call."""
    if not 0 <= min_confidence <= 1:
        text = "{@min_confidence} is a probability from 0 to 1, such as 0.9, not {value:g}."
        raise InputError(Note("bad_value", text, value=min_confidence))
    model = predictor.model
    if min_confidence and model.response is not None:
        text = "{@min_confidence} does not apply where the outcome is {kind}."
        raise InputError(Note("unused_option", text, "Leave it out.", kind=model.outcome_kind))
    check_steps(predictor, rows)
    refuse_if_open(
        [
            *rows.messages,
            *unknown_levels(predictor, rows),
            *empty_columns(predictor, rows),
            *other_units(predictor, rows.X, same_units),
        ]
    )
    reasons = no_call_reasons(predictor, rows)
    notes = [*rows.messages, *_no_calls(reasons, rows)]
    if model.response is None:
        answers, facts = _calls(predictor, rows, reasons, min_confidence, notes)
    else:
        answers, facts = _responses(model.response, model.linear_predictor(rows.X), reasons == "")
    far = model.is_far(rows.X)
    results = answers | {"far_from_prototypes": far, "imputed_cells": np.isnan(rows.X).sum(axis=1), "reason": reasons}
    if with_explanation:
        explained = _explanation_columns if model.response is None else _contribution_columns
        results.update(explained(predictor, rows.X))
    counts = {"n_samples": len(rows.X), "undecided": int((reasons != "").sum()), "far_from_prototypes": int(far.sum())}
    columns = {name: column.tolist() for name, column in results.items()}
    return Prediction(with_identifiers(rows.identifiers, columns), counts | facts, notes)


def _calls(
    predictor: Predictor, rows: NewRows, reasons: Array, min_confidence: float, notes: list[Message]
) -> tuple[dict[str, Array], dict[str, Any]]:
    """A classifier's columns of calls and probabilities, and their summary. A row that is unsure gets its reason."""
    labels = [str(label) for label in predictor.classes.tolist()]
    predicted = predictor.model.predict(rows.X)
    probabilities = predictor.model.probabilities(rows.X)
    probabilities[reasons != ""] = np.nan
    confidence = probabilities[np.arange(len(predicted)), predicted]
    reasons[confidence < min_confidence] = "the model is not sure enough"
    decided = reasons == ""
    columns = {
        "prediction": np.where(decided, predictor.classes.astype(object)[predicted], np.array(None)),
        **{f"probability_{label}": column for label, column in zip(labels, probabilities.T, strict=True)},
    }
    meaning = meaning_of(predictor)
    return columns, {
        "predicted": dict(zip(labels, np.bincount(predicted[decided], minlength=len(labels)).tolist(), strict=True)),
        "positive": meaning and meaning.positive,
        "cutoff": meaning and meaning.cutoff,
        "meaning": in_words(meaning) if meaning else [],
        "score": _score(rows, labels, predicted, decided, notes),
    }


def _responses(response: Response, eta: Array, decided: Array) -> tuple[dict[str, Array], dict[str, Any]]:
    """A response's columns, which are empty for a row without a call, and their summary."""
    columns = {
        name: np.where(decided, column, np.nan if column.dtype.kind == "f" else np.array(None))
        for name, column in response.columns(eta).items()
    }
    return columns, response.facts(eta[decided]) | {"meaning": response.meaning, "score": None}


def _contribution_columns(predictor: Predictor, X: Array) -> Iterator[tuple[str, Array]]:
    """The columns that `explain` adds for a linear predictor: its value, which is an offset and each feature's part."""
    model = predictor.model
    names = predictor.schema.feature_names
    eta = model.linear_predictor(X)
    contributions = model.coordinates.standardize(X) * model.coefficients
    yield "linear_predictor", eta
    for name, column in zip(names, contributions.T, strict=True):
        yield f"contribution_{name}", column
    yield "offset", eta - contributions.sum(axis=1)


def _no_calls(reasons: Array, rows: NewRows) -> Iterator[Message]:
    """A warning that counts the rows without a call, and gives the first one's reason."""
    lacking = np.flatnonzero(reasons != "")
    if len(lacking):
        text = "No call for {rows}, which the model cannot judge. {place}: {reason}."
        remedy = "The column 'reason' says why for each; check the values and their units."
        place = rows.origin.row_name(lacking[0])
        count = counted(len(lacking), "row")
        yield Note("no_call", text, remedy, warning=True, rows=count, place=place, reason=reasons[lacking[0]])


def _explanation_columns(predictor: Predictor, X: Array) -> Iterator[tuple[str, Array]]:
    """The columns that `explain` adds, each with its name."""
    names = predictor.schema.feature_names
    explanation = explain(predictor.model, X, predictor.classes, names)
    yield "winner", explanation.winner
    yield "winner_class", explanation.winner_label
    yield "rival", explanation.rival
    yield "rival_class", explanation.rival_label
    yield "margin", explanation.margin
    for name, column in zip(names, explanation.contributions.T, strict=True):
        yield f"contribution_{name}", column
    if predictor.model.link.is_learned:
        yield "offset", explanation.offset
    yield "imputed", np.array(["; ".join(names[i] for i in np.flatnonzero(row)) for row in explanation.imputed])


def _score(
    rows: NewRows, labels: list[str], predicted: Array, decided: Array, notes: list[Message]
) -> dict[str, Any] | None:
    """The accuracy of the calls on rows with a known label; None if there are none. Unknown labels add a note."""
    if rows.labels is None:
        return None
    class_of_label = np.array([*(index_among(name, labels) for name in rows.labels.names), -1])  # the last is for a gap
    if (class_of_label[:-1] < 0).any():
        unknown = listed(name for name, index in zip(rows.labels.names, class_of_label, strict=False) if index < 0)
        text = "The model does not know the classes {names}, so their rows are not scored."
        notes.append(Note("unknown_classes", text, warning=True, names=unknown))
    y = class_of_label[rows.labels.codes]
    scored = (y >= 0) & decided
    if not scored.any():
        return None
    confusion = confusion_matrix(y[scored], predicted[scored], len(labels))
    scores = {"accuracy": float(accuracy(confusion)), "balanced_accuracy": float(balanced_accuracy(confusion))}
    return {"n_scored": int(scored.sum()), **scores, "confusion": confusion.tolist()}
