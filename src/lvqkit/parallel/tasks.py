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
    calls = [(_Task(function, args), [arg.X for arg in args if isinstance(arg, WithTable)]) for args in tasks]
    backend = joblib.parallel.get_active_backend()[0]
    if joblib.effective_n_jobs(n_jobs) == 1:
        return (_run(task, *tables) for task, tables in calls)
    if (client := getattr(backend, "client", None)) is not None:
        distinct = {id(X): X for _, tables in calls for X in tables}
        sent = {key: _send(client, X) for key, X in distinct.items()}
        calls = [(task, [sent[id(X)] for X in tables]) for task, tables in calls]
    elif (pool := forked_pool.get()) is not None:
        # Unlike joblib's workers, these cannot be sent a lambda as it is.
        sent_calls = [joblib.wrap_non_picklable_objects(partial(_run, task, *tables), False) for task, tables in calls]
        return pool.map(operator.call, sent_calls)
    # Clearing up a memory map takes joblib a tenth of a second, in which smaller tables are long since copied.
    parallel = Parallel(n_jobs, return_as="generator" if backend.supports_return_generator else "list", max_nbytes="8M")
    # Only a generator returns as soon as the workers are started.
    with starting_workers() if client is None and backend.supports_return_generator else nullcontext():
        return parallel([delayed(_run)(task, *tables) for task, tables in calls])


class _Task:
    """A call without its tables. In one object, its arguments are not scattered by joblib, and so survive a worker."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self.function, self.caller = function, os.getpid()
        self.args = [replace(arg, X=None) if isinstance(arg, WithTable) else arg for arg in args]


def _run(task: _Task, *tables: Any) -> tuple[Any, list[Alert]]:
    remaining = iter(tables)
    args = [replace(arg, X=next(remaining)) if isinstance(arg, WithTable) else arg for arg in task.args]
    # On a cluster, inner loops would otherwise send their own rows out again.
    inner = nullcontext() if os.getpid() == task.caller else joblib.parallel_config(backend="sequential")
    with collecting() as caught, inner:
        return task.function(*args), caught


def _send(client: Any, X: Any) -> Any:
    """As a task, not by `scatter`: the scheduler can then restore the table if the workers that hold it die."""
    key = client.id, joblib.hash(X)
    if key not in _on_cluster:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            _on_cluster[key] = client.submit(_table, X, pure=False)
        weakref.finalize(X, _on_cluster.pop, key, None)
    return _on_cluster[key]


def _table(X: Any) -> Any:
    return X
