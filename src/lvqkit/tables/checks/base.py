"""What a check is given: columns with their roles, and what is known of the rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import compress

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Option
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.options import TableOptions
from lvqkit.tables.table import Origin

NARROW = 100  # columns; among more, an odd pattern turns up by chance
_BATCH_SIZE = 200_000  # cells
_TRIVIAL_GROUPS = 0.85  # groups for each row, above which they hold hardly any repeats


class Role(Enum):
    """What a column is used for. One with two uses, such as a feature and a subgroup, is checked in each."""

    TARGET = auto()
    QUANTITY = auto()  # of the outcome: an amount, or the follow-up time
    FEATURE = auto()
    CLINICAL = auto()
    COVARIATE = auto()
    DIVISOR = auto()
    CONDITION = auto()  # of `where`; its values are those of all rows of the file
    SUBGROUP = auto()
    IDENTIFIER = auto()
    BOOKKEEPING = auto()  # that an instrument wrote
    UNUSED = auto()
    INPUT = auto()  # of a finished model, in a cohort or in new rows
    SPARE = auto()  # beside those, and not read by the model


@dataclass(frozen=True, eq=False)
class Column:
    """A column as the checks see it: its names, its role and its cells."""

    name: str  # as an option takes it
    title: str  # as its own file has it
    role: Role
    numbers: Array | None  # NaN is a gap; None for text
    read_levels: Callable[[], Levels]
    file: str | None = None
    options: frozenset[str] = frozenset()  # in which the user has named it
    trained_range: list[float] | None = None  # of an input

    @cached_property
    def levels(self) -> Levels:
        """The column as text, also if it holds numbers."""
        return self.read_levels()

    @property
    def values(self) -> Array:
        """The column's numbers, or else the codes of its levels. NaN is a gap."""
        return self._codes if self.numbers is None else self.numbers

    @cached_property
    def _codes(self) -> Array:
        return np.where(self.levels.codes < 0, np.nan, self.levels.codes)

    @property
    def is_text(self) -> bool:
        return self.numbers is None

    @property
    def is_feature(self) -> bool:
        return self.role in (Role.FEATURE, Role.CLINICAL)

    @property
    def is_vouched_for(self) -> bool:
        """Whether the user has said that it is a marker, whatever it looks like."""
        return "keep" in self.options

    def answers(self, *options: str) -> list[Option]:
        """The answers that give this column to each of these options."""
        return [Option(option, self.name) for option in options]


@dataclass(frozen=True, eq=False)
class Samples:
    """The rows that a study or a model will use."""

    X: Array  # rows x measurements
    y: Array | None
    groups: Array | None
    origin: Origin
    options: TableOptions
    copies: Array  # the rows that repeat an earlier one exactly
    time: Array | None = None  # of the follow-up. `y` is then the status
    heights: Array | None = None  # of an outcome with an order: each row's amount, or the place of its level

    @cached_property
    def labels(self) -> Array:
        """The different labels, sorted."""
        assert self.y is not None
        return np.unique(self.y)

    @cached_property
    def classes(self) -> Array:
        """Each row's index into `labels`."""
        assert self.y is not None
        return np.searchsorted(self.labels, self.y)

    @property
    def may_hide_repeats(self) -> bool:
        """Whether it is still unknown which rows are of one subject. One name typed twice does not settle that."""
        if self.options.independent_rows:
            return False
        return self.groups is None or len(np.unique(self.groups)) > _TRIVIAL_GROUPS * len(self.groups)


@dataclass(frozen=True)
class Check:
    """A hazard, and the roles in which a column can carry it. It never asks which file a column came from."""

    find: Callable[[list[Column], Samples], Iterable[Message]]
    roles: tuple[Role, ...]
    needs_labels: bool = True
    unless: tuple[str, ...] = ()  # the codes of open questions whose answer would settle this too


def evenly_spaced(length: int, most: int) -> Array:
    """Up to `most` indices, evenly spread over a sequence of this length."""
    return np.unique(np.linspace(0, length - 1, most).astype(int))


def in_batches(columns: Sequence[Column]) -> Iterator[tuple[Sequence[Column], Array]]:
    """Some columns at a time, with their values, columns x rows. A loop over each would be slow on a wide table."""
    size = 1 + _BATCH_SIZE // len(columns[0].values) if columns else 1
    for first in range(0, len(columns), size):
        batch = columns[first : first + size]
        yield batch, np.array([column.values for column in batch])


def ends_of(columns: Sequence[Column]) -> Array:
    """The least and the greatest value of each column, 2 x columns."""
    ends = [(np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)) for _, values in in_batches(columns)]
    return np.hstack([np.empty((2, 0)), *ends])


def with_whole_numbers(columns: Sequence[Column], n_rows: int) -> list[Column]:
    """The columns that have no fraction in their first rows."""
    tops = np.array([column.values[:n_rows] for column in columns], ndmin=2)
    return list(compress(columns, ~(tops > np.floor(tops)).any(axis=1)))


def distinct_values(values: Array) -> Array:
    """The different values, sorted, without NaN."""
    return np.unique(values[~np.isnan(values)])
