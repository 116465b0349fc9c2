"""The base class of the solvers, and the solution that they return."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit.core.objective import Objective, Parameters

# Called with the cost and the parameters after each iteration or epoch.
Observer = Callable[[float, Parameters], None]


@dataclass(frozen=True)
class Solution:
    """The parameters at which training ended."""

    parameters: Parameters
    advice: str | None = None  # what to change, if training stopped before it converged


class Solver(BaseEstimator):
    """A training algorithm with its settings. `BaseEstimator` makes the settings reachable as `solver__name`."""

    def max_steps(self) -> int:
        """The most iterations or epochs that `solve` takes.

        Returns
        -------
        int
        """
        raise NotImplementedError

    def check(self, objective: Objective) -> None:
        """Refuse an objective that lacks what this solver needs. Most need only its gradient.

        Parameters
        ----------
        objective : Objective
        """

    def solve(self, objective: Objective, start: Parameters, rng: np.random.Generator, observe: Observer) -> Solution:
        """Lower the cost.

        Parameters
        ----------
        objective : Objective
        start : Parameters
        rng : numpy.random.Generator
        observe : callable
            Called with the cost and the parameters after each iteration or epoch.

        Returns
        -------
        Solution
        """
        raise NotImplementedError
