"""A model as one page, in which a colleague types the markers' values."""

from collections.abc import Callable
from dataclasses import fields
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note
from lvqkit.core.preprocessing.base import OnColumns, Step
from lvqkit.core.preprocessing.impute import Fill, Neighbours
from lvqkit.core.preprocessing.normalize import Level, Normalize
from lvqkit.deployment.row_checks import limits
from lvqkit.persistence.codec import PARTS
from lvqkit.persistence.predictor import Predictor
from lvqkit.report.templating import template_of
from lvqkit.tables.checks.missing_codes import CODES, is_code

MARK = b'<meta name="generator" content="lvqkit calculator'
_MOST_INPUTS = 150
_KINDS = {part: kind for kind, part in PARTS.items()}


def calculator_page(predictor: Predictor) -> bytes:
    model, schema, labels = predictor.model, predictor.schema, [str(label) for label in predictor.classes.tolist()]
    places: dict[str, list[int]] = {}
    for i, (column, _) in enumerate(schema.features):
        places.setdefault(column, []).append(i)
    _check(predictor, len(places))
    is_low = _columns_of(predictor, lambda step: isinstance(step, Fill) and step.is_low)
    anchors = _anchors(predictor)
    inputs = [
        {
            "name": name,
            "title": schema.names.get(name, name),
            "places": own,
            "indicates": [schema.features[i][1] for i in own],
            "levels": schema.levels.get(name),
            "range": _rounded_outwards(schema.ranges.get(name)),
            "unit": schema.units.get(name),
            "assay": schema.assays.get(name),
            "needed": name in schema.companions,
            "used": bool(model.span.active[own].any()),
            "anchor": own[0] in anchors,
            "low": own[0] in is_low,
        }
        for name, own in places.items()
    ]
    inputs.sort(key=lambda one: (not one["used"], not one["needed"]))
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
        "limits": [np.where(np.isnan(side), None, side).tolist() for side in limits(predictor)],  # type: ignore[call-overload]
        "codes": [*schema.missing, *(f"{code:g}" for code in CODES if is_code(np.array(code)))],
    }
    shares = predictor.reference and dict(zip(labels, predictor.reference.shares.tolist(), strict=True))
    page = template_of("calculator.html").render(
        model=numbers,
        target=schema.target,
        decision=model.decision,
        shares=shares,
        version=__version__,
        provenance=predictor.provenance,
        is_useless=is_useless(predictor),
    )
    return page.encode(errors="backslashreplace")


def is_useless(predictor: Predictor) -> bool:
    """Whether its study did not show it to be better than chance."""
    interval = predictor.provenance and predictor.provenance.score["auc_interval"]
    return bool(interval and interval[0] <= 0.5)


def _columns_of(predictor: Predictor, is_wanted: Callable[[Step], bool]) -> set[int]:
    steps = filter(is_wanted, predictor.model.coordinates.steps)
    return {int(i) for step in steps if isinstance(step, OnColumns) for i in step.columns}


def _anchors(predictor: Predictor) -> set[int]:
    """The columns that give a row its level."""
    found = _columns_of(predictor, lambda step: isinstance(step, Normalize))
    for step in predictor.model.coordinates.steps:
        found |= set(step.columns[step.anchors].tolist()) if isinstance(step, Level) else set()
    return found


def _rounded_outwards(ends: list[float] | None) -> list[float] | None:
    """To four digits, so that the limit that is shown is within the range."""
    if ends is None:
        return None
    contexts = (Context(4, rounding) for rounding in (ROUND_FLOOR, ROUND_CEILING))
    return [float(context.create_decimal(repr(end))) for context, end in zip(contexts, ends, strict=True)]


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
    return {"kind": _KINDS[type(part)], "isLevelling": getattr(part, "is_levelling", False)} | {
        one.name: np.asarray(getattr(part, one.name)).tolist() for one in fields(part)
    }
