"""An estimator's fitted state, as a declared list of fields."""

from copy import copy
from typing import Any, ClassVar, Self, TypeVar

from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array

Estimator = TypeVar("Estimator", bound=BaseEstimator)


class Stateful(BaseEstimator):
    """An estimator whose fitted attributes a model file can hold. Each subclass lists its own in `_fields`."""

    # `schema_` and `column_names_` come from a table, a selector or a file.
    _fields: ClassVar[tuple[str, ...]] = ("n_features_in_", "feature_names_in_", "column_names_", "classes_", "schema_")

    def _named(self, names: Array) -> Self:
        """A copy with these `column_names_`. A subclass that holds other estimators names their columns too."""
        return with_fields(self, column_names_=names)


def fitted_fields(estimator: Stateful) -> dict[str, Any]:
    """The declared fitted attributes that the estimator has, by name."""
    declared = [name for cls in reversed(type(estimator).mro()) for name in vars(cls).get("_fields", ())]
    return {name: vars(estimator)[name] for name in declared if name in vars(estimator)}


def with_fields(estimator: Estimator, *, without: tuple[str, ...] = (), **fields: object) -> Estimator:
    """A shallow copy in which some fitted attributes are set, and those named in `without` are removed."""
    other = copy(estimator)
    vars(other).update(fields)
    forget(other, *without)
    return other


def with_column_names(estimator: Estimator, names: Array) -> Estimator:
    """A copy that knows the names of the columns of the array that it was fitted to."""
    return estimator._named(names)


def forget(estimator: BaseEstimator, *fields: str) -> None:
    """Remove these fitted attributes, if the estimator has them."""
    for name in fields:
        vars(estimator).pop(name, None)
