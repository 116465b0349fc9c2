"""Values to JSON and back. Every JSON object in the result has one key, which names its kind."""

import math
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit.core import response
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.decision import Decision, LinearLink, MixtureLink, PowerLink
from lvqkit.core.metrics import Diagonal, LocalMatrices, Matrix
from lvqkit.core.metrics.angle import Angle
from lvqkit.core.model import Model, ModelStep
from lvqkit.core.preprocessing import adjust, impute, normalize, scale
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.preprocessing.standardize import Standardize
from lvqkit.core.reference import Provenance, Reference
from lvqkit.tables.schema import Schema

# The parts of a model, by their names in a file. Each is a dataclass, and its fields are what the file holds.
PARTS: dict[str, type] = {
    "model": Model,
    "coordinates": Coordinates,
    "standardize": Standardize,
    "span": Span,
    **normalize.STORED,
    **impute.STORED,
    **scale.STORED,
    **adjust.STORED,
    "projection": ModelStep,
    "diagonal": Diagonal,
    "matrix": Matrix,
    "local": LocalMatrices,
    "angle": Angle,
    "power": PowerLink,
    "linear": LinearLink,
    "mixture": MixtureLink,
    "decision": Decision,
    **response.STORED,
    "reference": Reference,
    "provenance": Provenance,
}
_KINDS = {part: kind for kind, part in PARTS.items()}


class UnstorableError(InputError):
    """A value has no form without pickle."""


class Codec:
    """Encodes values as JSON and decodes them. Arrays are kept aside in `arrays`, and the JSON holds their indices."""

    def __init__(self, arrays: list[Array]) -> None:
        self.arrays = arrays

    def encode(self, value: Any) -> Any:
        """The JSON form of a value. Raises `UnstorableError` if it has none."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, Mapping):
            return {"mapping": [self.encode(list(pair)) for pair in value.items()]}
        if type(value) in _KINDS:
            named = {field.name: getattr(value, field.name) for field in fields(value)}
            return {_KINDS[type(value)]: self.encode_fields(named)}
        if isinstance(value, Schema):
            return {"schema": asdict(value)}
        if hasattr(value, "__array__"):
            return self._encode_array(np.asarray(value))
        raise UnstorableError(f"{value!r} cannot be stored in a model file.")

    def encode_fields(self, named: dict[str, Any]) -> dict[str, Any]:
        """Encode each value, under its own name."""
        return {name: self.encode(value) for name, value in named.items()}

    def _encode_array(self, array: Array) -> dict[str, Any]:
        """An array's index in `arrays`, which holds it once. An array of objects would need pickle, so it is listed."""
        if array.dtype == object:
            return {"objects": self.encode(array.tolist())}
        for index, stored in enumerate(self.arrays):
            if stored is array:
                return {"array": index}
        self.arrays.append(array)
        return {"array": len(self.arrays) - 1}

    def decode(self, stored: Any) -> Any:
        """The value that `encode` gave this form."""
        if isinstance(stored, list):
            return [self.decode(item) for item in stored]
        if not isinstance(stored, dict):
            return stored
        ((kind, content),) = stored.items()
        match kind:
            case "float":
                return float(content)
            case "tuple":
                return tuple(self.decode(content))
            case "mapping":
                return dict(self.decode(content))
            case "model":
                return _checked(Model(**self.decode_fields(content)))
            case "schema":
                return Schema.from_json(content)
            case "objects":
                return np.array(self.decode(content), dtype=object)
            case "array":
                return self.arrays[content]
        return PARTS[kind](**self.decode_fields(content))

    def decode_fields(self, named: dict[str, Any]) -> dict[str, Any]:
        """Decode each value, under its own name."""
        return {name: self.decode(value) for name, value in named.items()}


def _checked(model: Model) -> Model:
    """The decoded model, if its parts fit together and it can predict. Otherwise raises `ValueError`."""
    if max(getattr(model.metric, "bounds", [0])) > len(model.prototypes):  # before anything of that size is made
        raise ValueError("The model has more matrices than prototypes.")
    standard = model.coordinates.standard
    width = model.span.n_dimensions
    blank = np.full((1, len(standard.mean)), np.nan)
    consistent = (
        isinstance(model.reach, float)
        and standard.mean.shape == standard.scale.shape == model.span.active.shape
        and model.prototypes.shape == (len(model.prototype_classes), width)
        and model.relevances.shape == (model.matrix_of[-1] + 1, model.span.n_features)
        and len(model.matrix_of) == len(model.prototypes)
        and np.isin(np.diff(model.prototype_classes, prepend=-1), (0, 1)).all()
        and np.isfinite(model.probabilities(blank)).all()
        and model.predict(blank)[0] <= model.prototype_classes[-1]
    )
    if model.response is not None:
        model.response.columns(model.linear_predictor(blank))
    if not consistent:
        raise ValueError("The model's parts do not fit together.")
    return model
