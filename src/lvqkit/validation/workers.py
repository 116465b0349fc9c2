"""Workers for a command's own process. They are forked, which spares each the seconds that its imports would take."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

forked: ContextVar[Executor | None] = ContextVar("forked", default=None)


@contextmanager
def forked_workers(n_jobs: int) -> Iterator[None]:
    """Enter it before polars starts its threads. Where a fork is not safe, joblib's workers serve as usual."""
    if sys.platform != "linux" or threading.active_count() > 1 or (count := effective_n_jobs(n_jobs)) == 1:
        yield
        return
    gc.freeze()  # or each worker's collector would walk, and so copy, all that was imported
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _settle) as pool:
        pool.submit(int)  # which starts them all
        token = forked.set(pool)
        try:
            yield
        except BrokenExecutor:  # the system has killed one
            raise MemoryError from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise
        finally:
            forked.reset(token)


def _settle() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    threadpool_limits(1)
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    """A parent that is killed outright cannot stop its workers."""
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)
