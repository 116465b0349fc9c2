"""Threads for a fit: as many as BLAS may use, spent on chunks of rows instead of inside each product.

Products of one chunk are too small to share out, and one BLAS thread makes results independent of the thread count.
"""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    """The BLAS libraries that this process has loaded."""
    return ThreadpoolController().select(user_api="blas")


class _SharedLimit:
    """A limit of one BLAS thread. It is the process's, so the first concurrent user sets it and the last lifts it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start without users, as a forked child must."""
        self.lock = threading.Lock()
        self.users = 0
        self.before: list[tuple[Any, int]] = []  # each library, and the number of threads that it had

    def enter(self) -> int:
        """Add a user, and return the number of threads that it may use. The first gets all that BLAS had."""
        with self.lock:
            self.users += 1
            if self.users > 1:
                return 1
            # threadpoolctl's own context cannot be left from another thread than the one that entered it.
            self.before = [(library, library.num_threads) for library in _blas().lib_controllers]
            for library, _ in self.before:
                library.set_num_threads(1)
            return min((count for _, count in self.before), default=1)

    def leave(self) -> None:
        """Remove a user. After the last, BLAS has its threads back."""
        with self.lock:
            self.users = max(0, self.users - 1)
            if not self.users:
                for library, count in self.before:
                    library.set_num_threads(count)


_shared = _SharedLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.reset)


@contextmanager
def row_threads() -> Iterator[ThreadPoolExecutor | None]:
    """Hold BLAS to one thread, and give a pool of as many threads as it had; None if that is one."""
    n_threads = _shared.enter()
    try:
        with ThreadPoolExecutor(n_threads) if n_threads > 1 else nullcontext() as pool:
            yield pool
    finally:
        _shared.leave()
