"""A model as one page, in which a colleague types the markers' values."""

from collections.abc import Callable
from dataclasses import fields
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import partial
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option
from lvqkit.core.preprocessing.base import OnColumns, Step
from lvqkit.core.preprocessing.impute import Neighbours
from lvqkit.core.preprocessing.normalize import Level, Normalize
from lvqkit.core.reference import Provenance
from lvqkit.core.response import Response
from lvqkit.deployment.gaps import AT_WORST, MOST_GAPS, TOLERANCE, low_filled, trials_of
from lvqkit.deployment.meaning import in_words, meaning_of
from lvqkit.deployment.ranges import limits
from lvqkit.deployment.row_checks import NOTICEABLE, RELEVANT, cell_weights
from lvqkit.evaluation.bootstrap import Estimate
from lvqkit.evaluation.class_measures import AUC, SENSITIVITY, SPECIFICITY
from lvqkit.evaluation.scored_held_out import CONCORDANCE
from lvqkit.persistence.codec import PARTS
from lvqkit.persistence.predictor import Predictor
from lvqkit.report.numbers import rounded, with_interval
from lvqkit.report.templating import template_of
from lvqkit.tables.checks.missing_codes import CODES, is_code

MARK = b'<meta name="generator" content="lvqkit calculator'
_MOST_INPUTS = 150
_KINDS = {part: kind for kind, part in PARTS.items()}


def calculator_page(predictor: Predictor) -> bytes:
    """The calculator of a model: one HTML page that holds its numbers, a field for each input, and the script."""
    model = predictor.model
    schema = predictor.schema
    labels = [str(label) for label in predictor.classes.tolist()]
    inputs = _inputs(predictor)
    _check(predictor, len(inputs))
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
        "response": model.response and _plain(model.response),
        "priorShift": model.prior_shift,
        "reach": model.reach,
        "rule": _rule(predictor),
        "codes": [*schema.missing, *(f"{code:g}" for code in CODES if is_code(np.array(code)))],
    }
    provenance = predictor.provenance
    page = template_of("calculator.html").render(
        model=numbers,
        study=provenance.study if provenance else "",
        target=schema.target,
        decision=model.decision,
        version=__version__,
        provenance=provenance,
        is_useless=is_useless(predictor),
        **(_about_classes(predictor, labels) if model.response is None else _about(model.response, provenance)),
    )
    return page.encode(errors="backslashreplace")


def _about_classes(predictor: Predictor, labels: list[str]) -> dict[str, Any]:
    """What the page says of a classifier: its title, the meaning of a call, its mix of classes and its performance."""
    meaning = meaning_of(predictor)
    provenance = predictor.provenance
    return {
        "title": f"“{meaning.positive}” or “{meaning.negative}”?" if meaning else f"{_listed_classes(labels)}?",
        "meaning": meaning and in_words(meaning),
        "shares": predictor.reference and dict(zip(labels, predictor.reference.shares.tolist(), strict=True)),
        "performance": provenance and _performance(provenance.score, has_cutoff=predictor.model.decision is not None),
        "measure": AUC,
    }


def _about(response: Response, provenance: Provenance | None) -> dict[str, Any]:
    """What the page says of a model for another outcome: its title, how to read an answer, and its concordance."""
    concordance = None if provenance is None else Estimate.read(provenance.score, CONCORDANCE.name)
    return {
        "title": response.question,
        "meaning": response.meaning,
        "shares": None,
        "performance": f"the concordance was {with_interval(concordance, partial(rounded, measure=CONCORDANCE))}",
        "measure": CONCORDANCE,
    }


def _performance(score: dict[str, Any], has_cutoff: bool) -> str:
    """A study's held-out AUC with its interval and, for a model with a cut-off, its two rates, in words."""
    text = f"the AUC was {with_interval(Estimate.read(score, AUC.name), partial(rounded, measure=AUC))}"
    if not has_cutoff:
        return text
    sensitivity, specificity = (rounded(score[one.name], one) for one in (SENSITIVITY, SPECIFICITY))
    return f"{text}, with a sensitivity of {sensitivity} and a specificity of {specificity}"


def _listed_classes(labels: list[str]) -> str:
    """Up to four classes as “a”, “b” or “c”, and more by their number."""
    shown = [f"“{label}”" for label in labels]
    return f"{', '.join(shown[:-1])} or {shown[-1]}" if len(labels) <= 4 else f"one of {len(labels)} classes"


def _inputs(predictor: Predictor) -> list[dict[str, Any]]:
    """The calculator's field for each column: markers first, then covariates, then those that only give the level."""
    schema = predictor.schema
    places: dict[str, list[int]] = {}
    for i, (column, _) in enumerate(schema.features):
        places.setdefault(column, []).append(i)
    is_low = low_filled(predictor)
    anchors = _anchors(predictor)
    inputs = [
        {
            "name": name,
            "title": schema.names.get(name, name),
            "places": own,
            "indicates": [schema.features[i][1] for i in own],
            "levels": schema.levels.get(name),
            "choices": [f"{end:g}" for end in schema.ranges[name]] if name in schema.binary else None,
            "range": _rounded_outwards(schema.ranges.get(name)),
            "unit": schema.units.get(name),
            "assay": schema.assays.get(name),
            "needed": name in schema.companions,
            "used": bool(predictor.model.span.active[own].any()),
            "anchor": own[0] in anchors,
            "low": bool(is_low[own[0]]),
        }
        for name, own in places.items()
    ]
    return sorted(inputs, key=lambda one: (not one["used"], not one["needed"]))


def _rule(predictor: Predictor) -> dict[str, Any]:
    """The limits, weights and trial values by which the calculator decides that a row gets no call."""
    trials = trials_of(predictor)
    floors, ceilings = limits(predictor)
    return {
        "floors": _without_nan(floors),
        "ceilings": _without_nan(ceilings),
        "weights": cell_weights(predictor).tolist(),
        "relevant": RELEVANT,
        "noticeable": NOTICEABLE,
        "markers": trials.columns,
        "trials": _without_nan(trials.values),
        "mostGaps": MOST_GAPS,
        "atWorst": AT_WORST,
        "tolerance": TOLERANCE,
    }


def _without_nan(values: Array) -> Any:
    """An array as nested lists, with None for NaN, as JSON needs it."""
    return np.where(np.isnan(values), np.array(None), values).tolist()


def is_useless(predictor: Predictor) -> bool:
    """Whether a model's own study failed to show that it beats chance. False if its file has no study."""
    if predictor.provenance is None:
        return False
    score = predictor.provenance.score
    interval = score.get(f"{CONCORDANCE.name}_interval") or score.get(f"{AUC.name}_interval")
    is_above_half = not interval or interval[0] > 0.5
    return not score.get("beats_chance", is_above_half)


def _columns_of(predictor: Predictor, is_wanted: Callable[[Step], bool]) -> set[int]:
    """The indices of the columns on which the model's steps of a wanted kind act."""
    steps = filter(is_wanted, predictor.model.coordinates.steps)
    return {int(i) for step in steps if isinstance(step, OnColumns) for i in step.columns}


def _anchors(predictor: Predictor) -> set[int]:
    """The indices of the columns from which a normalisation reads a row's level."""
    found = _columns_of(predictor, lambda step: isinstance(step, Normalize))
    for step in predictor.model.coordinates.steps:
        found |= set(step.columns[step.anchors].tolist()) if isinstance(step, Level) else set()
    return found


def _rounded_outwards(ends: list[float] | None) -> list[float] | None:
    """A range to four significant digits, with its low end rounded down and its high end up."""
    if ends is None:
        return None
    contexts = (Context(4, rounding) for rounding in (ROUND_FLOOR, ROUND_CEILING))
    return [float(context.create_decimal(repr(end))) for context, end in zip(contexts, ends, strict=True)]


def _check(predictor: Predictor, n_inputs: int) -> None:
    """Refuse a model that a calculator cannot carry: one with neighbours for gaps, angles, or too many inputs."""
    model = predictor.model
    if any(isinstance(step, Neighbours) for step in model.coordinates.steps):
        text = "The model fills gaps from similar rows ({@impute=knn}), which a calculator cannot do."
        raise InputError(Note("cannot_export", text, "Train it with another {@impute}.", answers=[Option("impute")]))
    if not model.metric.is_quadratic:
        text = "A calculator carries only squared distances, and this model has another."
        raise InputError(
            Note("cannot_export", text, "Train it with {@model=gmlvq}.", answers=[Option("model", "gmlvq")])
        )
    if n_inputs > _MOST_INPUTS:
        text = "The model needs {count:,} columns, too many to type: a calculator takes {most}."
        remedy = "Train a {@panel}, and without {@normalize}, which reads every column."
        raise InputError(
            Note(
                "cannot_export",
                text,
                remedy,
                answers=[Option("panel"), Option("normalize")],
                count=n_inputs,
                most=_MOST_INPUTS,
            )
        )


def _plain(part: Any) -> dict[str, Any]:
    """A part of a model, such as a step or a link, as its kind and its fields in plain lists, for the script."""
    return {"kind": _KINDS[type(part)], "isLevelling": getattr(part, "is_levelling", False)} | {
        one.name: np.asarray(getattr(part, one.name)).tolist() for one in fields(part)
    }
