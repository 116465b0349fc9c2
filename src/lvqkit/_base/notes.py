"""Notes, warnings and refusals as data, so that Python can word an option as a keyword and the command as a flag."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from string import Formatter
from typing import Any, Self

from lvqkit._base.errors import OUR_FAULT, InputError

WARNING = "Warning: "


@dataclass(frozen=True)
class Option:
    """An option that a note speaks of, by its keyword. The user's own text gets quotes in any wording."""

    name: str
    value: object = None
    is_users: bool = False


Wording = Callable[[Option], str]


def as_keyword(option: Option) -> str:
    return option.name if option.value is None else f"{option.name}={option.value!r}"


class Note(str):
    """A message that keeps its parts. As text it is worded for Python. To refuse something, raise `InputError(note)`.

    `text` and `remedy` are templates, and all that comes from the user goes into `facts`. In them, `{@drop}` is the
    option of that name, `{@drop=column}` adds the fact `column` as its value, and `{@panel=auto}` a literal one.
    """

    code: str
    text: str
    remedy: str
    columns: tuple[str, ...]
    is_warning: bool
    facts: dict[str, object]

    def __new__(
        cls,
        code: str,
        text: str,
        remedy: str = "",
        /,
        *,
        columns: Iterable[str] = (),
        warning: bool = False,
        **facts: object,
    ) -> Self:
        note = super().__new__(cls, WARNING * warning + _Filler(as_keyword).vformat(_joined(text, remedy), (), facts))
        note.code, note.text, note.remedy = code, text, remedy
        note.columns, note.is_warning, note.facts = tuple(columns), warning, facts
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str, str, str], dict[str, object]]:
        return (self.code, self.text, self.remedy), {"warning": self.is_warning, **self.facts}

    def marked(self, warning: bool) -> Self:
        """The same note, with or without the mark of a warning in front."""
        return type(self)(self.code, self.text, self.remedy, columns=self.columns, warning=warning, **self.facts)


class Guess(Note):
    """One reading is clearly right, for this reason. Its code is the option that it stands in for, if there is one.

    A check of the plan gives the option's new value as the fact `value`.
    """

    @property
    def reason(self) -> str:
        """Without the advice, so that it reads the same in every front end."""
        return _Filler(as_keyword).vformat(re.sub(r" \(\{@\w+\}\)", "", self.text), (), self.facts)


class Question(Note):
    """Two readings are plausible, and one gives a wrong result. Nothing is fitted until the remedy has answered it."""


@dataclass(frozen=True)
class Exclusion:
    """Samples that were left out. As a note's fact `rows` it reads as their number, and counts in the flow of rows."""

    count: int
    reason: str

    def __str__(self) -> str:
        return counted(self.count, "row")


def exclusions(notes: Iterable[str]) -> list[Exclusion]:
    facts = (note.facts.get("rows") for note in notes if isinstance(note, Note))
    return [one for one in facts if isinstance(one, Exclusion) and one.count]


def refuse_if_open(notes: Iterable[str]) -> None:
    """With all the questions among the notes at once."""
    questions = [note for note in notes if isinstance(note, Question)]
    if len(questions) == 1:
        raise InputError(questions[0])
    if questions:
        numbered: dict[str, Any] = {f"question_{i}": question for i, question in enumerate(questions, 1)}
        lines = (f"{i}. {{{key}}}" for i, key in enumerate(numbered, 1))
        raise InputError(Note("questions", "\n".join(["These need an answer first:", *lines]), **numbered))


def worded(message: str, wording: Wording) -> str:
    """A note with its options in that wording; plain text stays as it is."""
    if not isinstance(message, Note):
        return message
    filled = _Filler(wording).vformat(_joined(message.text, message.remedy), (), message.facts)
    return WARNING * message.is_warning + filled


def renaming(names: Mapping[str, str], wording: Wording) -> Wording:
    """For a caller whose options have other names than those of the code that it calls."""
    return partial(_renamed, names, wording)


def _renamed(names: Mapping[str, str], wording: Wording, option: Option) -> str:
    return wording(replace(option, name=names.get(option.name, option.name)))


def _joined(text: str, remedy: str) -> str:
    return f"{text} {remedy}" if remedy else text


class _Filler(Formatter):
    def __init__(self, wording: Wording) -> None:
        self.wording = wording

    def get_field(self, field_name: str, args: Sequence[object], kwargs: Mapping[str, object]) -> tuple[object, str]:
        value = _option(field_name[1:], kwargs) if field_name.startswith("@") else kwargs[field_name]
        if isinstance(value, Option):
            return self.wording(value), field_name
        return worded(value, self.wording) if isinstance(value, Note) else value, field_name


def _option(field: str, facts: Mapping[str, object]) -> Option:
    name, has_value, value = field.partition("=")
    if value in facts:
        return Option(name, facts[value], is_users=True)
    literal = int(value) if value.isdecimal() else {"True": True, "False": False}.get(value, value)
    return Option(name, literal if has_value else None)


def listed(items: Iterable[object], most: int = 6) -> str:
    """For a message: the first few items, text in quotes."""
    shown = [quoted(item) if isinstance(item, str) else str(item) for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 80 else f"'{text[:77]}...'"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def refusals_in(wording: Wording) -> Iterator[None]:
    """Around a whole task: its refusals get the caller's wording, and any other error is owned up to."""
    try:
        yield
    except InputError as error:
        error.args = (worded(error.args[0], wording),)
        raise
    except (OSError, MemoryError, Warning):
        raise
    except Exception as error:
        if OUR_FAULT not in getattr(error, "__notes__", ()):
            error.add_note(OUR_FAULT)
        raise
