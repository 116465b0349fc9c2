"""The one parallel loop. It runs on whichever joblib backend is active."""

import operator
import os
import warnings
import weakref
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import joblib
from sklearn.utils.parallel import Parallel, delayed

from lvqkit._base.alerts import Alert, alert, collecting
from lvqkit.parallel.workers import forked_pool, starting_workers

Result = TypeVar("Result")
# Told the name of a stage and its number of steps; returns what to call after each step.
Progress = Callable[[str, int], Callable[[], None]]

_on_cluster: dict[tuple[str, str], Any] = {}  # a future for each client and table, for as long as the table lives


@dataclass(frozen=True)
class WithTable:
    """An argument whose table goes to the workers once, and not with every task."""

    X: Any


def run_tasks(
    function: Callable[..., Result],
    tasks: Iterable[tuple[Any, ...]],
    n_jobs: int | None,
    on_done: Callable[[], None] | None = None,
) -> list[Result]:
    """`function(*task)` for each task, in order. The tasks' alerts are raised again here."""
    results = []
    for result, caught in _outcomes(function, list(tasks), n_jobs):
        for message, category in caught:
            alert(message, category, stacklevel=2)
        results.append(result)
        if on_done is not None:
            on_done()
    return results


def _outcomes(
    function: Callable[..., Any], tasks: list[tuple[Any, ...]], n_jobs: int | None
) -> Iterable[tuple[Any, list[Alert]]]:
    """Each task's result and alerts, in order: from this process, a cluster, the forked pool or joblib's workers."""
    calls = [(_Task(function, args), [arg.X for arg in args if isinstance(arg, WithTable)]) for args in tasks]
    backend, _ = joblib.parallel.get_active_backend()
    if joblib.effective_n_jobs(n_jobs) == 1:
        return (_run(task, *tables) for task, tables in calls)
    client = getattr(backend, "client", None)
    pool = forked_pool.get()
    if client is not None:
        distinct = {id(X): X for _, tables in calls for X in tables}
        futures = {key: _send(client, X) for key, X in distinct.items()}
        calls = [(task, [futures[id(X)] for X in tables]) for task, tables in calls]
    elif pool is not None:
        # Unlike joblib's workers, these cannot be sent a lambda as it is.
        bound = (partial(_run, task, *tables) for task, tables in calls)
        picklable = [joblib.wrap_non_picklable_objects(call, keep_wrapper=False) for call in bound]
        return pool.map(operator.call, picklable)
    is_lazy = backend.supports_return_generator
    # Clearing up a memory map takes joblib a tenth of a second, in which smaller tables are long since copied.
    parallel = Parallel(n_jobs, return_as="generator" if is_lazy else "list", max_nbytes="8M")
    # Only a generator returns as soon as the workers are started.
    with starting_workers() if client is None and is_lazy else nullcontext():
        return parallel([delayed(_run)(task, *tables) for task, tables in calls])


class _Task:
    """A call without its tables. In one object, its arguments are not scattered by joblib, and so survive a worker."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self.function = function
        self.caller_pid = os.getpid()
        self.args = [replace(arg, X=None) if isinstance(arg, WithTable) else arg for arg in args]


def _run(task: _Task, *tables: Any) -> tuple[Any, list[Alert]]:
    """Put a task's tables back and call it. Returns its result and its alerts."""
    remaining = iter(tables)
    args = [replace(arg, X=next(remaining)) if isinstance(arg, WithTable) else arg for arg in task.args]
    # On a cluster, inner loops would otherwise send their own rows out again.
    inner_loops = nullcontext() if os.getpid() == task.caller_pid else joblib.parallel_config(backend="sequential")
    with collecting() as caught, inner_loops:
        return task.function(*args), caught


def _send(client: Any, X: Any) -> Any:
    """Send a table to the cluster once, and return its future.

    It goes as a task, not by `scatter`: the scheduler can then restore the table if the workers that hold it die.
    """
    key = (client.id, joblib.hash(X))
    if key not in _on_cluster:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            _on_cluster[key] = client.submit(_table, X, pure=False)
        weakref.finalize(X, _on_cluster.pop, key, None)
    return _on_cluster[key]


def _table(X: Any) -> Any:
    """The task whose result is the table."""
    return X
