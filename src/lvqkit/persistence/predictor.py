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
    model: Model
    classes: Array
    schema: Schema
    reference: Reference | None = None  # for the features that the model uses; only a study leaves one
    provenance: Provenance | None = None  # likewise

    @classmethod
    def of(cls, model: Model, classes: Array, schema: Schema, is_sparse: bool) -> "Predictor":
        """A sparse model does not ask for the columns that it has no use for."""
        if not is_sparse or schema.unnamed_columns is not None:
            return cls(model, classes, schema)
        needed = model.coordinates.reads(model.span.active.nonzero()[0])
        return cls(model.on(needed), classes, schema.of_features(needed))

    @property
    def has_stated_prevalence(self) -> bool:
        """Whether its probabilities are for a prevalence that was given. A file of format 2 has only the shift."""
        decision = self.model.decision
        return decision is not None and bool(
            decision.prevalence or (decision.rule is None and self.model.prior_shift is not None)
        )

    def used(self, X: Array) -> Array:
        """The features that the model uses."""
        return levelled(self.model.coordinates.steps, X)[:, self.model.span.active]

    @property
    def used_columns(self) -> set[str]:
        return {column for column, _ in compress(self.schema.features, self.model.span.active)}

    @property
    def used_names(self) -> list[str]:
        return list(compress(self.schema.feature_names, self.model.span.active))

    @property
    def shown_names(self) -> dict[str, str]:
        """For each feature."""
        return dict(zip(self.schema.feature_names, self.schema.shown_names, strict=True))

    @classmethod
    def read(cls, path: Path) -> "Predictor":
        document, arrays = read_archive(path)
        with refusing_damage(path):
            stored = document["predictor"]
            if stored is not None:
                predictor = cls(**Codec(arrays).decode_fields(stored))
                sizes = len(predictor.schema.features), len(predictor.classes)
                if sizes != (predictor.model.span.n_features, predictor.model.prototype_classes[-1] + 1):
                    raise ValueError("The names do not fit the model.")
                blank = np.full((1, sizes[0]), np.nan)
                explain(predictor.model, blank, predictor.classes, predictor.schema.feature_names)
                if (
                    predictor.reference is not None
                    and predictor.reference.medians.shape != predictor.used(blank)[0].shape
                ):
                    raise ValueError("The reference does not fit the model.")
                if predictor.provenance is not None:
                    _check_provenance(predictor.provenance, predictor.classes)
                return predictor
        raise InputError(
            Note(
                "no_model",
                "{path} holds a selector that selected no feature, so there is nothing to predict from.",
                path=path,
            )
        )


def _check_provenance(provenance: Provenance, classes: Array) -> None:
    sizes = [provenance.classes[str(label)] for label in classes.tolist()]
    figures = [provenance.score[name] for name in ("auc", "sensitivity", "specificity")]
    if min(sizes) < 1 or not all(0 <= figure <= 1 for figure in figures):
        raise ValueError("The study's figures do not fit the model.")
