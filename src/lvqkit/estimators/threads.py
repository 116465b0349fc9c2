"""Threads for a fit: as many as BLAS may use, spent on blocks of rows instead of inside each product.

Products of one block are too small to share out, and one BLAS thread makes results independent of the thread count.
"""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SharedLimit:
    """The BLAS limit is the process's, so the first of several concurrent users sets it and the last lifts it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock, self.users, self.limit = threading.Lock(), 0, ExitStack()

    def enter(self) -> int:
        with self.lock:
            self.users += 1
            if self.users > 1:
                return 1
            allowed = min((library["num_threads"] for library in _blas().info()), default=1)
            self.limit.enter_context(_blas().limit(limits=1))
            return allowed

    def leave(self) -> None:
        with self.lock:
            self.users = max(0, self.users - 1)
            if not self.users:
                self.limit.close()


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
