"""How an option is declared. Its flag, keyword, key in a plan, help and checks all come from that one declaration."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Union, cast, get_args, get_origin

from lvqkit._base.checks import refusal
from lvqkit._base.paths import expanded

Column = str | int  # by name, or by position as in Python


@dataclass(frozen=True)
class Named:
    """A file, or in Python a data frame, under a name. As text it is NAME=FILE."""

    name: str
    source: Any

    def __str__(self) -> str:
        source = self.source if isinstance(self.source, str | Path) else "(a data frame)"
        return f"{self.name}={source}"


_KINDS = {bool: "True or False", int: "a whole number", float: "a number", str: "text", Path: "a path"}


@dataclass(frozen=True)
class Declaration:
    """All that is declared of one option. What values it takes follows from its type annotation."""

    name: str
    annotation: Any
    default: Any
    group: str  # its title
    help: str
    label: str = ""  # in a form, where the name alone says too little
    role: str | None = None  # that the columns it names have
    is_read_by_model: bool = False  # its columns are no features, and yet new rows need them
    check: Callable[[str, Any], object] | None = None  # of a number
    excludes: tuple[str, ...] = ()  # options that cannot be given with it
    aliases: tuple[str, ...] = ()
    is_by_assay: bool = False  # its value may also be a tuple of its choices, as NAME=CHOICE for single assays
    is_flag: bool = True  # or else only a key of a plan

    @property
    def is_repeated(self) -> bool:
        """Whether it takes any number of values, as `tuple[str, ...]` does."""
        return any(... in get_args(kind) for kind in _alternatives(self.annotation))

    @property
    def names_files(self) -> bool:
        """Whether its values are files."""
        return Path in self.kinds or Named in self.kinds

    @property
    def n_values(self) -> int | None:
        """The number of values that it takes; None for any number."""
        if self.is_repeated:
            return None
        for kind in _alternatives(self.annotation):
            if get_origin(kind) is tuple:
                return len(get_args(kind))
        return 1

    @property
    def kinds(self) -> tuple[Any, ...]:
        """The types that one value may have."""
        kinds: list[Any] = []
        for kind in _alternatives(self.annotation):
            if get_origin(kind) is tuple:
                kinds += _alternatives(get_args(kind)[0])
            else:
                kinds.append(kind)
        return tuple(kinds)

    @property
    def choices(self) -> list[str]:
        """The literal texts that a value may be."""
        return [choice for kind in self.kinds if get_origin(kind) is Literal for choice in get_args(kind)]

    @property
    def wanted(self) -> str:
        """What a value may be, in words."""
        parts = [_KINDS[kind] for kind in self.kinds if kind in _KINDS]
        if self.choices:
            choices = ", ".join(map(repr, self.choices))
            parts.append(f"one of {choices}" if len(self.choices) > 1 else choices)
        return " or ".join(parts)

    def plain(self, value: Any) -> Any:
        """The one form of a value, however it was given: alone or in a list, as a NumPy number, as a mapping."""
        if Named in self.kinds:
            return self._named_files(value)
        if self.is_by_assay:
            return self._by_assay(value)
        if self.n_values != 1:
            is_one_source = Path in self.kinds and not isinstance(value, list | tuple | None)
            given = [value] if is_one_source else several(value)
            values = tuple(map(self._single, given))
            if values and self.n_values not in (None, len(values)):
                raise refusal(self.name, f"{self.n_values} values", value)
            return values or self.default
        single = self._single(value)
        if self.check is not None and isinstance(single, Real):
            self.check(self.name, single)
        return single

    def _named_files(self, given: Any) -> tuple[Named, ...]:
        """Named files from a mapping, pairs or texts NAME=FILE. They are sorted, so their order changes nothing."""
        entries = given.items() if isinstance(given, Mapping) else several(given)
        files = []
        for entry in entries:
            if isinstance(entry, Named):
                name = entry.name
                source = entry.source
            elif isinstance(entry, tuple):
                name, source = entry
            else:
                name, _, source = str(entry).partition("=")
            name = str(name).strip()
            is_path = isinstance(source, str | os.PathLike)
            if not re.fullmatch(r"[^:=]+", name) or (is_path and not source):
                raise refusal(self.name, "NAME=FILE, with no colon in the name", name)
            files.append(Named(name, expanded(source) if is_path else source))
        return tuple(sorted(files, key=lambda file: file.name))

    def _by_assay(self, given: Any) -> Any:
        """One choice for all assays or, if any assay has its own, a sorted tuple of texts CHOICE and NAME=CHOICE."""
        choice_of: dict[str, str] = {}  # under "" for all assays
        for text in several(given) or [given]:
            assay, _, choice = str(text).rpartition("=")
            choice = choice.strip()
            checked = self._single(choice if assay else text)
            first_choice = choice_of.setdefault(assay.strip(), checked)
            if first_choice != choice:
                raise refusal(self.name, "one choice for each assay", given)
        if list(choice_of) == [""]:
            return choice_of[""]
        return tuple(f"{assay}={choice}" if assay else choice for assay, choice in sorted(choice_of.items()))

    def _single(self, value: Any) -> Any:
        """One value as the first of the option's types that it fits. It is refused if it fits none."""
        if getattr(value, "shape", None) == ():  # a NumPy scalar
            value = value.item()
        kinds = self.kinds
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if value is None and NoneType in kinds:
            return None
        if isinstance(value, str) and value in self.choices:
            return str(value)
        if bool in kinds and isinstance(value, Real) and value in (0, 1):
            return bool(value)
        if int in kinds and is_number and isinstance(value, Integral):
            return int(value)
        if float in kinds and is_number:
            return float(value)
        if str in kinds and isinstance(value, str | Real):
            return str(value)
        if Path not in kinds:
            raise refusal(self.name, self.wanted, value)
        if isinstance(value, str | os.PathLike):
            return expanded(value)
        if isinstance(value, Real | list | tuple | dict):
            raise refusal(self.name, f"{self.wanted} or a data frame", value)
        return value  # in Python, a data frame can stand for a file


def option(default: Any, help: str, **more: Any) -> Any:
    """A field of a group of options. `more` is the rest of its `Declaration`."""
    return field(default=default, metadata={"help": help, **more})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, or several as one. Their values are checked and plain."""

    title: ClassVar[str]

    def __post_init__(self) -> None:
        for name, declaration in declared(cast(type, type(self))).items():
            object.__setattr__(self, name, declaration.plain(getattr(self, name)))


@cache
def declared(*groups: Any) -> dict[str, Declaration]:
    """The declarations of some groups' options by name, in the order in which the groups are listed or inherited."""
    titled_groups = [base for group in groups for base in group.__mro__ if "title" in vars(base)]
    declarations = {}
    for group in titled_groups:
        title = vars(group)["title"]
        for entry in fields(group):
            if entry.metadata:
                declarations[entry.name] = Declaration(entry.name, entry.type, entry.default, title, **entry.metadata)
    return declarations


def flags_of(*groups: type) -> list[Declaration]:
    """The declarations of the groups' options, but for those that are only keys of a plan."""
    return [declaration for declaration in declared(*groups).values() if declaration.is_flag]


def several(given: Any) -> list[Any]:
    """None, one value or several, as a list. A mapping, to one value or several, stands for texts NAME=VALUE."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, values in given.items() for value in several(values)]
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _alternatives(annotation: Any) -> list[Any]:
    """The members of a union, or else the one type."""
    return list(get_args(annotation)) if get_origin(annotation) in (Union, UnionType) else [annotation]


def with_sources(value: Any, change: Callable[[Any], Any]) -> Any:
    """An option's value, with each of its files changed."""
    if isinstance(value, list | tuple):
        return tuple(with_sources(item, change) for item in value)
    return Named(value.name, change(value.source)) if isinstance(value, Named) else change(value)
