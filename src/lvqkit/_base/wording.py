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
    """An option as Python writes it: name, or name=value."""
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
        """The wording for a page that is passed on: it names no sample and no folder."""
        return replace(self, shows_folders=False, shows_private=False)

    def renaming(self, names: Mapping[str, str]) -> "Wording":
        """The wording for a caller whose options have other names than those of the code that it calls."""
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
        """The remedy. For a guess that has none, the options that overrule it."""
        if message.is_guess and message.answers and not message.remedy:
            return f"To change that: {' or '.join(map(self.option, message.answers))}."
        return _Filler(self, message).format(message.remedy)


PYTHON = Wording()


def _renamed(names: Mapping[str, str], word: Callable[[Option], str], option: Option) -> str:
    """Word an option under its name in `names`, if it has one there."""
    return word(replace(option, name=names.get(option.name, option.name)))


class _Filler(Formatter):
    """Fills the fields of a message's templates."""

    def __init__(self, wording: Wording, message: Message) -> None:
        self.wording = wording
        self.message = message

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[object, str]:
        """What stands for one field: the front end's verb, an option, or one of the message's values."""
        if field_name == "pass":
            return self.wording.verb, field_name
        if field_name == "Pass":
            return self.wording.verb.capitalize(), field_name
        if field_name.startswith("@"):
            return self._shown(self._option(field_name[1:])), field_name
        return self._shown(self.message.values[field_name]), field_name

    def _option(self, field: str) -> Option:
        """The option that a field `name` or `name=value` stands for, as `Message` describes."""
        name, has_value, value = field.partition("=")
        if not has_value:
            return next((answer for answer in self.message.answers if answer.name == name), Option(name))
        if value in self.message.values:
            return Option(name, self.message.values[value])
        if value.isdecimal():
            return Option(name, int(value))
        if value in ("True", "False"):
            return Option(name, value == "True")
        return Option(name, value)

    def _shown(self, value: object) -> object:
        """A value as this wording shows it."""
        if isinstance(value, Option):
            if isinstance(value.value, Private):
                value = replace(value, value=self._shown(value.value))
            return self.wording.option(value)
        if isinstance(value, Message):
            return self.wording.sentence(value)
        if isinstance(value, Private):
            return value.text if self.wording.shows_private else value.public
        if isinstance(value, PurePath):
            return str(value) if self.wording.shows_folders else value.name
        return value
