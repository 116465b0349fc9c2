"""The training cost and its gradient, as one sum over chunks of rows."""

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
    """The parameters that training adapts, or a gradient by them."""

    prototypes: Array  # prototypes x dimensions
    omega: Array  # a stack of one Ω for each matrix, in the metric's form
    offsets: Array = np.zeros(0)  # of the prototypes, for a loss with a scale

    def flatten(self) -> Array:
        return np.concatenate((self.prototypes.ravel(), self.omega.ravel(), self.offsets))

    def shaped(self, vector: Array) -> "Parameters":
        """A flat vector, cut into the shapes of these parameters."""
        omega_start = self.prototypes.size
        offsets_start = omega_start + self.omega.size
        prototypes = vector[:omega_start].reshape(self.prototypes.shape)
        omega = vector[omega_start:offsets_start].reshape(self.omega.shape)
        return Parameters(prototypes, omega, vector[offsets_start:])


@dataclass(frozen=True)
class Objective:
    """The cost Σ_i weight_i loss_i + penalty(Ω), on rows in training coordinates whose weights sum to 1.

    With the default parts that is the weighted mean of φ(μ), less (η/2) ln det(ΩΩᵀ) (Schneider et al. 2008). Here and
    in the metrics, `by_x` is the gradient by x, and has its shape.
    """

    rows: Rows
    metric: Metric
    loss: Loss
    penalty: Penalty
    prototype_classes: Array
    variances: Array  # of the rows about the origin, along each coordinate
    monotone: bool = field(default=False, kw_only=True)  # whether the log-odds are to be linear in the distances

    def __call__(self, parameters: Parameters) -> tuple[float, Parameters]:
        """The cost after scaling each Ω to trace Λ = 1, and its gradient through that scaling."""
        value, gradient = self.at_unit_trace(Parameters(parameters.prototypes, normalized(parameters.omega)))
        return value, Parameters(gradient.prototypes, through_scaling(parameters.omega, gradient.omega))

    def at_unit_trace(self, parameters: Parameters) -> tuple[float, Parameters]:
        """The cost, and its gradient as the 2008 report writes it: with no regard to the scaling."""
        value, by_prototype, by_omega, _ = self.rows.sum(
            chunk_cost, self.metric, self.loss, self.prototype_classes, parameters
        )
        if self.metric.learned:
            penalty, penalty_gradient = self.penalty(self.metric, parameters.omega)
            value = value + penalty
            by_omega = by_omega + penalty_gradient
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
        """The link of a model with these parameters, before any calibration."""
        return LinearLink() if self.monotone else PowerLink()

    def resumed(self, model: Model) -> Parameters:
        """A fitted model's parameters, from which training can go on."""
        return Parameters(model.prototypes, model.omega)


def chunk_cost(chunk: Chunk, metric: Metric, loss: Loss, prototype_classes: Array, parameters: Parameters) -> Sums:
    """A chunk's loss, and its gradients by the prototypes, by Ω and by the offsets.

    By the chain rule: the loss gives the slopes s_ik = ∂loss/∂d_ik, and the metric Σ_ik s_ik ∂d_ik/∂(w, Ω). An offset
    is subtracted from its prototype's distances, so its gradient is −Σ_i s_ik. The work has the rows' precision.
    """
    X = chunk.X
    prototypes = parameters.prototypes.astype(X.dtype, copy=False)
    omega = parameters.omega.astype(X.dtype, copy=False)
    distances = metric.distances(X, prototypes, omega)
    if loss.has_scale:
        distances = distances - parameters.offsets
    value, slopes = loss(distances, prototype_classes, chunk.y, chunk.weight)
    by_prototype, by_omega = metric.gradients(X, prototypes, omega, slopes.astype(X.dtype, copy=False))
    by_offset = -np.ones(len(X)) @ slopes if loss.has_scale else parameters.offsets  # there are none without a scale
    return value, by_prototype.astype(float, copy=False), by_omega.astype(float, copy=False), by_offset
