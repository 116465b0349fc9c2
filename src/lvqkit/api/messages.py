"""Notes and refusals as plain data, for a front end that shows each beside the option that answers it."""

from dataclasses import dataclass
from typing import Literal

from lvqkit._base.errors import InputError
from lvqkit._base.notes import WARNING, Note, Option, Question, Wording, renaming, worded
from lvqkit.plan.models import OPTION_FOR

Kind = Literal["error", "question", "warning", "note"]


@dataclass(frozen=True)
class Message:
    text: str
    kind: Kind = "error"
    options: tuple[Option, ...] = ()  # that it speaks of, in order

    @property
    def stops(self) -> bool:
        return self.kind in ("error", "question")


def message_of(note: str, wording: Wording, is_refusal: bool = False) -> Message:
    options: list[Option] = []

    def collecting(option: Option) -> str:
        options.append(option)
        return wording(option)

    text = worded(note, renaming(OPTION_FOR, collecting))
    kind: Kind = "error" if is_refusal else "warning" if text.startswith(WARNING) else "note"
    return Message(text.removeprefix(WARNING), "question" if isinstance(note, Question) else kind, tuple(options))


def refusals_of(error: InputError, wording: Wording) -> list[Message]:
    note = error.note if isinstance(error.note, str) else str(error)
    causes = note.facts.values() if isinstance(note, Note) and note.code == "questions" else [note]
    return [message_of(cause, wording, is_refusal=True) for cause in causes if isinstance(cause, str)]
