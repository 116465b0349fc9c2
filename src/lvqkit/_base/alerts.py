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
    """Add a warning to those being collected or, if none are, issue it as a Python warning."""
    message = as_message(cause).changed(severity=Severity.WARNING)
    collected = _collected.get()
    if collected is None:
        warnings.warn(PYTHON.sentence(message), category, stacklevel=stacklevel + 1)
    elif (message, category) not in collected:
        collected.append((message, category))


@contextmanager
def collecting() -> Iterator[list[Alert]]:
    """Collect the alerts in a list, each once, instead of issuing them."""
    collected: list[Alert] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)
