"""Messages as data: notes, guesses, warnings, questions and the causes of refusals.

Code decides by a message's code, severity, values and answers. Only `wording.py` reads its templates.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Severity(StrEnum):
    """How much a message asks of the user."""

    NOTE = "note"  # the result is right, and the user should know something
    GUESS = "guess"  # one reading is clearly right, and was applied
    WARNING = "warning"  # the user should check something before relying on the result
    QUESTION = "question"  # two readings are plausible and one is wrong, so nothing is fitted


@dataclass(frozen=True)
class Option:
    """An option by its keyword. With a value it is a change to the plan; without one, the user has to supply that."""

    name: str
    value: object = None


@dataclass(frozen=True)
class Private:
    """A value that may name a person. A page that is passed on shows `public` in its place."""

    text: str
    public: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Exclusion:
    """Samples that were left out. In a sentence it reads as their number, and it counts in the flow of samples."""

    count: int
    reason: str

    def __str__(self) -> str:
        return counted(self.count, "row")


@dataclass(frozen=True)
class Message:
    """Something to tell the user.

    `text` gives the cause and `remedy` what to do. Both are templates, and all that comes from the user goes into
    `values`. In them, `{@drop}` is the answer or the option of that name, `{@drop=column}` is that option with the
    value `column`, and `{@panel=auto}` is it with a literal one. `{pass}` is the front end's verb for setting it.
    """

    code: str
    severity: Severity
    text: str
    remedy: str = ""
    values: Mapping[str, Any] = field(default_factory=dict)
    columns: tuple[str, ...] = ()  # that it is about
    answers: tuple[Option, ...] = ()  # each settles a question, overrules a guess or mends a refusal
    file: str | None = None  # that it is about, unless that is the table

    @property
    def is_question(self) -> bool:
        return self.severity is Severity.QUESTION

    @property
    def is_guess(self) -> bool:
        return self.severity is Severity.GUESS

    @property
    def is_warning(self) -> bool:
        return self.severity is Severity.WARNING

    def changed(self, **fields: Any) -> "Message":
        """A copy with some fields replaced. It is a plain `Message`, since the subclasses take other arguments."""
        return Message(**(vars(self) | fields))


class Note(Message):
    """A note or a warning, with its values as keywords. To refuse something, raise `InputError(note)`."""

    _severity = Severity.NOTE

    def __init__(
        self,
        code: str,
        text: str,
        remedy: str = "",
        /,
        *,
        columns: Iterable[str] = (),
        answers: Iterable[Option] = (),
        warning: bool = False,
        **values: Any,
    ) -> None:
        severity = Severity.WARNING if warning else self._severity
        super().__init__(code, severity, text, remedy, values, tuple(columns), tuple(answers))


class Guess(Note):
    """A reading of the input that was applied without asking.

    Its code is the option that it stands in for, if any; a check of the plan gives that its `value`.
    """

    _severity = Severity.GUESS


class Question(Note):
    """A choice that the user must make before anything is fitted."""

    _severity = Severity.QUESTION


def exclusions(messages: Iterable[Message]) -> list[Exclusion]:
    """The samples that these messages say were left out."""
    values = (message.values.get("rows") for message in messages)
    return [value for value in values if isinstance(value, Exclusion) and value.count]


def listed(items: Iterable[object], most: int = 6) -> str:
    """The first few items, with text in quotes."""
    shown = [quoted(item) if isinstance(item, str) else str(item) for item in items]
    if len(shown) <= most:
        return ", ".join(shown)
    return f"{', '.join(shown[:most])} and {len(shown) - most} more"


def quoted(text: str) -> str:
    """The text in quotes, cut to 80 characters."""
    return f"'{text}'" if len(text) <= 80 else f"'{text[:77]}...'"


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 row" and "1,200 rows"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def sample_names(names: Iterable[str], most: int = 6) -> Private:
    """The first few names or, on a page that is passed on, their number."""
    names = list(names)
    return Private(listed(names, most), counted(len(names), "sample"))
