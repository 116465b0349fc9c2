"""A model as one page, in which a colleague types the markers' values."""

from dataclasses import fields
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note
from lvqkit.core.preprocessing.impute import Neighbours
from lvqkit.persistence.codec import PARTS
from lvqkit.persistence.predictor import Predictor
from lvqkit.report.templating import template_of

MARK = b'<meta name="generator" content="lvqkit calculator'
_MOST_INPUTS = 150
_KINDS = {part: kind for kind, part in PARTS.items()}


def calculator_page(predictor: Predictor) -> bytes:
    model, schema, labels = predictor.model, predictor.schema, [str(label) for label in predictor.classes.tolist()]
    places: dict[str, list[int]] = {}
    for i, (column, _) in enumerate(schema.features):
        places.setdefault(column, []).append(i)
    _check(predictor, len(places))
    inputs = [
        {
            "name": name,
            "places": own,
            "indicates": [schema.features[i][1] for i in own],
            "levels": schema.levels.get(name),
            "range": schema.ranges.get(name),
            "unit": schema.units.get(name),
            "needed": name in schema.companions,
            "used": bool(model.span.active[own].any()),
        }
        for name, own in places.items()
    ]
    numbers = {
        "classes": labels,
        "inputs": inputs,
        "steps": [_plain(step) for step in (*model.coordinates.steps, model.coordinates.standard)],
        "prototypes": model.span.expand(model.prototypes).tolist(),
        "owners": model.prototype_classes.tolist(),
        "matrices": model.metric.as_matrices(model.axes).tolist(),
        "matrixOf": model.matrix_of.tolist(),
        "link": _plain(model.link),
        "decision": model.decision and _plain(model.decision),
        "reach": model.reach,
    }
    shares = predictor.reference and dict(zip(labels, predictor.reference.shares.tolist(), strict=True))
    content = {"target": schema.target, "decision": model.decision, "shares": shares, "version": __version__}
    return template_of("calculator.html").render(model=numbers, **content).encode(errors="backslashreplace")


def _check(predictor: Predictor, n_inputs: int) -> None:
    model = predictor.model
    if any(isinstance(step, Neighbours) for step in model.coordinates.steps):
        text = "The model fills gaps from similar rows ({@impute=knn}), which a calculator cannot do."
        raise InputError(Note("cannot_export", text, "Train it with another {@impute}."))
    if not model.metric.is_quadratic:
        text = "A calculator carries only squared distances, and this model has another."
        raise InputError(Note("cannot_export", text, "Train it with {@model=gmlvq}."))
    if n_inputs > _MOST_INPUTS:
        text = "The model needs {count:,} columns, too many to type: a calculator takes {most}."
        remedy = "Train a {@panel}, and without {@normalize}, which reads every column."
        raise InputError(Note("cannot_export", text, remedy, count=n_inputs, most=_MOST_INPUTS))


def _plain(part: Any) -> dict[str, Any]:
    return {"kind": _KINDS[type(part)]} | {
        one.name: np.asarray(getattr(part, one.name)).tolist() for one in fields(part)
    }
