"""Workers for a command's own process: they leave Ctrl-C to it, and end when it does."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

from joblib import parallel_config

_POLL_SECONDS = 0.5


@contextmanager
def own_workers() -> Iterator[None]:
    try:
        with parallel_config(backend="loky", initializer=_settle, initargs=(os.getpid(),)):
            yield
    except BrokenExecutor:  # the system has killed one
        raise MemoryError from None


def _settle(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()


def _follow(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    os._exit(1)
