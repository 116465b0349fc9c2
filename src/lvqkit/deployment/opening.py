"""Opening a model, whether it is given as a file, a result folder, a study or an estimator."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lvqkit._base.errors import InputError
from lvqkit.persistence.folders import MODEL
from lvqkit.persistence.predictor import Predictor
from lvqkit.persistence.writer import recover

if TYPE_CHECKING:
    from lvqkit.estimators.fitted import FittedLVQ


def open_model(model: Any) -> tuple[Predictor, list[Path]]:
    """A model's predictor, and the file that was read, if any."""
    if isinstance(model, str | os.PathLike):
        path = Path(model) / MODEL if Path(model).is_dir() else Path(model)
        recover(path.parent)
        return Predictor.read(path), [path]
    from lvqkit.persistence.model_file import predictor_in  # a file is read without scikit-learn

    fitted = getattr(model, "model", model)  # a study has one
    predictor = None if fitted is None else predictor_in(fitted)
    if predictor is None:
        raise InputError("No feature was selected, so there is no model.")
    return predictor, []


def open_classifier(model: Any) -> tuple["FittedLVQ", list[Path]]:
    """A model as an estimator that knows its columns and can be changed and saved; and the file that was read."""
    import numpy as np

    from lvqkit.estimators.state import with_fields
    from lvqkit.persistence.model_file import load
    from lvqkit.selection.base import classifier_in

    predictor, model_files = open_model(model)
    fitted = load(model_files[0]) if model_files else getattr(model, "model", model)
    if hasattr(fitted, "reference_"):  # a study's classifier knows its columns already
        return fitted, model_files
    classifier = classifier_in(fitted)
    assert classifier is not None  # or there would be no predictor
    names = np.array(predictor.schema.feature_names, dtype=object)
    fields = {
        "model_": predictor.model,
        "schema_": predictor.schema,
        "n_features_in_": len(names),
        "column_names_": names,
    }
    return with_fields(classifier, **fields, without=("feature_names_in_", "sparsity_", "path_")), model_files
