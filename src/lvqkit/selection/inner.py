"""The classifier inside a selector: an LVQ model, or a pipeline that ends in one."""

from typing import Any

from sklearn.base import clone

from lvqkit.core.model import Model
from lvqkit.estimators import GMLVQ
from lvqkit.estimators.base import BaseLVQ
from lvqkit.validation.sample import final_step


def inner_estimator(estimator: Any, seed: int) -> Any:
    """A checked copy of the user's estimator, or the default, with a seed."""
    if estimator is None:
        estimator = GMLVQ(class_weight="balanced")
    last = final_step(estimator)[1]
    if not isinstance(last, BaseLVQ):
        raise ValueError(
            f"The estimator must be GLVQ, GRLVQ, GMLVQ or LGMLVQ, or a pipeline that ends in one, not {last!r}."
        )
    if not (isinstance(last.prototype_init, str) and isinstance(last.omega_init, str)):
        raise ValueError("A selector refits on other columns, so prototype_init and omega_init cannot be arrays.")
    return with_settings(estimator, random_state=seed if last.random_state is None else last.random_state)


def lvq_of(estimator: Any) -> BaseLVQ:
    return final_step(estimator)[1]


def with_settings(estimator: Any, **settings: Any) -> Any:
    """A clone with some of the LVQ model's settings changed."""
    prefix = final_step(estimator)[0]
    return clone(estimator).set_params(**{prefix + name: value for name, value in settings.items()})


def for_width(estimator: Any, n_features: int) -> Any:
    """The estimator with a rank that this many features allow."""
    rank = lvq_of(estimator).n_components
    return with_settings(estimator, n_components=n_features) if rank and rank > n_features else estimator


def model_of(fitted: Any, n_features: int) -> Model:
    """The frozen model, if its features are still the selector's."""
    lvq = lvq_of(fitted)
    if lvq.n_features_in_ != n_features:
        raise ValueError(
            f"The pipeline turns {n_features} features into {lvq.n_features_in_}, so relevances cannot be traced to "
            "columns. Move that step in front of the selector."
        )
    return lvq.model_
