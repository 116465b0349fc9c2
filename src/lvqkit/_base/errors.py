"""Bad input, as opposed to a fault of ours."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from lvqkit._base.notes import Message, Note
from lvqkit._base.wording import PYTHON, Wording

OUR_FAULT = "This is a fault in lvqkit, and not in your input. Please report it."


class InputError(ValueError):
    """A table, a plan or an option cannot be used. The message names the cause and the remedy.

    Examples
    --------
    >>> import lvqkit
    >>> try:
    ...     lvqkit.make_cigars(0)
    ... except lvqkit.InputError as error:
    ...     print(error)
    n_samples must be a whole number of at least 1, not 0.
    """

    def __init__(self, *causes: Message | str) -> None:
        self.messages = tuple(map(as_message, causes))
        self.is_worded = False  # by a front end, which an outer one then leaves alone
        super().__init__(error_text(self, PYTHON))


def error_text(error: InputError, wording: Wording) -> str:
    """An error's text: its one cause, or a numbered list of the open questions."""
    sentences = [wording.sentence(message) for message in error.messages]
    if len(sentences) < 2:
        return "".join(sentences)
    numbered = (f"{number}. {sentence}" for number, sentence in enumerate(sentences, 1))
    return "\n".join(["These need an answer first:", *numbered])


def as_message(cause: Message | str) -> Message:
    """Plain text, such as a library's error, as a message without answers."""
    return Note("refused", "{cause}", cause=cause) if isinstance(cause, str) else cause


def refuse_if_open(messages: Iterable[Message]) -> None:
    """Raise all the questions among the messages at once."""
    questions = [message for message in messages if message.is_question]
    if questions:
        raise InputError(*questions)


@contextmanager
def refusals_in(wording: Wording) -> Iterator[None]:
    """Give a task's refusals the caller's wording, and mark any other error as our fault."""
    try:
        yield
    except InputError as error:
        if not error.is_worded:
            error.args = (error_text(error, wording),)
            error.is_worded = True
        raise
    except (OSError, MemoryError, Warning):
        raise
    except Exception as error:
        if OUR_FAULT not in getattr(error, "__notes__", ()):
            error.add_note(OUR_FAULT)
        raise


@contextmanager
def checking_input() -> Iterator[None]:
    """Turn a plain ValueError into an InputError, around scikit-learn's checks of what the user gave."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from None
