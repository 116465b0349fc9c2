"""Matrix LVQ classifiers and feature selection from their relevances."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from lvqkit.estimators import GLVQ, GMLVQ, GRLVQ, LGMLVQ
    from lvqkit.selection import NafesSelector
    from lvqkit.validation import mutation_score

__all__ = ["GLVQ", "GMLVQ", "GRLVQ", "LGMLVQ", "NafesSelector", "mutation_score"]

# Names load on first use, because scikit-learn alone takes a second to import.
_HOME = {
    "GLVQ": "estimators",
    "GRLVQ": "estimators",
    "GMLVQ": "estimators",
    "LGMLVQ": "estimators",
    "NafesSelector": "selection",
    "mutation_score": "validation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'lvqkit' has no attribute {name!r}")
    return getattr(import_module(f"lvqkit.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
