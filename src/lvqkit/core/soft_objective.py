"""The cost for a loss with a scale: Ω keeps its size, and each prototype has an offset."""

from dataclasses import dataclass, replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.decision import MixtureLink, mixture_logits
from lvqkit.core.metrics.base import Metric, normalized, per_matrix_sum, through_scaling
from lvqkit.core.model import Model
from lvqkit.core.objective import Objective, Parameters, chunk_cost
from lvqkit.core.rows import Chunk, LocalRows, Sums

_LIKELY_TRACE = 0.5  # what the prior on the scale prefers, for standardised features


@dataclass(frozen=True)
class SoftObjective(Objective):
    """The mean loss, the penalty on Ω at trace 1, and two priors that fade as rows are added.

    With M matrices and K prototypes, t_m = unit x trace Λ_m and t₀ = 0.5/M, the priors are

        (ridge/2) Σ_m (t_m − t₀ ln t_m)   and   (tether/2) Σ_k ‖w_k − anchor_k‖² / (K unit).

    The first keeps the scale finite on separable data, and above zero on noise. A small Ω could still give steep odds
    if the prototypes flew apart, so the second holds them near their `anchors`.
    """

    ridge: float = 0.0
    tether: float = 0.0
    unit: float = 1.0  # a typical distance along one feature
    anchors: Array | None = None

    def __call__(self, parameters: Parameters) -> tuple[float, Parameters]:
        """The whole cost and its gradient."""
        value, (by_prototype, by_omega, by_offset) = self.with_free_omega(parameters)
        if self.metric.learned:
            penalty, by_unit_omega = self.penalty(self.metric, normalized(parameters.omega))
            value = value + penalty
            by_omega = by_omega + through_scaling(parameters.omega, by_unit_omega)
        if self.anchors is not None:
            displacements = parameters.prototypes - self.anchors
            strength = self.tether / self.unit / len(self.anchors)
            value = value + strength * np.vdot(displacements, displacements) / 2
            by_prototype = by_prototype + strength * displacements
        return value, Parameters(by_prototype, self.metric.constrained(by_omega), by_offset)

    def with_free_omega(self, parameters: Parameters) -> tuple[float, Parameters]:
        """The loss plus the prior on the scale, and their gradient: the cost without the penalty and the tether."""
        omega = parameters.omega
        value, by_prototype, by_omega, by_offset = self.rows.sum(
            chunk_cost, self.metric.with_scale(), self.loss, self.prototype_classes, parameters
        )
        traces = self.unit * per_matrix_sum(omega * omega) + 1e-300
        likely_trace = _LIKELY_TRACE / len(omega)
        prior = self.ridge / 2 * float((traces - likely_trace * np.log(traces)).sum())
        prior_gradient = self.ridge * self.unit * (1 - likely_trace / traces) * omega
        return value + prior, Parameters(by_prototype, by_omega + prior_gradient, by_offset)

    def on_rows(self, rows: Array) -> "SoftObjective":
        """The objective on some of the rows, whose weights again sum to 1."""
        X, y, weight = (part[rows] for part in self.rows.gather())
        return replace(self, rows=LocalRows.split(Chunk(X, y, weight / weight.sum())))

    def on_columns(self, mask: Array) -> "SoftObjective":
        """The objective on the columns in a mask."""
        if mask.all():
            return self
        return replace(self, rows=self.rows.map(_on_columns, mask), variances=self.variances[mask])

    def step_scales(self, parameters: Parameters) -> Parameters:
        by_prototype, by_omega, _ = super().step_scales(parameters)
        traces = per_matrix_sum(parameters.omega**2)
        n_prototypes = len(by_prototype)
        by_offset = np.full(n_prototypes, float(n_prototypes))
        return Parameters(by_prototype, by_omega * traces, by_offset)

    def started(self, prototypes: Array, omega: Array) -> tuple["SoftObjective", Parameters]:
        """Start at the scale where a row's distances differ by about 1, and with offsets for the classes' shares."""
        variance, mean, shares = self.rows.sum(_start_sums, self.metric, self.prototype_classes, prototypes, omega)
        trace = 1 / max(np.sqrt(variance), 1e-3 * mean, 1e-12 * self.unit)
        share_a_prototype = np.maximum(shares, 1e-6) / np.bincount(self.prototype_classes)
        offsets = np.log(share_a_prototype)[self.prototype_classes]
        start = Parameters(prototypes, np.sqrt(trace) * omega, offsets - offsets.mean())
        return replace(self, anchors=prototypes), start

    def moved(self, omega: Array, step: Array) -> Array:
        return omega - step * np.sqrt(per_matrix_sum(omega * omega))

    def logits(self, Z: Array, parameters: Parameters) -> Array:
        """The mixture's logits for rows in training coordinates, rows x classes."""
        distances = self.metric.with_scale().distances(Z, parameters.prototypes, parameters.omega)
        return mixture_logits(distances - parameters.offsets, self.prototype_classes)

    def link(self, parameters: Parameters) -> MixtureLink:
        """The learned link. A model holds each Ω at trace 1, so the traces become the link's scales."""
        traces = per_matrix_sum(parameters.omega**2).ravel()
        matrix_of = self.metric.matrix_of(len(parameters.offsets))
        return MixtureLink(traces[matrix_of], parameters.offsets.copy())

    def resumed(self, model: Model) -> Parameters:
        """A fitted model's parameters, with the link's scales moved back into Ω."""
        scales, offsets = model.link.terms(len(model.prototypes))
        first_of_matrix = np.unique(model.matrix_of, return_index=True)[1]
        omega = (model.omega.T * np.sqrt(scales[first_of_matrix])).T
        return Parameters(model.prototypes, omega, offsets)


def _on_columns(chunk: Chunk, mask: Array) -> Chunk:
    return chunk._replace(X=chunk.X.compress(mask, axis=1))


def _start_sums(chunk: Chunk, metric: Metric, prototype_classes: Array, prototypes: Array, omega: Array) -> Sums:
    """The weighted sums of the variance and of the mean of a row's distances, and each class's weight."""
    distances = metric.distances(chunk.X, prototypes, omega)
    shares = np.bincount(chunk.y, chunk.weight, prototype_classes[-1] + 1)
    return chunk.weight @ distances.var(axis=1), chunk.weight @ distances.mean(axis=1), shares
