"""Workers for a command's own process: they leave Ctrl-C to it, and end when it does."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from contextvars import ContextVar

from joblib import parallel_config

_POLL_SECONDS = 0.5
_are_own = ContextVar("are_own", default=False)


@contextmanager
def own_workers() -> Iterator[None]:
    before = _are_own.set(True)
    try:
        with parallel_config(backend="loky", initializer=_settle, initargs=(os.getpid(),)):
            yield
    except BrokenExecutor:  # the system has killed one
        raise MemoryError from None
    finally:
        _are_own.reset(before)


@contextmanager
def starting_workers() -> Iterator[None]:
    """A worker takes a second to import what `_settle` needs. Until then it ignores Ctrl-C only by inheritance."""
    if not _are_own.get() or threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _settle(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()


def _follow(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    os._exit(1)
