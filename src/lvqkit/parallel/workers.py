"""Workers for a command's own process: they leave Ctrl-C to it, and end when it does."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

from joblib import effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits

_POLL_SECONDS = 0.5
forked_pool: ContextVar[ProcessPoolExecutor | None] = ContextVar("forked_pool", default=None)
_are_own = ContextVar("are_own", default=False)


@contextmanager
def own_workers(n_forks: int = 1) -> Iterator[None]:
    """For forks, enter this after the imports that the tasks need, and before any thread is started."""
    before, count = _are_own.set(True), effective_n_jobs(n_forks)
    # On Linux a fork is safe, and spares each worker seconds of imports.
    forks = sys.platform == "linux" and count > 1
    try:
        with (
            parallel_config(backend="loky", initializer=_settle, initargs=(os.getpid(),)),
            _forking(count) if forks else nullcontext(),
        ):
            yield
    except BrokenExecutor:  # the system has killed one
        raise MemoryError from None
    finally:
        _are_own.reset(before)


@contextmanager
def _forking(count: int) -> Iterator[None]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _settle_fork, (os.getpid(),))
    before = forked_pool.set(pool)
    try:
        with (
            starting_workers(),
            warnings.catch_warnings(action="ignore", category=DeprecationWarning),
        ):  # of BLAS's threads
            pool.submit(int)  # which starts them all
        workers = set(multiprocessing.active_children()) - others
        try:
            yield
        finally:
            for worker in workers:  # after an error some are still busy
                worker.kill()
    finally:
        forked_pool.reset(before)
        pool.shutdown(cancel_futures=True)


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


def _settle_fork(parent: int) -> None:
    forked_pool.set(None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threadpool_limits(1)
    _settle(parent)


def _settle(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()


def _follow(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    os._exit(1)
