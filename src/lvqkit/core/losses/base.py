"""The protocol of a loss."""

from abc import abstractmethod
from typing import Protocol

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError


class Loss(Protocol):
    """The cost of the rows' distances to the prototypes. A new loss writes `__call__`.

    Examples
    --------
    >>> import numpy as np
    >>> from lvqkit.parts import MarginLoss
    >>> MarginLoss("identity", 1)(np.array([[1.0, 3.0]]), np.array([0, 1]), np.array([0]), np.ones(1))
    (-0.5, array([[ 0.375, -0.125]]))
    """

    # Whether it reads distances as log-odds. Training then learns their scale, and an offset for each prototype.
    has_scale: bool = False

    @abstractmethod
    def __call__(self, distances: Array, prototype_classes: Array, y: Array, weight: Array) -> tuple[float, Array]:
        """The weighted sum over the rows, and its derivative by each distance.

        Parameters
        ----------
        distances : ndarray of shape (n_rows, n_prototypes)
            The prototypes are in class order.
        prototype_classes, y : ndarray of int
            The class index of each prototype, and of each row.
        weight : ndarray of shape (n_rows,)

        Returns
        -------
        value : float
        slopes : ndarray, shaped as distances
        """

    def of_winners(self, d_right: Array, d_wrong: Array) -> Array:
        """Each row's loss, from its distances to the nearest prototype of its class and of another.

        Parameters
        ----------
        d_right, d_wrong : ndarray

        Returns
        -------
        ndarray
        """
        raise InputError(f"{type(self).__name__} does not say what a row's two winners cost, as panels need.")
