"""The cost for a loss with a scale: Ω keeps its size, and each prototype has an offset."""

from dataclasses import dataclass, replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.decision import MixtureLink, mixture_logits
from lvqkit.core.metrics.base import Metric, normalized, per_matrix_sum, through_scaling
from lvqkit.core.model import Model
from lvqkit.core.objective import Objective, Parameters, block_cost
from lvqkit.core.rows import Chunk, LocalRows, Sums

_LIKELY_TRACE = 0.5  # what the prior on the scale prefers, for standardised features


@dataclass(frozen=True)
class SoftObjective(Objective):
    """The mean loss, the penalty on Ω at trace 1, and two priors that fade as rows are added.

    `ridge` keeps the scale finite on separable data, and above zero on noise. A small Ω could still give steep odds
    if the prototypes flew apart, so `tether` holds them near their `anchors`.
    """

    ridge: float = 0.0
    tether: float = 0.0
    unit: float = 1.0  # a typical distance along one feature
    anchors: Array | None = None

    def __call__(self, parameters: Parameters) -> tuple[float, Parameters]:
        value, (by_prototype, by_omega, by_offset) = self.with_free_omega(parameters)
        if self.metric.learned:
            penalty, by_unit = self.penalty(self.metric, normalized(parameters.omega))
            value, by_omega = value + penalty, by_omega + through_scaling(parameters.omega, by_unit)
        if self.anchors is not None:
            strayed, strength = parameters.prototypes - self.anchors, self.tether / self.unit / len(self.anchors)
            value, by_prototype = value + strength * np.vdot(strayed, strayed) / 2, by_prototype + strength * strayed
        return value, Parameters(by_prototype, self.metric.constrained(by_omega), by_offset)

    def with_free_omega(self, parameters: Parameters) -> tuple[float, Parameters]:
        """The loss and the prior on the scale alone."""
        omega, metric = parameters.omega, self.metric.with_scale()
        value, by_prototype, by_omega, by_offset = self.rows.sum(
            block_cost, metric, self.loss, self.prototype_classes, parameters
        )
        traces, likely = self.unit * per_matrix_sum(omega * omega) + 1e-300, _LIKELY_TRACE / len(omega)
        value += self.ridge / 2 * float((traces - likely * np.log(traces)).sum())
        return value, Parameters(
            by_prototype, by_omega + self.ridge * self.unit * (1 - likely / traces) * omega, by_offset
        )

    def on_rows(self, rows: Array) -> "SoftObjective":
        X, y, weight = (part[rows] for part in self.rows.gather())
        return replace(self, rows=LocalRows.split(Chunk(X, y, weight / weight.sum())))

    def on_columns(self, mask: Array) -> "SoftObjective":
        return (
            self if mask.all() else replace(self, rows=self.rows.map(_on_columns, mask), variances=self.variances[mask])
        )

    def step_scales(self, parameters: Parameters) -> Parameters:
        by_prototype, by_omega, _ = super().step_scales(parameters)
        traces = per_matrix_sum(parameters.omega**2)
        return Parameters(by_prototype, by_omega * traces, np.full(len(by_prototype), float(len(by_prototype))))

    def started(self, prototypes: Array, omega: Array) -> tuple["SoftObjective", Parameters]:
        """At the scale where a row's distances differ by about 1, and with offsets for the classes' shares."""
        spread, typical, shares = self.rows.sum(_start_sums, self.metric, self.prototype_classes, prototypes, omega)
        trace = 1 / max(np.sqrt(spread), 1e-3 * typical, 1e-12 * self.unit)
        offsets = np.log(np.maximum(shares, 1e-6) / np.bincount(self.prototype_classes))[self.prototype_classes]
        return replace(self, anchors=prototypes), Parameters(
            prototypes, np.sqrt(trace) * omega, offsets - offsets.mean()
        )

    def moved(self, omega: Array, step: Array) -> Array:
        return omega - step * np.sqrt(per_matrix_sum(omega * omega))

    def logits(self, Z: Array, parameters: Parameters) -> Array:
        distances = self.metric.with_scale().distances(Z, parameters.prototypes, parameters.omega)
        return mixture_logits(distances - parameters.offsets, self.prototype_classes)

    def link(self, parameters: Parameters) -> MixtureLink:
        traces = per_matrix_sum(parameters.omega**2).ravel()
        return MixtureLink(traces[self.metric.matrix_of(len(parameters.offsets))], parameters.offsets.copy())

    def resumed(self, model: Model) -> Parameters:
        scales, offsets = model.link.terms(len(model.prototypes))
        traces = scales[np.unique(model.matrix_of, return_index=True)[1]]
        return Parameters(model.prototypes, (model.omega.T * np.sqrt(traces)).T, offsets)


def _on_columns(block: Chunk, mask: Array) -> Chunk:
    return block._replace(X=block.X.compress(mask, axis=1))


def _start_sums(block: Chunk, metric: Metric, prototype_classes: Array, prototypes: Array, omega: Array) -> Sums:
    distances = metric.distances(block.X, prototypes, omega)
    shares = np.bincount(block.y, block.weight, prototype_classes[-1] + 1)
    return block.weight @ distances.var(axis=1), block.weight @ distances.mean(axis=1), shares
