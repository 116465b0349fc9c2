"""The roles that the user gives to columns."""

from dataclasses import replace
from typing import TypeVar

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option, quoted
from lvqkit._base.options import Column, declared, several
from lvqkit.tables.cells import kinds
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Columns

_Options = TypeVar("_Options", bound=Columns)

COLUMN_OPTIONS = {name: option for name, option in declared(Columns).items() if option.role or name == "categorical"}
# Pairs that say the same of a column: that it is a feature, or that it is none.
_AGREEING = [{"clinical", "only"}, {"drop", "groups"}, {"drop", "centre"}, {"drop", "allow_confounder"}]


def contradict(first: str, second: str) -> bool:
    """Whether two options cannot name the same column. `keep` and `categorical` mostly say how it is read."""
    pair = {first, second}
    if "keep" in pair:
        return bool(pair & {"drop", "allow_confounder"})
    return len(pair) == 2 and "categorical" not in pair and pair not in _AGREEING


def given_columns(layout: Layout, options: Columns) -> dict[str, list[str]]:
    """For each option, the names of its columns. One column can have only one role."""
    finder = Finder(layout)
    given: dict[str, list[str]] = {}
    for option in COLUMN_OPTIONS:
        names = list(dict.fromkeys(finder.find(column, option) for column in several(getattr(options, option))))
        for other in (other for other in given if contradict(option, other)):
            if both := set(names).intersection(given[other]):
                raise _two_roles(min(both), other, option)
        if option != "drop":
            _check_readable(layout, names, option)
        given[option] = names
    return given


def with_column_names(layout: Layout, options: _Options) -> _Options:
    """The options, with each column under its exact name. Only one of several namesakes needs its position."""
    positions = {name: position for position, name in enumerate(layout.columns)}
    changes: dict[str, tuple[Column, ...] | Column] = {}
    for option, names in given_columns(layout, options).items():
        columns = tuple(positions[name] if name in layout.repeated else name for name in names)
        if columns:
            changes[option] = columns if COLUMN_OPTIONS[option].is_repeated else columns[0]
    return replace(options, **changes)  # type: ignore[arg-type]


def _two_roles(name: str, first: str, second: str) -> InputError:
    text = "{name} is given as both {first} and {second}, and a column has one role."
    remedy = "Leave out one of them."
    return InputError(
        Note("two_roles", text, remedy, columns=[name], name=quoted(name), first=Option(first), second=Option(second))
    )


def _check_readable(layout: Layout, names: list[str], option: str) -> None:
    """Refuse a column whose cells are not single numbers or texts."""
    for name in names:
        if layout.body.declared.get(layout.columns[name]) == kinds.UNREADABLE:
            text = "The cells of {name} are not single numbers or texts, so it cannot be given as {option}."
            raise InputError(Note("unreadable_column", text, columns=[name], name=quoted(name), option=Option(option)))
