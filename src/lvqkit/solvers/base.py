"""What every solver is given and returns."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit.core.objective import Objective, Parameters

# Called with the cost and the parameters after each iteration or epoch.
Observer = Callable[[float, Parameters], None]


@dataclass(frozen=True)
class Solution:
    parameters: Parameters
    advice: str | None = None  # what to change, if training stopped before it converged


class Solver(BaseEstimator):
    """Settings and one method. `BaseEstimator` makes the settings reachable as `solver__name`."""

    def max_steps(self) -> int:
        """The most iterations or epochs that `solve` takes."""
        raise NotImplementedError

    def solve(self, objective: Objective, start: Parameters, rng: np.random.Generator, observe: Observer) -> Solution:
        raise NotImplementedError


def check_count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_number(name: str, value: object, *, positive: bool = False) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf or (positive and value == 0):
        raise ValueError(f"{name} must be a finite number {'above' if positive else 'of at least'} 0, not {value!r}.")
    return float(value)


def check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
