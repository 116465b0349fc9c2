"""Adam (Kingma and Ba 2015) on small batches of rows."""

import math
from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count, check_number
from lvqkit.core.objective import Objective, Parameters
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.solvers.stochastic import Memory, StochasticSolver

_BETA_1 = 0.9  # the decay of the gradient's running mean
_BETA_2 = 0.999  # and of its running mean square


class MiniBatch(StochasticSolver):
    """Adam on the same cost as `LBFGS`. It is also what `partial_fit` uses, unless the solver is `Online`.

    Parameters
    ----------
    epochs : int, default=40
    batch_size : int, default=64
    learning_rate : float, default=0.05
        About how far a step moves, relative to the spread of the data and to the size of Ω.
    decay : float, default=0.01
        After s steps the rate is learning_rate / √(1 + decay·s).

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import GMLVQ
    >>> from lvqkit.solvers import MiniBatch
    >>> X, y = load_wine(return_X_y=True)
    >>> GMLVQ(solver=MiniBatch(epochs=10), random_state=0).fit(X, y).n_iter_
    10
    """

    _rate_names = ("learning_rate", "learning_rate")

    def __init__(
        self, epochs: int = 40, batch_size: int = 64, learning_rate: float = 0.05, decay: float = 0.01
    ) -> None:
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.decay = decay

    def _check_settings(self) -> None:
        check_count("batch_size", self.batch_size)
        check_number("learning_rate", self.learning_rate, positive=True)
        check_number("decay", self.decay)

    def _epoch(self, objective: Objective, data: Chunk, parameters: Parameters, memory: Memory, order: Array) -> float:
        prototypes, omega, offsets = parameters
        n_steps, mean, mean_square = memory.values.get("adam", (0, 0.0, 0.0))
        total_cost = 0.0
        n_batches = math.ceil(len(order) / self.batch_size)
        for rows in np.array_split(order, n_batches):
            batch = LocalRows([Chunk(data.X[rows], data.y[rows], data.weight[rows] / len(rows))])
            cost, by_parameter = replace(objective, rows=batch)(parameters)
            total_cost += cost * len(rows)

            gradient = by_parameter.flatten()
            n_steps += 1
            mean = _BETA_1 * mean + (1 - _BETA_1) * gradient
            mean_square = _BETA_2 * mean_square + (1 - _BETA_2) * gradient**2
            unbiased_mean = mean / (1 - _BETA_1**n_steps)
            unbiased_mean_square = mean_square / (1 - _BETA_2**n_steps)
            direction = unbiased_mean / (np.sqrt(unbiased_mean_square) + 1e-12)
            rate = self.learning_rate / np.sqrt(1 + self.decay * n_steps)
            move = parameters.shaped(rate * direction)
            if not (np.isfinite(cost) and np.abs(move.omega).mean() < 2):
                raise self._diverged("learning_rate", memory)

            # Adam's moves have no unit, so each is scaled to a typical entry of its parameter.
            prototypes -= move.prototypes * np.sqrt(objective.variances.mean())
            omega[:] = objective.moved(omega, move.omega / np.sqrt(omega[0].size))
            offsets -= move.offsets
        memory.values["adam"] = (n_steps, mean, mean_square)
        return total_cost / len(order)
