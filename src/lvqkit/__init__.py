"""Matrix LVQ classifiers and feature selection from their relevances."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from lvqkit._base.errors import InputError as InputError
    from lvqkit.api.analyze import analyze as analyze
    from lvqkit.api.predict import predict as predict
    from lvqkit.api.results import Recalibration as Recalibration
    from lvqkit.api.results import Study as Study
    from lvqkit.api.results import Validation as Validation
    from lvqkit.api.validate import recalibrate as recalibrate
    from lvqkit.api.validate import validate as validate
    from lvqkit.core.explanation import Explanation as Explanation
    from lvqkit.datasets import make_cigars as make_cigars
    from lvqkit.estimators import GLVQ as GLVQ
    from lvqkit.estimators import GMLVQ as GMLVQ
    from lvqkit.estimators import GRLVQ as GRLVQ
    from lvqkit.estimators import LGMLVQ as LGMLVQ
    from lvqkit.estimators import AngleLVQ as AngleLVQ
    from lvqkit.persistence.model_file import load as load
    from lvqkit.persistence.model_file import save as save
    from lvqkit.selection import AutoLVQ as AutoLVQ
    from lvqkit.selection import NafesSelector as NafesSelector
    from lvqkit.selection import PanelSelector as PanelSelector
    from lvqkit.selection import Stability as Stability
    from lvqkit.selection import resample_stability as resample_stability
    from lvqkit.tables.read import read_table as read_table
    from lvqkit.tables.table import Table as Table
    from lvqkit.tuning.continuous import LVQRegressor as LVQRegressor
    from lvqkit.tuning.ordered import LVQOrdinal as LVQOrdinal
    from lvqkit.tuning.regularization import SweepResult as SweepResult
    from lvqkit.tuning.regularization import sweep_regularization as sweep_regularization
    from lvqkit.tuning.survival import LVQSurvival as LVQSurvival
    from lvqkit.validation import mutation_score as mutation_score

# Names load on first use, because scikit-learn alone takes a second to import.
_HOME = {
    "GLVQ": "estimators",
    "GRLVQ": "estimators",
    "GMLVQ": "estimators",
    "LGMLVQ": "estimators",
    "AngleLVQ": "estimators",
    "NafesSelector": "selection",
    "mutation_score": "validation",
    "make_cigars": "datasets",
    "sweep_regularization": "tuning.regularization",
    "PanelSelector": "selection",
    "resample_stability": "selection",
    "read_table": "tables.read",
    "save": "persistence.model_file",
    "load": "persistence.model_file",
    "AutoLVQ": "selection",
    "LVQOrdinal": "tuning.ordered",
    "LVQRegressor": "tuning.continuous",
    "LVQSurvival": "tuning.survival",
    "analyze": "api.analyze",
    "predict": "api.predict",
    "validate": "api.validate",
    "Validation": "api.results",
    "recalibrate": "api.validate",
    "Recalibration": "api.results",
    "Study": "api.results",
    "Explanation": "core.explanation",
    "Stability": "selection",
    "SweepResult": "tuning.regularization",
    "Table": "tables.table",
    "InputError": "_base.errors",
}
__all__ = list(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'lvqkit' has no attribute {name!r}")
    return getattr(import_module(f"lvqkit.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
