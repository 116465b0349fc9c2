"""The one parallel loop. It runs on whichever joblib backend is active."""

import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

Result = TypeVar("Result")


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def run_tasks(
    function: Callable[..., Result],
    tasks: Iterable[tuple[Any, ...]],
    n_jobs: int | None,
    on_done: Callable[[], None] | None = None,
) -> list[Result]:
    """`function(*task)` for each task, in order. Warnings raised in other processes are raised again here."""
    calls = (delayed(_with_warnings)(os.getpid(), function, *task) for task in tasks)
    results = []
    for result, caught in Parallel(n_jobs=n_jobs, return_as="generator")(calls):
        for message, category in caught:
            warnings.warn(message, category, stacklevel=2)
        results.append(result)
        if on_done is not None:
            on_done()
    return results


def _with_warnings(caller: int, function: Callable[..., Result], *args: Any) -> tuple[Result, set[tuple[str, Any]]]:
    if os.getpid() == caller:
        return function(*args), set()
    with warnings.catch_warnings(record=True) as caught:
        result = function(*args)
    return result, {(str(warning.message), warning.category) for warning in caught}
