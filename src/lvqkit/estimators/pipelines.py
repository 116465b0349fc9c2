"""A user's pipeline that ends in an LVQ model. Its earlier steps are one more step of that model."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.base import Step
from lvqkit.estimators.state import with_column_names, with_fields
from lvqkit.training.inputs import feature_names_of


def final_step(estimator: Any) -> tuple[str, Any]:
    """The last step of a pipeline and the prefix of its parameters; any other estimator is its own last step."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def for_columns(estimator: BaseEstimator, features: Array, width: int) -> BaseEstimator:
    """For rows that have only these of the features: each `ColumnTransformer` follows its columns to their places."""
    if not isinstance(estimator, Pipeline):
        return estimator
    estimator = clone(estimator)
    for step in (part for part in estimator.get_params().values() if hasattr(part, "transformers")):
        places = (np.flatnonzero(np.isin(features, np.arange(width)[own])).tolist() for _, _, own in step.transformers)
        step.set_params(transformers=[(*old[:2], new) for old, new in zip(step.transformers, places, strict=True)])
    return estimator


def with_model(fitted: BaseEstimator, model: Model) -> BaseEstimator:
    """A copy whose last step has this model."""
    return _with_last(fitted, lambda last: with_fields(last, model_=model))


def with_names(fitted: BaseEstimator, names: Array) -> BaseEstimator:
    """A copy whose last step knows the names of its columns."""
    return _with_last(fitted, lambda last: with_column_names(last, names))


def _with_last(fitted: BaseEstimator, change: Callable[[Any], BaseEstimator]) -> BaseEstimator:
    if not isinstance(fitted, Pipeline):
        return change(fitted)
    name, last = fitted.steps[-1]
    return copy(fitted).set_params(steps=[*fitted.steps[:-1], (name, _with_last(last, change))])


@dataclass(frozen=True)
class EarlierSteps(Step):
    """A pipeline need have no inverse, so its prototypes stay in the units of its last step."""

    transformers: tuple[BaseEstimator, ...]

    @classmethod
    def of(cls, fitted: BaseEstimator) -> "EarlierSteps":
        found = []
        while isinstance(fitted, Pipeline):
            found += [step for _, step in fitted.steps[:-1] if step not in (None, "passthrough")]
            fitted = fitted[-1]
        return cls(tuple(found))

    def transform(self, X: Any) -> Any:
        for step in self.transformers:
            X = step.transform(X)
        return X

    def apply(self, X: Array) -> Array:
        return np.asarray(self.transform(X))

    def check_columns_stay(self) -> None:
        for step in self.transformers:
            if _names_its_output(step) and not _keeps_columns(step):
                raise InputError(
                    f"The pipeline's {type(step).__name__} moves, mixes or renames columns, so relevances cannot be "
                    "traced to them. Move that step in front of the selector."
                )


def _keeps_columns(step: Any) -> bool:
    """A ColumnTransformer puts its part's name in front."""
    before, after = feature_names_of(step), list(step.get_feature_names_out())
    return len(before) == len(after) and all(b == a or b.endswith(f"__{a}") for a, b in zip(before, after, strict=True))


def _names_its_output(step: Any) -> bool:
    parts = [part for _, part in step.steps] if isinstance(step, Pipeline) else []
    return (
        hasattr(step, "get_feature_names_out")
        and hasattr(step, "n_features_in_")
        and all(map(_names_its_output, parts))
    )
