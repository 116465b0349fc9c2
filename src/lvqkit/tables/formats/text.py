"""From the bytes of a text file to UTF-8."""

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option

# A table has too few words to tell one-byte encodings apart, so only the commonest is offered.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_TOP = 100_000  # bytes, enough where no later one is above 127


def as_utf8(data: bytes, encoding: str | None, notes: list[Message]) -> bytes:
    import chardet

    looked_at = _TOP if data.isascii() else len(data)
    name = (
        encoding
        or chardet.detect(data, max_bytes=looked_at, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    )
    if name == "ascii" and not encoding:
        return data
    try:
        text = data.decode(name) if name else None
    except UnicodeError:
        text = None
    except LookupError:
        remedy, option = "Try utf-8, cp1252, cp1251 or shift_jis.", Option("encoding", name)
        raise InputError(Note("unknown_encoding", "{option} is unknown.", remedy, option=option)) from None
    if text is None:
        remedy = "If it is a table, save it as CSV in UTF-8, or name its encoding with {@encoding}."
        raise InputError(
            Note(
                "not_text",
                "The file is not text in {tried}.",
                remedy,
                answers=[Option("encoding")],
                tried=name or "a known encoding",
            )
        )
    if not encoding and not str(name).startswith("utf-8"):
        said, remedy = "The text is not UTF-8 and was read as {name}.", "If names look wrong, give {@encoding}."
        notes.append(Guess("encoding", said, remedy, answers=[Option("encoding")], name=name))
    return text.removeprefix("\ufeff").encode()
