"""Fitted estimators to model files and back: `save` and `load`."""

import os
import re
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.paths import expanded
from lvqkit.core.model import ModelStep
from lvqkit.estimators import GLVQ, GMLVQ, GRLVQ, LGMLVQ, AngleLVQ
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.pipelines import EarlierSteps, final_step
from lvqkit.estimators.state import Stateful, fitted_fields, with_column_names, with_fields
from lvqkit.persistence.archive import archive_bytes, read_archive, refusing_damage
from lvqkit.persistence.codec import Codec, UnstorableError
from lvqkit.persistence.folders import is_model
from lvqkit.persistence.predictor import Predictor
from lvqkit.persistence.writer import recover, write_files
from lvqkit.resampling.schemes import CrossValidation, Holdout, Mutation
from lvqkit.selection import AutoLVQ, NafesSelector, PanelSelector
from lvqkit.selection.base import BaseSelector, classifier_in
from lvqkit.solvers import LBFGS, MiniBatch, Online
from lvqkit.tables.schema import Schema
from lvqkit.training.inputs import are_made_up, feature_names_of
from lvqkit.tuning.continuous import LVQRegressor
from lvqkit.tuning.ordered import LVQOrdinal
from lvqkit.tuning.scored import ScoredLVQ
from lvqkit.tuning.survival import LVQSurvival

if TYPE_CHECKING:
    from lvqkit.tables.table import Table

# A file stores these names, so a class that is renamed keeps its key.
_CLASSES: dict[str, type[BaseEstimator]] = {
    "MultiCentreLVQ": GLVQ,  # in format 3, the model of a study with centres
    "GLVQ": GLVQ,
    "GRLVQ": GRLVQ,
    "GMLVQ": GMLVQ,
    "LGMLVQ": LGMLVQ,
    "AngleLVQ": AngleLVQ,
    "AutoLVQ": AutoLVQ,
    "NafesSelector": NafesSelector,
    "PanelSelector": PanelSelector,
    "LVQOrdinal": LVQOrdinal,
    "LVQRegressor": LVQRegressor,
    "LVQSurvival": LVQSurvival,
    "LBFGS": LBFGS,
    "MiniBatch": MiniBatch,
    "Online": Online,
    "CrossValidation": CrossValidation,
    "Holdout": Holdout,
    "Mutation": Mutation,
}
_NAMES = {kind: name for name, kind in _CLASSES.items()}
_ONLY_FOR_FITTING = ("scoring", "cv", "random_state")  # settings that a file may leave out


def save(model: Any, path: str | os.PathLike[str], *, table: "Table | None" = None) -> None:
    """Write a fitted classifier or selector to one file, without pickle. It replaces no file but a model.

    Parameters
    ----------
    model : a fitted lvqkit classifier or selector
    path : path
    table : the result of `read_table`, optional
        The table that the model was fitted to. With it, `lvqkit predict` knows the names and the category levels.

    Returns
    -------
    None

    Examples
    --------
    >>> import os, tempfile
    >>> from lvqkit import GMLVQ, make_cigars, save
    >>> model = GMLVQ().fit(*make_cigars(random_state=0))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, f"{folder}/model.lvq")
    ...     print(os.listdir(folder))
    ['model.lvq']
    """
    path = expanded(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file, such as {path / 'model.lvq'}.")
    is_empty = path.is_file() and not path.stat().st_size  # such as a temporary file
    if os.path.lexists(path) and not is_empty and not is_model(path.resolve()):
        raise InputError(f"{path} is not a model file, so it will not be replaced. Choose another name.")
    write_files(path.parent, {path.name: model_bytes(model, table)})


def model_bytes(model: Any, table: "Table | None" = None) -> bytes:
    """The content of a model file: the whole estimator, and beside it the predictor, which needs no scikit-learn."""
    predictor = predictor_in(model, table)
    codec = _EstimatorCodec([])
    stored_estimator = codec.encode(with_fields(model, schema_=_schema_of(model, table)))
    stored_predictor = None if predictor is None else codec.encode_fields(vars(predictor))
    return archive_bytes({"estimator": stored_estimator, "predictor": stored_predictor}, codec.arrays)


def predictor_in(model: Any, table: "Table | None" = None) -> Predictor | None:
    """The predictor of a fitted classifier or selector; None for a selector that selected nothing."""
    if type(model) not in _NAMES:
        raise InputError(f"A model file takes lvqkit's estimators and selectors, not a {type(model).__name__}.")
    if not hasattr(model, "model_") and not hasattr(model, "status_"):
        raise InputError(f"This {type(model).__name__} is not fitted. Call fit first.")
    schema = _schema_of(model, table)
    if not isinstance(model, BaseSelector):
        return predictor_of(model, schema)
    if model.estimator_ is None:
        return None
    projections = []
    for step in EarlierSteps.of(model.estimator_).transformers:
        _check_storable(step)
        projections.append(ModelStep(step.model_))
    _, classifier = final_step(model.estimator_)
    schema = schema.of_features(np.flatnonzero(model.support_))
    if projections:
        return Predictor(classifier.model_.after(*projections), classifier.classes_, schema)
    return predictor_of(classifier, schema)


def _check_storable(step: Any) -> None:
    """Refuse an estimator that is not one of lvqkit's own classes."""
    if type(step) not in _NAMES:
        raise UnstorableError(
            f"A model file holds only lvqkit's own classes, and this model has a {type(step).__name__} inside. Leave "
            "that step out: lvqkit imputes and standardises by itself, and takes scale='log', 'rank' or 'auto'. Or "
            "store the model with joblib."
        )


def _labels_of(estimator: FittedLVQ | ScoredLVQ) -> Array:
    """What an estimator's prototypes stand for: its classes or, for another outcome, their own labels."""
    return estimator.prototype_labels_ if isinstance(estimator, ScoredLVQ) else estimator.classes_


def predictor_of(classifier: FittedLVQ | ScoredLVQ, schema: Schema) -> Predictor:
    """The predictor of a fitted estimator, with the reference and the provenance that a study has left on it."""
    predictor = Predictor.of(classifier.model_, _labels_of(classifier), schema, hasattr(classifier, "sparsity_"))
    reference = getattr(classifier, "reference_", None)
    provenance = getattr(classifier, "provenance_", None)
    return replace(predictor, reference=reference, provenance=provenance)


def load(path: str | os.PathLike[str]) -> Any:
    """Read the classifier or selector in a model file.

    The file of `lvqkit select` gives the classifier on the selected features, which are its `feature_names_in_`; its
    `selection_` has the status of every feature.

    Parameters
    ----------
    path : path

    Returns
    -------
    a fitted classifier or selector

    Raises
    ------
    InputError
        If the file is damaged, is not a model, or is from a newer release.

    Examples
    --------
    >>> import tempfile
    >>> from lvqkit import GMLVQ, load, make_cigars, save
    >>> X, y = make_cigars(random_state=0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(GMLVQ(2).fit(X, y), f"{folder}/model.lvq")
    ...     model = load(f"{folder}/model.lvq")
    >>> model.prototype_labels_.tolist()
    [0, 0, 1, 1]
    """
    path = expanded(path)
    recover(path.parent)
    document, arrays = read_archive(path)
    with refusing_damage(path):
        model = _EstimatorCodec(arrays).decode(document["estimator"])
        lvq = classifier_in(model)
        if lvq is not None and _labels_of(lvq).shape != (lvq.model_.prototype_classes[-1] + 1,):
            raise ValueError("The classes do not fit the model.")
        if not len(model.schema_.features) == len(feature_names_of(model)) == model.n_features_in_:
            raise ValueError("The names do not fit the model.")
        if not hasattr(model, "feature_names_in_") and model.schema_.unnamed_columns is None:
            return with_column_names(model, np.array(model.schema_.feature_names, dtype=object))
        return model


def _schema_of(model: Any, table: "Table | None") -> Schema:
    """The schema to store: the table's, or else the model's own, or else one of plain numbers under its names."""
    names_in_fit = list(getattr(model, "feature_names_in_", []))
    if table is not None:
        if len(table.feature_names) != model.n_features_in_ or names_in_fit not in ([], table.feature_names):
            raise InputError("The table's features are not the model's. Give the table that it was fitted to.")
        return table.schema
    if hasattr(model, "schema_"):
        return model.schema_
    names = feature_names_of(model)
    is_unnamed = not names_in_fit and are_made_up(names)
    return Schema([(name, None) for name in names], unnamed_columns=names if is_unnamed else None)


class _EstimatorCodec(Codec):
    """A codec that also takes pipelines, and lvqkit's estimators with their settings and fitted attributes."""

    def encode(self, value: Any) -> Any:
        if not isinstance(value, BaseEstimator):
            return super().encode(value)
        if type(value) is Pipeline:
            return {"pipeline": self.encode(list(value.steps))}
        _check_storable(value)
        settings = {}
        for name, setting in value.get_params(deep=False).items():
            try:
                settings[name] = self.encode(setting)
            except UnstorableError:
                if name not in _ONLY_FOR_FITTING:
                    raise
                message = (
                    f"{name}={setting!r} cannot be stored. The saved model predicts the same; a refit uses the default."
                )
                warnings.warn(message, UserWarning, stacklevel=4)
        fitted = fitted_fields(value) if isinstance(value, Stateful) else {}
        content = {"class": _NAMES[type(value)], "settings": settings, "fitted": self.encode_fields(fitted)}
        return {"object": content}

    def decode(self, stored: Any) -> Any:
        if isinstance(stored, dict) and "pipeline" in stored:
            return Pipeline(self.decode(stored["pipeline"]))
        if not (isinstance(stored, dict) and "object" in stored):
            return super().decode(stored)
        content = stored["object"]
        estimator = _CLASSES[content["class"]](**self.decode_fields(content["settings"]))
        fitted = self.decode_fields(content["fitted"])
        # Format 1 also kept attributes that the user had added.
        if not all(re.fullmatch(r"[^_].*_", name) for name in fitted):
            raise ValueError("Not all of these are fitted attributes.")
        return with_fields(estimator, **fitted) if fitted else estimator
