"""Threads for a fit: as many as BLAS may use, spent on blocks of rows instead of inside each product.

Products of one block are too small to share out, and one BLAS thread makes results independent of the thread count.
"""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SharedLimit:
    """The BLAS limit is the process's, so the first of several concurrent users sets it and the last lifts it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock, self.users = threading.Lock(), 0
        self.before: list[tuple[Any, int]] = []

    def enter(self) -> int:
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
    """Hold BLAS to one thread, and give a pool of the size that it had."""
    allowed = _shared.enter()
    try:
        with ExitStack() as stack:
            yield stack.enter_context(ThreadPoolExecutor(allowed)) if allowed > 1 else None
    finally:
        _shared.leave()
