"""From a layout and its roles to the columns that the checks are given."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.numbers import Numbers
from lvqkit.tables.cells.spellings import for_column
from lvqkit.tables.checks.base import Column, Role
from lvqkit.tables.columns.features import column_kind
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import TableOptions
from lvqkit.tables.samples.labels import Labelled
from lvqkit.tables.samples.subgroups import subgroup_columns

_LOOKED_AT = 100  # unused columns at each end of a table, beside those whose name is suspect


@dataclass(frozen=True)
class ColumnSource:
    """Makes the `Column`s of one layout."""

    layout: Layout
    options: TableOptions
    given: Mapping[str, Sequence[str]]  # the columns that the user has named in each option

    @cached_property
    def _options_of(self) -> dict[str, frozenset[str]]:
        """For each column that the user has named, the options that name it."""
        named = {name for names in self.given.values() for name in names}
        return {name: frozenset(option for option, names in self.given.items() if name in names) for name in named}

    def column(self, name: str, role: Role, numbers: Array | None, levels: Levels | None = None) -> Column:
        """A column with these numbers or, if they are None, a column of text."""
        return Column(
            name,
            self.layout.title(name),
            role,
            numbers,
            partial(self._levels, name) if levels is None else lambda: levels,
            self.layout.files.get(name),
            self._options_of.get(name, frozenset()),
        )

    def as_read(self, name: str, role: Role, numbers: Numbers) -> Column:
        """A column of numbers if all its cells are numbers, and else one of text."""
        place = self.layout.columns[name]
        is_text = len(numbers.text_rows(place)) or place in self.layout.body.declared or place in numbers.doubts
        is_text = is_text or "categorical" in self._options_of.get(name, ()) or np.isinf(numbers.values[place]).any()
        return self.column(name, role, None if is_text else numbers.values[place].copy())

    def of_design(
        self, rows: Labelled, target: str | None, compared: Mapping[str, Array], numbers: Numbers
    ) -> Iterator[Column]:
        """The target, and the columns of the conditions and the subgroups."""
        if target is not None:
            yield self.column(target, Role.TARGET, None, rows.written)
        for name, values in compared.items():
            yield self.column(name, Role.CONDITION, values)
        for name in subgroup_columns(self.layout, self.options.subgroup):
            yield self.as_read(name, Role.SUBGROUP, numbers)

    def unused(
        self, names: Sequence[str], role: Role, numbers: Numbers, identifiers: Collection[str]
    ) -> Iterator[Column]:
        """The columns that no model reads, in this role unless they name the rows or an instrument wrote them.

        Of very many, those in the middle are measurements, and are skipped.
        """
        ends = {*names[:_LOOKED_AT], *names[-_LOOKED_AT:], *identifiers, *self._options_of, *self.layout.attributes}
        for name in names:
            if name not in ends and not kinds.may_name_a_set(name):
                continue
            is_from_instrument = self.layout.columns[name] in self.layout.bookkeeping
            if not kinds.named_as_bookkeeping(name) and (
                name in identifiers or (not is_from_instrument and self._names_rows(name, numbers))
            ):
                yield self.column(name, Role.IDENTIFIER, None)
            elif is_from_instrument and role is Role.UNUSED:
                yield self.as_read(name, Role.BOOKKEEPING, numbers)
            else:
                yield self.as_read(name, role, numbers)

    def _names_rows(self, name: str, numbers: Numbers) -> bool:
        """Whether a column reads as an identifier."""
        is_candidate = len(numbers.text_rows(self.layout.columns[name])) or kinds.named_as_identifier(name, 11, 0)
        return bool(is_candidate) and column_kind(self.layout, numbers, name, self.options) == kinds.IDENTIFIER

    def _levels(self, name: str) -> Levels:
        return Levels.of(self.layout.body, self.layout.columns[name], for_column(self.options, name)).unified()
