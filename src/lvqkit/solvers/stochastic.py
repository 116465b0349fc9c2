"""What the solvers that work in epochs share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count
from lvqkit._base.errors import InputError
from lvqkit.core.objective import Objective, Parameters
from lvqkit.core.rows import Chunk
from lvqkit.solvers.base import Observer, Solution, Solver


@dataclass
class Memory:
    """What a solver carries from one epoch, or one `partial_fit`, to the next."""

    epoch: int = 0
    values: dict[str, Any] = field(default_factory=dict)


class StochasticSolver(Solver):
    """A solver that takes steps on the rows in a random order, epoch after epoch, and can be resumed."""

    epochs: int
    _rate_names: tuple[str, str]  # the settings that govern the prototypes and the metric

    def max_steps(self) -> int:
        return check_count("epochs", self.epochs)

    def solve(self, objective: Objective, start: Parameters, rng: np.random.Generator, observe: Observer) -> Solution:
        parameters = self.resume(objective, start, Memory(), self.max_steps(), rng, observe)
        before, _ = objective(start)
        after, _ = objective(parameters)
        advice = None
        if not after <= before + 0.02 * abs(before):
            rates = " and ".join(f"{name}={getattr(self, name)}" for name in dict.fromkeys(self._rate_names))
            advice = f"Training raised the cost from {before:.3g} to {after:.3g}. Lower {rates}."
        return Solution(parameters, advice)

    def resume(
        self,
        objective: Objective,
        start: Parameters,
        memory: Memory,
        epochs: int,
        rng: np.random.Generator,
        observe: Observer,
    ) -> Parameters:
        """Train for some more epochs.

        Parameters
        ----------
        objective, start, rng, observe
            As in `solve`.
        memory : Memory
            From the earlier epochs. It is updated.
        epochs : int

        Returns
        -------
        Parameters
        """
        self._check_settings()
        X, y, weight = objective.rows.gather()
        data = Chunk(np.ascontiguousarray(X, dtype=float), y.astype(np.intp), weight * len(y))
        parameters = Parameters(*(np.array(part, order="C") for part in start))
        # Distances are bounded ratios, so runaway prototypes stay finite: they just leave the data behind.
        limit = 50**2 * (objective.variances.sum() + np.vecdot(start.prototypes, start.prototypes).max())
        for _ in range(epochs):
            memory.epoch += 1
            cost = self._epoch(objective, data, parameters, memory, rng.permutation(len(y)))
            if not np.vecdot(parameters.prototypes, parameters.prototypes).max() < limit:
                raise self._diverged(self._rate_names[0], memory)
            observe(cost, parameters)
        return parameters

    def _diverged(self, name: str, memory: Memory) -> InputError:
        """The error that blames the rate of this name."""
        return InputError(
            f"Training diverged in epoch {memory.epoch}: {name}={getattr(self, name)} is too large for this data. "
            "Lower it, or use solver='lbfgs', which has no rates."
        )

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _epoch(self, objective: Objective, data: Chunk, parameters: Parameters, memory: Memory, order: Array) -> float:
        """Update the parameters in place, from rows whose weights average 1. Returns the mean cost of the steps."""
        raise NotImplementedError
