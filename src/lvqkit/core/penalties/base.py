"""The protocols of a smooth penalty, and of one with kinks."""

from abc import abstractmethod
from typing import Protocol

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import Metric


class Penalty(Protocol):
    """A term of the cost that depends on Ω, and not on the data. A new penalty writes `__call__`.

    Examples
    --------
    >>> import numpy as np
    >>> from lvqkit.parts import LogDet, Matrix
    >>> LogDet(1.0)(Matrix(), np.array([[[1.0, 0.0], [0.0, 0.0]]]))[0]
    inf
    """

    @abstractmethod
    def __call__(self, metric: Metric, omega: Array) -> tuple[float, Array]:
        """The value for a stack of Ω, each with trace Λ = 1, and its gradient.

        Parameters
        ----------
        metric : Metric
        omega : ndarray of shape (n_matrices, rank, dimensions)

        Returns
        -------
        value : float
        gradient : ndarray, shaped as omega
        """


class ProximalPenalty(Protocol):
    """A penalty with kinks. It has no gradient there, and only a proximal solver can use it."""

    def value(self, omega: Array) -> float: ...

    def step(self, omega: Array, length: float) -> tuple[Array, float]:
        """The proximal operator: the Ω′ with the least penalty(Ω′) + ‖Ω′ − Ω‖² / (2 length), and its penalty."""
