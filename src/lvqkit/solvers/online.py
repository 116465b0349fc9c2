"""Training one row at a time, by the rules of Schneider et al. (2008)."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count, check_number
from lvqkit._base.errors import InputError
from lvqkit.core.losses.margin import ACTIVATIONS, MarginLoss
from lvqkit.core.objective import Objective, Parameters
from lvqkit.core.penalties.log_det import LogDet
from lvqkit.core.rows import Chunk
from lvqkit.solvers.stochastic import Memory, StochasticSolver

_VECTOR = 8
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
        compiled = isinstance(objective.loss, MarginLoss) and isinstance(objective.penalty, LogDet)
        if not (compiled and objective.metric.kernel):
            raise InputError(
                "The online solver's steps are compiled for squared distances with the margin loss and the "
                "log-determinant penalty, and fit no other model. Use solver='minibatch' or 'lbfgs'."
            )

    def _epoch(self, objective: Objective, data: Chunk, parameters: Parameters, memory: Memory, order: Array) -> float:
        try:
            from lvqkit.solvers import kernels
        except ImportError:
            remedy = "Install it, as with conda install numba, or use solver='minibatch'."
            raise InputError(f"The online solver needs Numba, which is not installed. {remedy}") from None

        prototypes, omega, _ = parameters
        metric, margin, penalty, t = objective.metric, objective.loss, objective.penalty, memory.epoch
        assert isinstance(margin, MarginLoss) and isinstance(penalty, LogDet)
        eta = penalty.strength(len(omega)) * metric.learned
        adapts = metric.learned and t >= self.metric_start
        rates = (
            self.prototype_rate / (1 + self.decay * (t - 1)),
            self.metric_rate / (1 + self.decay * (t - self.metric_start)) if adapts else 0.0,
            eta,
        )
        loss = (ACTIVATIONS.index(margin.activation), float(margin.beta), float(margin.negligible))
        steps, extras = kernels.diagonal_steps, []
        work = len(prototypes) * omega[0].size
        if metric.kernel != "diagonal":
            steps = kernels.matrix_steps
            extras = [metric.matrix_of(len(prototypes)), metric.kernel == "symmetric", float(self.inverse_tol)]
            work += omega.size * len(omega[0]) // 16 if eta else 0
        # The compiled loops run half again as fast on whole vectors, and columns of zeros stay zeros.
        width = prototypes.shape[1]
        spare = -width % _VECTOR if metric.kernel == "matrix" and width > _VECTOR else 0
        if spare:
            data, prototypes, omega = (
                data._replace(X=_padded(data.X, spare)),
                *(_padded(one, spare) for one in parameters[:2]),
            )
        length = max(16, int(_WORK_PER_CALL / work))
        cost, n_wild = 0.0, 0
        for first in range(0, len(order), length):
            rows = order[first : first + length]
            try:
                part = steps(tuple(data), rows, prototypes, objective.prototype_classes, omega, loss, rates, *extras)
            except np.linalg.LinAlgError:
                n_wild = len(order)
                break
            cost, n_wild = cost + part[0], n_wild + part[1]
        parameters.prototypes[:], parameters.omega[:] = prototypes[:, :width], omega[..., :width]
        prototypes, omega, _ = parameters
        if n_wild > max(2, len(order) / 10) or not np.isfinite(omega.sum()):
            # An overflow in one spreads to the other within a step, so the larger rate takes the blame.
            raise self._diverged(int(np.abs(prototypes).max() < 1e100 or rates[1] > rates[0]), memory)
        return cost / len(order) + (penalty(metric, omega)[0] if eta else 0.0)


def _padded(array: Array, spare: int) -> Array:
    return np.concatenate((array, np.zeros((*array.shape[:-1], spare))), axis=-1)
