"""Warnings that an analysis can collect. `warnings.catch_warnings` is shared, so threads would swap theirs."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lvqkit._base.errors import as_message
from lvqkit._base.notes import Message, Severity
from lvqkit._base.wording import PYTHON

Alert = tuple[Message, type[Warning]]

_collected: ContextVar[list[Alert] | None] = ContextVar("alerts", default=None)


def alert(cause: Message | str, category: type[Warning] = UserWarning, stacklevel: int = 1) -> None:
    message = as_message(cause).changed(severity=Severity.WARNING)
    if (collected := _collected.get()) is None:
        warnings.warn(PYTHON.sentence(message), category, stacklevel=stacklevel + 1)
    elif (message, category) not in collected:
        collected.append((message, category))


@contextmanager
def collecting() -> Iterator[list[Alert]]:
    """Alerts go into the list, each once, and no further."""
    token = _collected.set(collected := list[Alert]())
    try:
        yield collected
    finally:
        _collected.reset(token)
