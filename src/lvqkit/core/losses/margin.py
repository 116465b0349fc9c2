"""The GLVQ loss."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.losses.base import Loss

ACTIVATIONS = ("identity", "sigmoid", "softplus", "swish")


@dataclass(frozen=True)
class MarginLoss(Loss):
    """The loss of GLVQ: φ(μ), with μ = (d_J − d_K)/(d_J + d_K) from the nearest right and wrong prototypes.

    Parameters
    ----------
    activation : {"softplus", "identity", "sigmoid", "swish"}
        The function φ.
    beta : float
        Its steepness.
    negligible : float, default=1e-12
        A smaller d_J + d_K is rounding, and counts as zero.

    Examples
    --------
    >>> import numpy as np
    >>> from lvqkit.parts import MarginLoss
    >>> MarginLoss("identity", 1).of_winners(np.array([1.0]), np.array([3.0]))
    array([-0.5])
    """

    activation: str
    beta: float
    negligible: float = 1e-12

    def _margins(self, d_right: Array, d_wrong: Array) -> tuple[Array, Array]:
        """μ, and the inverse of d_J + d_K; both are 0 where that sum is."""
        total = np.add(d_right, d_wrong, dtype=float)
        inverse = 1.0 / np.where(total > self.negligible, total, np.inf)
        return (d_right - d_wrong) * inverse, inverse

    def _activate(self, mu: Array) -> tuple[Array, Array]:
        """φ(μ) and φ′(μ)."""
        if self.activation == "identity":
            return mu, np.ones_like(mu)
        scaled = self.beta * mu
        decay = np.exp(-np.abs(scaled))
        sigmoid = np.where(scaled > 0, 1.0, decay) / (1.0 + decay)
        if self.activation == "softplus":
            return (np.maximum(scaled, 0.0) + np.log1p(decay)) / self.beta, sigmoid
        slope = self.beta * sigmoid * (1.0 - sigmoid)
        if self.activation == "sigmoid":
            return sigmoid, slope
        return mu * sigmoid, sigmoid + mu * slope

    def of_winners(self, d_right: Array, d_wrong: Array) -> Array:
        return self._activate(self._margins(d_right, d_wrong)[0])[0]

    def __call__(self, distances: Array, prototype_classes: Array, y: Array, weight: Array) -> tuple[float, Array]:
        """The weighted sum of φ(μ), and its derivative by each distance."""
        right, wrong = _winners(distances, prototype_classes, y)
        d_right, d_wrong = distances.take(right), distances.take(wrong)
        mu, inverse = self._margins(d_right, d_wrong)
        values, slope = self._activate(mu)
        common = 2 * weight * slope * inverse * inverse
        slopes = np.zeros(distances.size, dtype=distances.dtype)
        slopes[right] = common * d_wrong
        slopes[wrong] = -common * d_right
        return float(weight @ values), slopes.reshape(distances.shape)


def _winners(distances: Array, prototype_classes: Array, y: Array) -> tuple[Array, Array]:
    """Flat indices of each row's nearest prototype of its own class and of another. Prototypes are in class order."""
    n_rows, n_prototypes = distances.shape
    first = np.arange(0, n_rows * n_prototypes, n_prototypes)
    if n_prototypes == 2:
        second_is_right = y == prototype_classes[1]
        return first + second_is_right, first + ~second_is_right
    if prototype_classes[-1] == n_prototypes - 1:
        others = distances.copy()
        others.put(right := first + y, np.inf)
        return right, first + others.argmin(axis=1)
    same = y[:, None] == prototype_classes
    return (
        first + np.where(same, distances, np.inf).argmin(axis=1),
        first + np.where(same, np.inf, distances).argmin(axis=1),
    )
