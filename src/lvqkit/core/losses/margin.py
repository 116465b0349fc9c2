"""The loss of generalised LVQ (Sato and Yamada 1996)."""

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
        The function φ: ln(1 + exp(βμ))/β, μ, σ(βμ) or μσ(βμ), where σ is the logistic function.
    beta : float
        Its steepness β.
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
        """μ and 1/(d_J + d_K). Both are 0 where that sum is negligible."""
        total = np.add(d_right, d_wrong, dtype=float)
        inverse = 1.0 / np.where(total > self.negligible, total, np.inf)
        return (d_right - d_wrong) * inverse, inverse

    def _activate(self, mu: Array) -> tuple[Array, Array]:
        """φ(μ) and φ′(μ)."""
        if self.activation == "identity":
            return mu, np.ones_like(mu)
        scaled = self.beta * mu
        decay = np.exp(-np.abs(scaled))  # never overflows
        sigmoid = np.where(scaled > 0, 1.0, decay) / (1.0 + decay)
        if self.activation == "softplus":
            return (np.maximum(scaled, 0.0) + np.log1p(decay)) / self.beta, sigmoid
        sigmoid_slope = self.beta * sigmoid * (1.0 - sigmoid)
        if self.activation == "sigmoid":
            return sigmoid, sigmoid_slope
        return mu * sigmoid, sigmoid + mu * sigmoid_slope

    def of_winners(self, d_right: Array, d_wrong: Array) -> Array:
        mu, _ = self._margins(d_right, d_wrong)
        losses, _ = self._activate(mu)
        return losses

    def __call__(self, distances: Array, prototype_classes: Array, y: Array, weight: Array) -> tuple[float, Array]:
        """The weighted sum of φ(μ), and its derivative by each distance.

        ∂φ/∂d_J = 2φ′(μ) d_K/(d_J + d_K)² and ∂φ/∂d_K = −2φ′(μ) d_J/(d_J + d_K)². The row's other slopes are 0.
        """
        right, wrong = _winners(distances, prototype_classes, y)
        d_right = distances.take(right)
        d_wrong = distances.take(wrong)
        mu, inverse_total = self._margins(d_right, d_wrong)
        losses, by_mu = self._activate(mu)
        factor = 2 * weight * by_mu * inverse_total * inverse_total
        slopes = np.zeros(distances.size, dtype=distances.dtype)
        slopes[right] = factor * d_wrong
        slopes[wrong] = -factor * d_right
        return float(weight @ losses), slopes.reshape(distances.shape)


def _winners(distances: Array, prototype_classes: Array, y: Array) -> tuple[Array, Array]:
    """Flat indices of each row's nearest prototype of its own class and of another. Prototypes are in class order."""
    n_rows, n_prototypes = distances.shape
    row_starts = np.arange(0, n_rows * n_prototypes, n_prototypes)
    if n_prototypes == 2:
        right = (y == prototype_classes[1]).astype(np.intp)
        wrong = 1 - right
    elif prototype_classes[-1] == n_prototypes - 1:  # one prototype a class
        right = y
        to_others = distances.copy()
        to_others.put(row_starts + right, np.inf)
        wrong = to_others.argmin(axis=1)
    else:
        is_right = y[:, None] == prototype_classes
        right = np.where(is_right, distances, np.inf).argmin(axis=1)
        wrong = np.where(is_right, np.inf, distances).argmin(axis=1)
    return row_starts + right, row_starts + wrong
