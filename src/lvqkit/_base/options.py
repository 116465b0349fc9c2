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

Column = str | int  # by name, or by position as in Python


@dataclass(frozen=True)
class Named:
    """A file, or in Python a data frame, under a name. As text it is NAME=FILE."""

    name: str
    source: Any

    def __str__(self) -> str:
        return f"{self.name}={self.source if isinstance(self.source, str | Path) else '(a data frame)'}"


_KINDS = {bool: "True or False", int: "a whole number", float: "a number", str: "text", Path: "a path"}


@dataclass(frozen=True)
class Declaration:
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
        return any(... in get_args(kind) for kind in _alternatives(self.annotation))

    @property
    def names_files(self) -> bool:
        return Path in self.kinds or Named in self.kinds

    @property
    def n_values(self) -> int | None:
        """None for any number."""
        tuples = [get_args(kind) for kind in _alternatives(self.annotation) if get_origin(kind) is tuple]
        return None if self.is_repeated else len(tuples[0]) if tuples else 1

    @property
    def kinds(self) -> tuple[Any, ...]:
        """The types that one value may have."""
        found: list[Any] = []
        for kind in _alternatives(self.annotation):
            found += _alternatives(get_args(kind)[0]) if get_origin(kind) is tuple else [kind]
        return tuple(found)

    @property
    def choices(self) -> list[str]:
        return [choice for kind in self.kinds if get_origin(kind) is Literal for choice in get_args(kind)]

    @property
    def wanted(self) -> str:
        """What a value may be, in words."""
        parts = [_KINDS[kind] for kind in self.kinds if kind in _KINDS]
        if self.choices:
            parts.append("one of " * (len(self.choices) > 1) + ", ".join(map(repr, self.choices)))
        return " or ".join(parts)

    def plain(self, value: Any) -> Any:
        """The one form of a value, however it was given: alone or in a list, as a NumPy number, as a mapping."""
        if Named in self.kinds:
            return self._named_files(value)
        if self.is_by_assay:
            return self._by_assay(value)
        if self.n_values != 1:
            is_one_source = Path in self.kinds and not isinstance(value, list | tuple | None)
            values = tuple(map(self._single, [value] if is_one_source else several(value)))
            if values and self.n_values not in (None, len(values)):
                raise refusal(self.name, f"{self.n_values} values", value)
            return values or self.default
        single = self._single(value)
        if self.check is not None and isinstance(single, Real):
            self.check(self.name, single)
        return single

    def _named_files(self, given: Any) -> tuple[Named, ...]:
        """By name, so that their order changes nothing."""
        found = []
        for one in given.items() if isinstance(given, Mapping) else several(given):
            name, source = (
                (one.name, one.source)
                if isinstance(one, Named)
                else one
                if isinstance(one, tuple)
                else str(one).partition("=")[::2]
            )
            is_path = isinstance(source, str | os.PathLike)
            if not re.fullmatch(r"[^:=]+", name := str(name).strip()) or (is_path and not source):
                raise refusal(self.name, "NAME=FILE, with no colon in the name", name)
            found.append(Named(name, Path(source) if is_path else source))
        return tuple(sorted(found, key=lambda one: one.name))

    def _by_assay(self, given: Any) -> Any:
        chosen: dict[str, str] = {}
        for text in several(given) or [given]:
            name, _, choice = str(text).rpartition("=")
            if chosen.setdefault(name.strip(), self._single(choice.strip() if name else text)) != choice.strip():
                raise refusal(self.name, "one choice for each assay", given)
        texts = tuple(f"{name}={choice}" if name else choice for name, choice in sorted(chosen.items()))
        return chosen[""] if list(chosen) == [""] else texts

    def _single(self, value: Any) -> Any:
        if getattr(value, "shape", None) == ():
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
        if Path in kinds and isinstance(value, str | os.PathLike):
            return Path(value)
        if Path in kinds and not isinstance(
            value, Real | list | tuple | dict
        ):  # in Python, a data frame can stand for a file
            return value
        raise refusal(self.name, self.wanted + " or a data frame" * (Path in kinds), value)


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
    """By name, with the groups in the order in which they are listed or inherited."""
    found = {}
    for group in (one for given in groups for one in given.__mro__ if "title" in vars(one)):
        for one in (one for one in fields(group) if one.metadata):
            found[one.name] = Declaration(one.name, one.type, one.default, vars(group)["title"], **one.metadata)
    return found


def flags_of(*groups: type) -> list[Declaration]:
    return [one for one in declared(*groups).values() if one.is_flag]


def several(given: Any) -> list[Any]:
    """One value where several are allowed. A mapping, to one value or several, stands for texts NAME=VALUE."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, values in given.items() for value in several(values)]
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _alternatives(annotation: Any) -> list[Any]:
    return list(get_args(annotation)) if get_origin(annotation) in (Union, UnionType) else [annotation]


def with_sources(value: Any, change: Callable[[Any], Any]) -> Any:
    """An option's value, with each of its files changed."""
    if isinstance(value, list | tuple):
        return tuple(with_sources(one, change) for one in value)
    return Named(value.name, change(value.source)) if isinstance(value, Named) else change(value)
