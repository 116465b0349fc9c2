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
    """The prefix of the parameters of a pipeline's last step, and that step. Any other estimator is its own last."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def for_columns(estimator: BaseEstimator, features: Array, width: int) -> BaseEstimator:
    """The estimator for rows that have only these of `width` features.

    In a clone of a pipeline, each `ColumnTransformer` follows its columns to their new places.
    """
    if not isinstance(estimator, Pipeline):
        return estimator
    estimator = clone(estimator)
    for step in estimator.get_params().values():
        if not hasattr(step, "transformers"):
            continue
        transformers = []
        for name, transformer, columns in step.transformers:
            places = np.flatnonzero(np.isin(features, np.arange(width)[columns]))
            transformers.append((name, transformer, places.tolist()))
        step.set_params(transformers=transformers)
    return estimator


def with_model(fitted: BaseEstimator, model: Model) -> BaseEstimator:
    """A copy whose last step has this model."""
    return _with_last(fitted, lambda last: with_fields(last, model_=model))


def with_names(fitted: BaseEstimator, names: Array) -> BaseEstimator:
    """A copy whose last step knows the names of its columns."""
    return _with_last(fitted, lambda last: with_column_names(last, names))


def _with_last(fitted: BaseEstimator, change: Callable[[Any], BaseEstimator]) -> BaseEstimator:
    """Apply a change to the last step, in a copy of each pipeline around it."""
    if not isinstance(fitted, Pipeline):
        return change(fitted)
    name, last = fitted.steps[-1]
    return copy(fitted).set_params(steps=[*fitted.steps[:-1], (name, _with_last(last, change))])


@dataclass(frozen=True)
class EarlierSteps(Step):
    """The fitted steps of a pipeline before its last.

    A pipeline need have no inverse, so its prototypes stay in the units of its last step.
    """

    transformers: tuple[BaseEstimator, ...]

    @classmethod
    def of(cls, fitted: BaseEstimator) -> "EarlierSteps":
        """Collect the steps, also from nested pipelines. Any other estimator has none."""
        transformers = []
        while isinstance(fitted, Pipeline):
            transformers += [step for _, step in fitted.steps[:-1] if step not in (None, "passthrough")]
            fitted = fitted[-1]
        return cls(tuple(transformers))

    def transform(self, X: Any) -> Any:
        """Pass X through the steps, in whatever container they give."""
        for step in self.transformers:
            X = step.transform(X)
        return X

    def apply(self, X: Array) -> Array:
        return np.asarray(self.transform(X))

    def check_columns_stay(self) -> None:
        """Refuse a step whose output columns cannot be traced to its input columns."""
        for step in self.transformers:
            if _names_its_output(step) and not _keeps_columns(step):
                raise InputError(
                    f"The pipeline's {type(step).__name__} moves, mixes or renames columns, so relevances cannot be "
                    "traced to them. Move that step in front of the selector."
                )


def _keeps_columns(step: Any) -> bool:
    """Whether a step's output has the names of its input, but for the prefix that a `ColumnTransformer` adds."""
    inputs = feature_names_of(step)
    outputs = list(step.get_feature_names_out())
    if len(inputs) != len(outputs):
        return False
    return all(output == name or output.endswith(f"__{name}") for name, output in zip(inputs, outputs, strict=True))


def _names_its_output(step: Any) -> bool:
    """Whether a step, and every step inside it, can say what its output columns are called."""
    parts = [part for _, part in step.steps] if isinstance(step, Pipeline) else []
    return (
        hasattr(step, "get_feature_names_out")
        and hasattr(step, "n_features_in_")
        and all(map(_names_its_output, parts))
    )
