"""Training one row at a time, by the rules of Schneider et al. (2008)."""

from types import ModuleType

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count, check_number
from lvqkit._base.errors import InputError
from lvqkit.core.losses.margin import ACTIVATIONS, MarginLoss
from lvqkit.core.objective import Objective, Parameters
from lvqkit.core.penalties.log_det import LogDet
from lvqkit.core.rows import Chunk
from lvqkit.solvers.stochastic import Memory, StochasticSolver

_VECTOR = 8  # numbers that the processor works on at once
_WORK_PER_CALL = 2e7  # products; Ctrl-C is seen only between calls of compiled code


class Online(StochasticSolver):
    """Stochastic gradient steps on single rows, compiled on first use.

    In epoch t a rate α is α / (1 + decay·(t − τ)), where τ is 1 for the prototypes and `metric_start` for the metric.

    Parameters
    ----------
    epochs : int, default=100
    prototype_rate : float, default=0.02
    metric_rate : float, default=0.001
    decay : float, default=0.02
    metric_start : int, default=1
        The first epoch, counted from 1, in which the metric adapts.
    inverse_tol : float, default=0.05
        The penalty needs the pseudo-inverse of Ω, which is reused until it may be off by this share.
        0 computes it at every step.

    Examples
    --------
    >>> from lvqkit import GMLVQ
    >>> from lvqkit.solvers import Online
    >>> model = GMLVQ(solver=Online(epochs=200, metric_start=50), random_state=0)
    >>> model.set_params(solver__metric_rate=0.0005).solver
    Online(epochs=200, metric_rate=0.0005, metric_start=50)
    """

    _rate_names = ("prototype_rate", "metric_rate")

    def __init__(
        self,
        epochs: int = 100,
        prototype_rate: float = 0.02,
        metric_rate: float = 0.001,
        decay: float = 0.02,
        metric_start: int = 1,
        inverse_tol: float = 0.05,
    ) -> None:
        self.epochs = epochs
        self.prototype_rate = prototype_rate
        self.metric_rate = metric_rate
        self.decay = decay
        self.metric_start = metric_start
        self.inverse_tol = inverse_tol

    def _check_settings(self) -> None:
        for name in ("prototype_rate", "metric_rate", "decay", "inverse_tol"):
            check_number(name, getattr(self, name))
        check_count("metric_start", self.metric_start, 0)

    def check(self, objective: Objective) -> None:
        has_compiled_cost = isinstance(objective.loss, MarginLoss) and isinstance(objective.penalty, LogDet)
        if not (has_compiled_cost and objective.metric.kernel):
            raise InputError(
                "The online solver's steps are compiled for squared distances with the margin loss and the "
                "log-determinant penalty, and fit no other model. Use solver='minibatch' or 'lbfgs'."
            )

    def _epoch(self, objective: Objective, data: Chunk, parameters: Parameters, memory: Memory, order: Array) -> float:
        metric = objective.metric
        penalty = objective.penalty
        assert isinstance(penalty, LogDet)
        prototypes, omega, _ = parameters
        prototype_rate = self.prototype_rate / (1 + self.decay * (memory.epoch - 1))
        metric_rate = 0.0
        if metric.learned and memory.epoch >= self.metric_start:
            metric_rate = self.metric_rate / (1 + self.decay * (memory.epoch - self.metric_start))
        eta = penalty.strength(len(omega)) if metric.learned else 0.0

        total_loss, n_wild = self._steps(objective, data, parameters, order, (prototype_rate, metric_rate, eta))
        if n_wild > max(2, len(order) / 10) or not np.isfinite(omega.sum()):
            # An overflow in one spreads to the other within a step, so the larger rate takes the blame.
            blames_metric = np.abs(prototypes).max() < 1e100 or metric_rate > prototype_rate
            raise self._diverged("metric_rate" if blames_metric else "prototype_rate", memory)
        penalty_value = penalty(metric, omega)[0] if eta else 0.0
        return total_loss / len(order) + penalty_value

    def _steps(
        self, objective: Objective, data: Chunk, parameters: Parameters, order: Array, rates: tuple[float, float, float]
    ) -> tuple[float, int]:
        """Take a compiled step for each row in `order`, in place. Returns the summed loss and the number of wild steps.

        `rates` holds those of the prototypes and of the metric, and η.
        """
        kernels = _kernels()
        metric = objective.metric
        margin = objective.loss
        assert isinstance(margin, MarginLoss)
        loss = (ACTIVATIONS.index(margin.activation), float(margin.beta), float(margin.negligible))
        prototypes, omega, _ = parameters
        _, _, eta = rates

        work_a_row = len(prototypes) * omega[0].size
        if metric.kernel == "diagonal":
            kernel = kernels.diagonal_steps
            extras = []
        else:
            kernel = kernels.matrix_steps
            extras = [metric.matrix_of(len(prototypes)), metric.kernel == "symmetric", float(self.inverse_tol)]
            if eta:  # for the pseudo-inverses
                work_a_row += omega.size * len(omega[0]) // 16
        rows_a_call = max(16, int(_WORK_PER_CALL / work_a_row))

        # The compiled loops run half again as fast on whole vectors, and columns of zeros stay zeros.
        width = prototypes.shape[1]
        n_spare = -width % _VECTOR
        if metric.kernel == "matrix" and width > _VECTOR and n_spare:
            data = data._replace(X=_padded(data.X, n_spare))
            prototypes = _padded(prototypes, n_spare)
            omega = _padded(omega, n_spare)

        total_loss = 0.0
        n_wild = 0
        for first in range(0, len(order), rows_a_call):
            rows = order[first : first + rows_a_call]
            try:
                loss_of_rows, n_wild_of_rows = kernel(
                    tuple(data), rows, prototypes, objective.prototype_classes, omega, loss, rates, *extras
                )
            except np.linalg.LinAlgError:
                n_wild = len(order)
                break
            total_loss += loss_of_rows
            n_wild += n_wild_of_rows
        parameters.prototypes[:] = prototypes[:, :width]
        parameters.omega[:] = omega[..., :width]
        return total_loss, n_wild


def _kernels() -> ModuleType:
    """The module of compiled loops. It is imported on first use, since no other solver needs Numba."""
    try:
        from lvqkit.solvers import kernels
    except ImportError:
        remedy = "Install it, as with conda install numba, or use solver='minibatch'."
        raise InputError(f"The online solver needs Numba, which is not installed. {remedy}") from None
    return kernels


def _padded(array: Array, n_spare: int) -> Array:
    """The array with so many columns of zeros appended."""
    return np.concatenate((array, np.zeros((*array.shape[:-1], n_spare))), axis=-1)
