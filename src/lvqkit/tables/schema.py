"""What a model must remember about its table, to read new rows in the same way."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from lvqkit._base.arrays import Array

_BY_COLUMN = ("levels", "units", "ranges", "roles", "assays", "names", "beside")
CLINICAL = "clinical"
COVARIATE = "covariate"


@dataclass(frozen=True)
class Schema:
    """A table's features, and how its columns were read. A model file stores these fields."""

    features: list[tuple[str, str | None]]  # each feature's column and, for an indicator, its level
    levels: dict[str, list[str]] = field(default_factory=dict)  # all levels of each column of categories
    units: dict[str, str] = field(default_factory=dict)
    target: str | None = None
    identifiers: list[str] = field(default_factory=list)
    unnamed_columns: list[str] | None = None  # all columns, if the table had no header
    repeated: list[str] = field(default_factory=list)  # names that several columns had
    missing: list[str] = field(default_factory=list)
    not_missing: list[str] = field(default_factory=list)
    detection_limits: str | None = None
    ranges: dict[str, list[float]] = field(default_factory=dict)  # the least and greatest value of each measurement
    groups: str | None = None
    merged: dict[str, str] = field(default_factory=dict)  # the class of each label that was merged into one
    centre: str | None = None
    roles: dict[str, str] = field(default_factory=dict)  # of the columns that are no plain features
    assays: dict[str, str] = field(default_factory=dict)  # the assay of each column, if there are several
    assay_names: list[str] = field(default_factory=list)  # all of the study's, used or not
    names: dict[str, str] = field(default_factory=dict)  # to show in place of a column's own
    beside: dict[str, list[str]] = field(default_factory=dict)  # the neighbours of each column that shares its name
    choices: dict[str, list[str]] = field(default_factory=dict)  # the sheet, block or long columns that held the values
    binary: list[str] = field(default_factory=list)  # the columns of numbers that hold only the ends of their range
    time: str | None = None  # the column of the follow-up times
    statuses: list[str] = field(default_factory=list)  # the target's levels, beside such a time
    order: list[str] = field(default_factory=list)  # an ordered target's levels, from the lowest

    @property
    def companions(self) -> dict[str, str]:
        """The columns that are no features, and that new rows must have in full, with their roles."""
        return {column: role for column, role in self.roles.items() if role != CLINICAL}

    @property
    def measurements(self) -> Array:
        """The indices of the features that are neither clinical nor indicators of a category."""
        return np.flatnonzero([level is None and column not in self.roles for column, level in self.features])

    @property
    def by_assay(self) -> dict[str, Array]:
        """The indices of each assay's features."""
        assay_of = np.array([self.assays.get(column, "") for column, _ in self.features] if self.assays else [])
        return {name: np.flatnonzero(assay_of == name) for name in sorted(set(self.assays.values()))}

    @property
    def feature_names(self) -> list[str]:
        return [column if level is None else f"{column}={level}" for column, level in self.features]

    @cached_property
    def shown_names(self) -> list[str]:
        """The features, by the names that a reader knows."""
        shown = []
        for key, level in self.features:
            joiner = " " if level and level[0] in "<>=≤≥" else "="  # as in "size <=20"
            shown.append(self.names.get(key, key) + ("" if level is None else joiner + level))
        return shown

    def of_features(self, indices: Iterable[int]) -> "Schema":
        """The schema of the features with these indices."""
        features = [self.features[i] for i in indices]
        used = {column for column, _ in features}

        def of_used(by_column: dict[str, Any]) -> Any:
            return {column: value for column, value in by_column.items() if column in used}

        binary = [column for column in self.binary if column in used]
        return replace(
            self, features=features, binary=binary, **{name: of_used(getattr(self, name)) for name in _BY_COLUMN}
        )

    def followed_by(self, other: "Schema") -> "Schema":
        """The schema of these features and then the other's."""
        joined = {name: getattr(self, name) | getattr(other, name) for name in _BY_COLUMN}
        return replace(self, features=self.features + other.features, **joined)

    @classmethod
    def of_numbers(cls, names: list[str], X: Array) -> "Schema":
        """The schema of a plain array with these column names."""
        ends = zip(names, np.fmin.reduce(X).tolist(), np.fmax.reduce(X).tolist(), strict=True)
        ranges = {name: [low, high] for name, low, high in ends if low < high}
        return cls([(name, None) for name in names], ranges=ranges)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Schema":
        """A schema from its stored fields. Raises ValueError if they have the wrong types or do not fit together."""
        schema = replace(cls(**fields), features=[(column, level) for column, level in fields["features"]])
        fits = all(_is_of(getattr(schema, name), kind) for name, kind in get_type_hints(cls).items())
        if not fits or any(len(ends) != 2 for ends in schema.ranges.values()):
            raise ValueError("A field of the schema has the wrong type.")
        if any(level not in schema.levels.get(column, [None]) for column, level in schema.features):
            raise ValueError("The features do not fit the levels.")
        return schema


def _is_of(value: Any, kind: Any) -> bool:
    """Whether a value, with all its items, is of the type that an annotation gives."""
    origin = get_origin(kind)
    parts = get_args(kind)
    if origin is UnionType:
        return any(_is_of(value, part) for part in parts)
    if not isinstance(value, origin or kind):
        return False
    if origin is tuple:
        return all(map(_is_of, value, parts))
    return origin is None or all(_is_of(item, parts[-1]) for item in (value.values() if origin is dict else value))
