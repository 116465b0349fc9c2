"""Checks on what users pass to `fit` and `predict`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from lvqkit._base.alerts import alert
from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_count
from lvqkit._base.errors import InputError, checking_input
from lvqkit._base.notes import Note, Option
from lvqkit._base.protocols import ClassWeight
from lvqkit.training.containers import plain_labels, plain_rows

_ARRAY_RULES: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}
_BY_NAME = "lvqkit.predict(model, X) finds the columns by name."


class NoVariationError(InputError):
    """No column varies."""


def is_dask(X: ArrayLike) -> bool:
    return hasattr(X, "__dask_graph__")


def check_in_memory(X: ArrayLike) -> None:
    """Refuse a Dask array, all of which NumPy would fetch without a word."""
    if is_dask(X):
        raise InputError(
            "This needs all rows in memory; only the fit and predictions of the plain classifiers take Dask arrays. "
            "Pass X.compute(), or a sample of the rows."
        )


@checking_input()
def check_training_data(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, reset: bool = True
) -> tuple[Array, Array]:
    """X as floats and y as class labels, both checked. With `reset`, the estimator records the columns."""
    check_in_memory(X)
    rows, labels = _validated(estimator, X, reset, y=plain_labels(y))
    if labels.dtype.kind not in "biuU" or 2 * len(np.unique(labels)) > len(labels):  # the check is slow
        check_classification_targets(labels)
    return rows, labels


@checking_input()
def check_amounts(estimator: BaseEstimator, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """X and y as floats, both checked. The estimator records the columns."""
    check_in_memory(X)
    rows, amounts = _validated(estimator, X, reset=True, y=plain_labels(y), y_numeric=True)
    return rows, amounts.astype(float)


def check_rows(estimator: BaseEstimator, X: ArrayLike) -> Array:
    """Training rows as floats. The estimator records the columns."""
    check_in_memory(X)
    return _validated(estimator, X, reset=True)


@checking_input()
def _validated(estimator: BaseEstimator, X: ArrayLike, reset: bool, **labels: Any) -> Any:
    """Run scikit-learn's `validate_data` on plain rows, and add a remedy to its error about column names."""
    rows = plain_rows(X) if reset else matched_by_name(estimator, X)
    try:
        return validate_data(estimator, rows, reset=reset, **labels, **_ARRAY_RULES)
    except ValueError as error:
        if "feature names should match" in str(error):
            error.args = (f"{error}Give X[model.feature_names_in_]. {_BY_NAME}",)
        raise


def feature_names_of(fitted: BaseEstimator) -> list[str]:
    """The names of a fitted estimator's columns, or x0, x1, … if it has none.

    `column_names_` are those of a model that was fitted to an array, and then named by a selector or a file.
    """
    names = getattr(fitted, "column_names_", getattr(fitted, "feature_names_in_", None))
    return [f"x{i}" for i in range(fitted.n_features_in_)] if names is None else list(names)


def check_new_data(estimator: BaseEstimator, X: ArrayLike) -> Array:
    """X as floats, checked against the columns that the estimator was fitted to."""
    check_in_memory(X)
    return _validated(estimator, X, reset=False)


@checking_input()
def matched_by_name(estimator: BaseEstimator, X: ArrayLike) -> Any:
    """Check a frame's column names. If they are the `column_names_`, which scikit-learn does not know, drop them."""
    _check_column_order(estimator, X)
    known = list(getattr(estimator, "column_names_", ()))
    given = list(getattr(X, "columns", ()))
    if known and known == given:
        return check_array(plain_rows(X), **_ARRAY_RULES)
    names_in_fit = list(getattr(estimator, "feature_names_in_", given))
    if given and all(isinstance(name, str) for name in given) and not (are_made_up(known) or are_made_up(given)):
        raise InputError(
            f"The model needs the columns {known[:10]}, not {given[:10]}. Use X[model.column_names_]. {_BY_NAME}"
        )
    return plain_rows(X) if names_in_fit == given or not given else X  # scikit-learn names the wrong columns first


def are_made_up(names: list[str]) -> bool:
    """Whether all names are stand-ins such as x0, perhaps with a transformer's prefix. True if there are none."""
    return all(re.fullmatch(r"(\S+__)?x\d+", name) for name in names)


def _check_column_order(estimator: BaseEstimator, X: ArrayLike) -> None:
    """Refuse the right columns in the wrong order. scikit-learn does so too, but does not name them."""
    attribute = "column_names_" if hasattr(estimator, "column_names_") else "feature_names_in_"
    known = list(getattr(estimator, attribute, ()))
    given = list(getattr(X, "columns", ()))
    if known != given and len(known) == len(given) and set(known) == set(given):
        moved = [f"{new!r} where {old!r} was" for old, new in zip(known, given, strict=True) if old != new]
        raise InputError(
            "The feature names should match those that were passed during fit.\n"
            "Feature names must be in the same order as they were in fit.\n"
            f"Found {', '.join(moved[:5])}. Reorder them with X[model.{attribute}]. {_BY_NAME}"
        )


@checking_input()
def check_weights(sample_weight: ArrayLike | None, n_rows: int, allow_all_zero: bool = False) -> Array:
    """One finite weight of at least 0 for each row; all 1 if none were given."""
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weight = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weight.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {weight.shape}, but there are {n_rows} rows. Give one for each.")
    if (weight < 0).any():
        raise InputError("sample_weight has negative values. Weights must be zero or more.")
    if not weight.any() and not allow_all_zero:
        raise InputError("Every sample_weight is zero. At least one weight in each class must be above zero.")
    return weight


@checking_input()
def group_codes(groups: ArrayLike | None) -> Array | None:
    """For each row, an integer code of its group, in order of first appearance. Refuses a row without a group."""
    if groups is None:
        return None
    values = column_or_1d(np.asarray(groups, dtype=object)).tolist()
    for row, value in enumerate(values):
        if value is None or str(value) in ("nan", "<NA>", "NaT"):
            raise InputError(f"groups has no value at row {row}. Give every row a group.")
    codes: dict[Any, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values])


@checking_input()
def generator(random_state: Seed) -> np.random.Generator:
    """A NumPy generator from any of scikit-learn's forms of `random_state`."""
    if random_state is None or isinstance(random_state, int | np.integer | np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for a task of its own, drawn from a generator."""
    return int(rng.integers(2**31))


@dataclass(frozen=True)
class Classes:
    """The labels of a training set, with each one's number of rows and total sample weight."""

    labels: Array
    n_rows: Array
    weight: Array

    @classmethod
    def encode(cls, y: Array, weight: Array) -> tuple["Classes", Array]:
        """The classes of the labels y, in sorted order, and each row's index among them."""
        labels, indices = np.unique(y, return_inverse=True)
        return cls(labels, np.bincount(indices), np.bincount(indices, weight)), indices

    @property
    def sizes(self) -> Array:
        """How many observations each class stands for: a weight of 3 is three rows, but a row is never below one."""
        return np.maximum(self.n_rows, self.weight)

    def indices_of(self, y: Array, name: str) -> Array:
        """The class index of each label. Refuses unknown labels, in an argument of this name."""
        known = np.isin(y, self.labels)
        if not known.all():
            unknown = np.unique(y[~known]).tolist()[:5]
            raise InputError(f"{name} has labels {unknown} that are not among the classes {self.labels.tolist()}.")
        return np.searchsorted(self.labels, y)

    def check_several(self) -> None:
        """Refuse a target of only one class."""
        if len(self.labels) < 2:
            raise InputError(
                f"The target has only one class, {self.labels.tolist()[0]!r}. A classifier needs at least two."
            )

    def class_weights(self, class_weight: ClassWeight) -> Array:
        """The factor on the weights of each class's rows. "balanced" gives every class the same total weight."""
        if class_weight is None:
            return np.ones(len(self.labels))
        if isinstance(class_weight, str) and class_weight == "balanced":
            return self.weight.sum() / len(self.labels) / np.where(self.weight > 0, self.weight, np.inf)
        if not isinstance(class_weight, Mapping):
            raise InputError(f"class_weight must be None, 'balanced' or a mapping from label, not {class_weight!r}.")
        factors = np.array(self._by_label("class_weight", class_weight), dtype=float)
        if not (np.isfinite(factors) & (factors > 0)).all():
            raise InputError(f"class_weight must be finite and above 0 for every class, not {class_weight!r}.")
        return factors

    def prototype_counts(self, prototypes_per_class: int | Mapping[Any, int]) -> Array:
        """The number of prototypes of each class."""
        if isinstance(prototypes_per_class, Mapping):
            wanted = self._by_label("prototypes_per_class", prototypes_per_class)
        else:
            wanted = [prototypes_per_class] * len(self.labels)
        return np.array([check_count("prototypes_per_class", count) for count in wanted])

    def check_enough_rows(self, counts: Array) -> None:
        """Refuse a class with fewer rows than its count of prototypes, and warn of a class of one row."""
        for label, n_rows, count in zip(self.labels.tolist(), self.n_rows, counts, strict=True):
            if count > n_rows:
                text = "Class {label!r} has {n_rows} rows, too few for {count} prototypes."
                remedy = "Lower {@prototypes_per_class}."
                answers = [Option("prototypes_per_class")]
                note = Note("few_rows", text, remedy, answers=answers, label=label, n_rows=n_rows, count=count)
                raise InputError(note)
        if (self.n_rows == 1).any():
            single = ", ".join(map(repr, self.labels[self.n_rows == 1].tolist()[:5]))
            alert(f"Class {single} has only one row, so its prototype says little.", UserWarning, stacklevel=4)

    def _by_label(self, name: str, mapping: Mapping[Any, Any]) -> list[Any]:
        """The values of the setting `name` in the order of the classes, with 1 for a class that it leaves out."""
        labels = self.labels.tolist()
        unknown = [key for key in mapping if key not in labels]
        # A split may lack a class, so a spare key is a mistake only when some class also goes without.
        if unknown and any(label not in mapping for label in labels):
            raise InputError(f"{name} names {unknown}, but the classes are {labels}.")
        return [mapping.get(label, 1) for label in labels]
