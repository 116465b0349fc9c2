"""A model, however it is given."""

import os
from pathlib import Path
from typing import Any

from lvqkit._base.errors import InputError
from lvqkit.persistence.folders import MODEL
from lvqkit.persistence.predictor import Predictor
from lvqkit.persistence.writer import recover


def open_model(model: Any) -> tuple[Predictor, list[Path]]:
    """From a file, a result folder, a study or an estimator. Also gives the file that was read, if any."""
    if isinstance(model, str | os.PathLike):
        path = Path(model) / MODEL if Path(model).is_dir() else Path(model)
        if not path.exists():
            recover(path.parent)
        return Predictor.read(path), [path]
    from lvqkit.persistence.model_file import predictor_in  # a file is read without scikit-learn

    fitted = getattr(model, "model", model)  # a study has one
    if fitted is None or (predictor := predictor_in(fitted)) is None:
        raise InputError("No feature was selected, so there is no model.")
    return predictor, []
