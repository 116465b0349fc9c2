"""Messages in a front end's words, each with its kind and the options that answer it."""

from dataclasses import dataclass, replace
from typing import Literal

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Option
from lvqkit._base.wording import Wording
from lvqkit.plan.options import OPTION_FOR

Kind = Literal["error", "question", "warning", "note"]


@dataclass(frozen=True)
class Notice:
    text: str
    kind: Kind = "error"
    answers: tuple[Option, ...] = ()
    mentions: tuple[str, ...] = ()  # the options that it names, by which one without answers is put in its place

    @property
    def stops(self) -> bool:
        return self.kind in ("error", "question")


def notice_of(message: Message, wording: Wording, is_refusal: bool = False) -> Notice:
    mentions: list[str] = []

    def word(option: Option) -> str:
        mentions.append(option.name)
        return wording.option(option)

    text = replace(wording, option=word).renaming(OPTION_FOR).sentence(message)
    kind: Kind = (
        "question" if message.is_question else "error" if is_refusal else "warning" if message.is_warning else "note"
    )
    return Notice(text, kind, message.answers, tuple(mentions))


def refusals_of(error: InputError, wording: Wording) -> list[Notice]:
    return [notice_of(message, wording, is_refusal=True) for message in error.messages]
