"""From a message to a sentence, in the words of one front end."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from string import Formatter
from typing import Any

from lvqkit._base.notes import Message, Option, Private

WARNING = "Warning: "


def as_keyword(option: Option) -> str:
    return option.name if option.value is None else f"{option.name}={option.value!r}"


@dataclass(frozen=True)
class Wording:
    """How a front end speaks of options, files and samples. The default is Python's."""

    option: Callable[[Option], str] = as_keyword
    verb: str = "pass"  # what a user does with an option
    shows_folders: bool = True
    shows_private: bool = True

    @property
    def public(self) -> "Wording":
        """For a page that is passed on: it names no sample and no folder."""
        return replace(self, shows_folders=False, shows_private=False)

    def renaming(self, names: Mapping[str, str]) -> "Wording":
        """For a caller whose options have other names than those of the code that it calls."""
        return replace(self, option=partial(_renamed, names, self.option))

    def sentence(self, message: Message | str) -> str:
        """The cause and the remedy. Plain text stays as it is."""
        if isinstance(message, str):
            return message
        return f"{self.cause(message)} {self._remedy(message)}".rstrip()

    def line(self, message: Message) -> str:
        """The sentence, marked if it is a warning."""
        return WARNING + self.sentence(message) if message.is_warning else self.sentence(message)

    def cause(self, message: Message) -> str:
        """The sentence without its remedy."""
        text = _Filler(self, message).format(message.text)
        return text if message.file is None else f"In {message.file}: {text}"

    def _remedy(self, message: Message) -> str:
        if message.is_guess and message.answers and not message.remedy:
            return f"To change that: {' or '.join(map(self.option, message.answers))}."
        return _Filler(self, message).format(message.remedy)


PYTHON = Wording()


def _renamed(names: Mapping[str, str], word: Callable[[Option], str], option: Option) -> str:
    return word(replace(option, name=names.get(option.name, option.name)))


class _Filler(Formatter):
    """Fills the fields of a message's templates."""

    def __init__(self, wording: Wording, message: Message) -> None:
        self.wording = wording
        self.message = message

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[object, str]:
        if field_name in ("pass", "Pass"):
            verb = self.wording.verb
            return verb.capitalize() if field_name == "Pass" else verb, field_name
        if field_name.startswith("@"):
            return self._shown(self._option(field_name[1:])), field_name
        return self._shown(self.message.values[field_name]), field_name

    def _option(self, field: str) -> Option:
        name, has_value, value = field.partition("=")
        if not has_value:
            return next((answer for answer in self.message.answers if answer.name == name), Option(name))
        if value in self.message.values:
            return Option(name, self.message.values[value])
        return Option(name, int(value) if value.isdecimal() else {"True": True, "False": False}.get(value, value))

    def _shown(self, value: object) -> object:
        if isinstance(value, Option):
            is_text = isinstance(value.value, Private)
            return self.wording.option(replace(value, value=self._shown(value.value)) if is_text else value)
        if isinstance(value, Message):
            return self.wording.sentence(value)
        if isinstance(value, Private):
            return value.text if self.wording.shows_private else value.public
        if isinstance(value, PurePath):
            return str(value) if self.wording.shows_folders else value.name
        return value
