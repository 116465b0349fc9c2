"""The loss of robust soft LVQ (Seo and Obermayer 2003)."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.losses.base import Loss

_OPPOSITE = np.array([1.0, -1.0])


@dataclass(frozen=True)
class SoftLoss(Loss):
    """The negative log-likelihood of a mixture: −ln Σ softmax_k(−d), summed over the prototypes k of the row's class.

    Its derivative by d_k is the prototype's posterior within the row's class, less its posterior among all prototypes.
    """

    has_scale = True

    def __call__(self, distances: Array, prototype_classes: Array, y: Array, weight: Array) -> tuple[float, Array]:
        if distances.shape[1] == 2:  # the usual case, in a third of the time: the loss is ln(1 + exp(d_J − d_K))
            sign = _OPPOSITE[y]
            gap = (distances @ _OPPOSITE) * sign
            losses = np.logaddexp(0.0, gap)
            wrong_posterior = -np.expm1(-losses)
            return float(weight @ losses), np.outer(wrong_posterior * sign * weight, _OPPOSITE)
        is_right = y[:, None] == prototype_classes
        minimum, posteriors = _soft_minimum(distances)
        class_minimum, class_posteriors = _soft_minimum(np.where(is_right, distances, np.inf))
        losses = class_minimum - minimum
        return float(weight @ losses), weight[:, None] * (class_posteriors - posteriors)


def _soft_minimum(distances: Array) -> tuple[Array, Array]:
    """−ln Σ exp(−d) for each row, and its derivative softmax(−d)."""
    least = distances.min(axis=1)
    odds = np.exp(least[:, None] - distances)
    total = odds @ np.ones(odds.shape[1])
    return least - np.log(total), odds / total[:, None]
