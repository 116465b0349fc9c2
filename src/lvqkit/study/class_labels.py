"""A cohort's labels, as the classes or the levels of a finished model."""

from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Option, Question, listed
from lvqkit.persistence.predictor import Predictor
from lvqkit.tables.columns.levels import index_among
from lvqkit.tables.new_rows import NewRows


def label_indices(predictor: Predictor, rows: NewRows) -> Array:
    """The index of each row's label among the model's classes, or −1."""
    assert rows.labels is not None
    known = [str(label) for label in predictor.classes.tolist()]
    return np.array([index_among(name, known) for name in rows.labels.names])[rows.labels.codes]


def unknown_labels(predictor: Predictor, rows: NewRows) -> Iterator[Message]:
    """Ask about a cohort's labels that are none of the model's classes, unless a check has asked already."""
    assert rows.labels is not None
    codes = np.unique(rows.labels.codes[label_indices(predictor, rows) < 0])
    is_asked = any(message.code in ("coded_label", "control_label") for message in rows.messages)
    if len(codes) and not is_asked:
        text = "The cohort has the labels {strange}, and the model's classes are {known}."
        remedy = "Rename them with {@merge=CLASS=LABEL}, or leave them out with {@classes}."
        strange = listed(rows.labels.names[code] for code in codes)
        known = listed(map(str, predictor.classes.tolist()), 20)
        answers = [Option("merge"), Option("classes")]
        yield Question("unknown_classes", text, remedy, answers=answers, strange=strange, known=known)
