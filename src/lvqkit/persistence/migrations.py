"""From each released format of the model file to the next."""

from collections.abc import Callable
from typing import Any

VERSION = 4


def migrated(document: dict[str, Any]) -> dict[str, Any]:
    """The document of a model file of any released format, in the current format."""
    if document["version"] < 2:
        document = _each("model", document, _from_format_1)
    if document["version"] < 3:
        document = _each("schema", document, _from_format_2)
    if document["version"] < 4:
        document = _each("model", document, _from_format_3)
    return document


def _each(kind: str, stored: Any, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    """Apply a change to every stored part of one kind, however deep it lies."""
    if isinstance(stored, list):
        return [_each(kind, part, change) for part in stored]
    if not isinstance(stored, dict):
        return stored
    if stored.keys() == {kind}:
        return {kind: change(stored[kind])}
    if stored.keys() == {"schema"}:  # a schema's keys are the user's names
        return stored
    return {key: _each(kind, part, change) for key, part in stored.items()}


def _from_format_3(model: dict[str, Any]) -> dict[str, Any]:
    """Move the shift of the log-odds from a model's decision to its `prior_shift`.

    In format 3 only a model of two classes could be for another mix, and the shift was that of the positive class.
    """
    if model.get("decision") is None:
        return model
    decision = dict(model["decision"]["decision"])
    shift = decision.pop("shift", 0.0)
    shifts = [shift if c == decision["positive"] else 0.0 for c in range(2)]
    prior_shift = {"tuple": shifts} if shift else None
    return model | {"decision": {"decision": decision}, "prior_shift": prior_shift}


def _from_format_2(schema: dict[str, Any]) -> dict[str, Any]:
    """Turn a schema's list of covariates, the only role in format 2, into `roles`."""
    roles = dict.fromkeys(schema.get("covariates", ()), "covariate")
    return {name: value for name, value in schema.items() if name != "covariates"} | {"roles": roles}


def _from_format_1(flat: dict[str, Any]) -> dict[str, Any]:
    """Group a model's numbers into parts. Format 1 listed them all side by side."""

    def part(kind: str, *names: str) -> dict[str, Any]:
        return {kind: {name: flat[name] for name in names}}

    return {
        "coordinates": {
            "coordinates": {"standard": part("standardize", "mean", "scale"), "span": part("span", "active", "basis")}
        },
        "metric": {flat["metric"]: dict(flat["metric_settings"]["mapping"])},
        "link": part("power", "offset", "sharpness"),
        **{name: flat[name] for name in ("prototypes", "prototype_classes", "omega", "reach")},
    }
