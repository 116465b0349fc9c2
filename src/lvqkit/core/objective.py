"""The training cost and its gradient, as one sum over blocks of rows."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.decision import LinearLink, Link, PowerLink
from lvqkit.core.losses.base import Loss
from lvqkit.core.metrics.base import Metric, normalized, through_scaling
from lvqkit.core.model import Model
from lvqkit.core.penalties.base import Penalty
from lvqkit.core.rows import Chunk, Rows, Sums


class Parameters(NamedTuple):
    """What training adapts, or a gradient by it."""

    prototypes: Array
    omega: Array
    offsets: Array = np.zeros(0)  # of the prototypes, for a loss with a scale

    def flatten(self) -> Array:
        return np.concatenate((self.prototypes.ravel(), self.omega.ravel(), self.offsets))

    def shaped(self, vector: Array) -> "Parameters":
        """A flat vector, cut into the shapes of these parameters."""
        cut, end = self.prototypes.size, self.prototypes.size + self.omega.size
        return Parameters(
            vector[:cut].reshape(self.prototypes.shape), vector[cut:end].reshape(self.omega.shape), vector[end:]
        )


@dataclass(frozen=True)
class Objective:
    """The mean loss plus the penalty, on rows in training coordinates whose weights sum to 1."""

    rows: Rows
    metric: Metric
    loss: Loss
    penalty: Penalty
    prototype_classes: Array
    variances: Array  # of the rows about the origin, along each coordinate
    monotone: bool = field(default=False, kw_only=True)

    def __call__(self, parameters: Parameters) -> tuple[float, Parameters]:
        """The cost after scaling each Ω to trace Λ = 1, and its gradient through that scaling."""
        value, gradient = self.at_unit_trace(Parameters(parameters.prototypes, normalized(parameters.omega)))
        return value, Parameters(gradient.prototypes, through_scaling(parameters.omega, gradient.omega))

    def at_unit_trace(self, parameters: Parameters) -> tuple[float, Parameters]:
        """The cost, and its gradient as the 2008 report writes it: with no regard to the scaling."""
        value, by_prototype, by_omega, _ = self.rows.sum(
            block_cost, self.metric, self.loss, self.prototype_classes, parameters
        )
        if self.metric.learned:
            penalty, by_penalty = self.penalty(self.metric, parameters.omega)
            value, by_omega = value + penalty, by_omega + by_penalty
        return value, Parameters(by_prototype, self.metric.constrained(by_omega))

    def step_scales(self, parameters: Parameters) -> Parameters:
        """A rough inverse curvature for each parameter."""
        prototypes, omega, _ = parameters
        by_prototype, by_omega = self.metric.step_scales(self.variances)
        by_prototype *= len(prototypes) / max(2, len(omega))
        return Parameters(np.full(prototypes.shape, by_prototype), np.broadcast_to(by_omega, omega.shape))

    def started(self, prototypes: Array, omega: Array) -> tuple["Objective", Parameters]:
        """The objective and the parameters for a start from these prototypes and this Ω of trace 1."""
        return self, Parameters(prototypes, omega)

    def moved(self, omega: Array, step: Array) -> Array:
        """Ω after a step that is given for trace 1."""
        return normalized(omega - step)

    def link(self, parameters: Parameters) -> Link:
        """Before any calibration."""
        return LinearLink() if self.monotone else PowerLink()

    def resumed(self, model: Model) -> Parameters:
        return Parameters(model.prototypes, model.omega)


def block_cost(block: Chunk, metric: Metric, loss: Loss, prototype_classes: Array, parameters: Parameters) -> Sums:
    """The loss, and its gradient by each part of the parameters."""
    X, offsets = block.X, parameters.offsets
    prototypes, omega = parameters.prototypes.astype(X.dtype, copy=False), parameters.omega.astype(X.dtype, copy=False)
    distances = metric.distances(X, prototypes, omega)
    value, slopes = loss(distances - offsets if loss.has_scale else distances, prototype_classes, block.y, block.weight)
    by_prototype, by_omega = metric.gradients(X, prototypes, omega, slopes.astype(X.dtype, copy=False))
    by_offset = -np.ones(len(X)) @ slopes if loss.has_scale else offsets
    return value, by_prototype.astype(float, copy=False), by_omega.astype(float, copy=False), by_offset
