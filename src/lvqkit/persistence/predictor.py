"""The part of a model file that prediction needs, read without scikit-learn."""

from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note
from lvqkit.core.explanation import explain
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.base import levelled
from lvqkit.core.reference import Provenance, Reference
from lvqkit.persistence.archive import read_archive, refusing_damage
from lvqkit.persistence.codec import Codec
from lvqkit.tables.schema import Schema


@dataclass(frozen=True)
class Predictor:
    """A model with the labels of its classes, and the schema by which new tables are read for it."""

    model: Model
    classes: Array
    schema: Schema
    reference: Reference | None = None  # for the features that the model uses; only a study leaves one
    provenance: Provenance | None = None  # likewise

    @classmethod
    def of(cls, model: Model, classes: Array, schema: Schema, is_sparse: bool) -> "Predictor":
        """Build a predictor. That of a sparse model does not ask for the columns that it has no use for."""
        if not is_sparse or schema.unnamed_columns is not None:
            return cls(model, classes, schema)
        needed = model.coordinates.reads(model.span.active.nonzero()[0])
        return cls(model.on(needed), classes, schema.of_features(needed))

    @property
    def has_stated_prevalence(self) -> bool:
        """Whether its probabilities are for a prevalence that was given."""
        decision = self.model.decision
        if decision is None:
            return False
        has_only_shift = decision.rule is None and self.model.prior_shift is not None  # as in a file of format 2
        return bool(decision.prevalence) or has_only_shift

    def used(self, X: Array) -> Array:
        """The values of the features that the model uses, without the rows' levels if the model takes those out."""
        return levelled(self.model.coordinates.steps, X)[:, self.model.span.active]

    @property
    def used_columns(self) -> set[str]:
        """The columns of a table from which the features that the model uses are read."""
        return {column for column, _ in compress(self.schema.features, self.model.span.active)}

    @property
    def used_names(self) -> list[str]:
        """The names of the features that the model uses."""
        return list(compress(self.schema.feature_names, self.model.span.active))

    @property
    def shown_names(self) -> dict[str, str]:
        """The name to show for each feature, by the feature's own name."""
        return dict(zip(self.schema.feature_names, self.schema.shown_names, strict=True))

    @classmethod
    def read(cls, path: Path) -> "Predictor":
        """Read the predictor in a model file. Refuses a damaged file, and that of a selector that selected nothing."""
        document, arrays = read_archive(path)
        with refusing_damage(path):
            stored = document["predictor"]
            if stored is not None:
                predictor = cls(**Codec(arrays).decode_fields(stored))
                _check_predictor(predictor)
                return predictor
        text = "{path} holds a selector that selected no feature, so there is nothing to predict from."
        raise InputError(Note("no_model", text, path=path))


def _check_predictor(predictor: Predictor) -> None:
    """Raise an error unless the parts of a decoded predictor fit its model, and it can explain an empty row."""
    model = predictor.model
    n_features = len(predictor.schema.features)
    n_classes = len(predictor.classes)
    if (n_features, n_classes) != (model.span.n_features, model.prototype_classes[-1] + 1):
        raise ValueError("The names do not fit the model.")
    blank = np.full((1, n_features), np.nan)
    explain(model, blank, predictor.classes, predictor.schema.feature_names)
    if predictor.reference is not None and predictor.reference.medians.shape != predictor.used(blank)[0].shape:
        raise ValueError("The reference does not fit the model.")
    if predictor.provenance is not None and model.response is None:
        _check_provenance(predictor.provenance, predictor.classes)


def _check_provenance(provenance: Provenance, classes: Array) -> None:
    """Raise an error unless the study had rows of each class, and its measures lie from 0 to 1."""
    sizes = [provenance.classes[str(label)] for label in classes.tolist()]
    measures = [provenance.score[name] for name in ("auc", "sensitivity", "specificity")]
    if min(sizes) < 1 or not all(0 <= measure <= 1 for measure in measures):
        raise ValueError("The study's figures do not fit the model.")
