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
_has_own_workers = ContextVar("has_own_workers", default=False)


@contextmanager
def own_workers(n_forks: int = 1) -> Iterator[None]:
    """Run the parallel loops on the command's own workers: forks on Linux, and joblib's elsewhere.

    For forks, enter this after the imports that the tasks need, and before any thread is started.
    """
    token = _has_own_workers.set(True)
    count = effective_n_jobs(n_forks)
    # On Linux a fork is safe, and spares each worker seconds of imports.
    uses_forks = sys.platform == "linux" and count > 1
    try:
        with (
            parallel_config(backend="loky", initializer=_set_up_worker, initargs=(os.getpid(),)),
            _forking(count) if uses_forks else nullcontext(),
        ):
            yield
    except BrokenExecutor:  # the system has killed one
        raise MemoryError from None
    finally:
        _has_own_workers.reset(token)


@contextmanager
def _forking(count: int) -> Iterator[None]:
    """Fork so many workers as the `forked_pool`, and kill them afterwards."""
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _set_up_fork, (os.getpid(),))
    token = forked_pool.set(pool)
    try:
        # Python warns of a fork while there are threads, which are BLAS's.
        with starting_workers(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pool.submit(int)  # which starts them all
        workers = set(multiprocessing.active_children()) - others
        try:
            yield
        finally:
            for worker in workers:  # after an error some are still busy
                worker.kill()
    finally:
        forked_pool.reset(token)
        pool.shutdown(cancel_futures=True)


@contextmanager
def starting_workers() -> Iterator[None]:
    """Ignore Ctrl-C while the command's workers are started.

    A worker takes a second to import what `_set_up_worker` needs. Until then it ignores Ctrl-C only by inheritance.
    """
    if not _has_own_workers.get() or threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _set_up_fork(parent: int) -> None:
    """Set up a forked worker, and undo what it has inherited: the pool, the SIGTERM handler and BLAS's threads."""
    forked_pool.set(None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threadpool_limits(1)
    _set_up_worker(parent)


def _set_up_worker(parent: int) -> None:
    """Make a worker ignore Ctrl-C, and end with the process whose id is `parent`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """End this process once its parent has gone. A parent that is killed outright cannot stop its workers."""
    process = multiprocessing.parent_process()
    if sys.platform == "win32" and process is not None:  # where an orphan keeps its parent's id
        process.join()
    else:  # where joblib gives its workers nothing to wait on
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
    os._exit(1)
