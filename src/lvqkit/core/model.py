"""A fitted model, frozen. It predicts with NumPy alone."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.decision import Decision, Link, PowerLink, shifted, softmax
from lvqkit.core.metrics.base import Metric, Side
from lvqkit.core.preprocessing.base import Step
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import row_slices


@dataclass(frozen=True, eq=False)
class Model:
    """Prototypes (in class order) and Ω in training coordinates. Methods take rows in the data's units."""

    coordinates: Coordinates
    metric: Metric
    prototypes: Array
    prototype_classes: Array
    omega: Array
    link: Link = field(default_factory=PowerLink)
    reach: float = 0.0  # a row that is further than this from every prototype is unlike the training rows
    decision: Decision | None = None
    # For each class, log(its share in the mix that the probabilities are for / its weight in training).
    prior_shift: tuple[float, ...] | None = None

    @property
    def cutoff_probability(self) -> float | None:
        """The probability of the positive class from which it is named."""
        if self.decision is None:
            return None
        shifts = self.prior_shift or (0.0, 0.0)
        log_odds = self.decision.cutoff + shifts[self.decision.positive] - shifts[1 - self.decision.positive]
        return float(np.exp(-np.logaddexp(0.0, -log_odds)))

    @property
    def span(self) -> Span:
        return self.coordinates.span

    @property
    def n_matrices(self) -> int:
        return len(self.omega)

    @property
    def matrix_of(self) -> Array:
        return self.metric.matrix_of(len(self.prototypes))

    @property
    def is_monotone(self) -> bool:
        """Whether the odds between two classes never turn back as one feature grows."""
        is_straight = self.metric.is_quadratic and self.n_matrices == 1 and not isinstance(self.link, PowerLink)
        return is_straight and len(self.prototypes) == self.prototype_classes[-1] + 1

    def after(self, *steps: Step) -> "Model":
        """The model that takes rows as they were before these steps."""
        return replace(self, coordinates=self.coordinates.after(*steps))

    def on(self, kept: Array) -> "Model":
        return replace(self, coordinates=self.coordinates.on(kept))

    def distances(self, X: Array) -> Array:
        """From each row to each prototype."""
        return self._in_blocks(self._distances, X)

    def predict(self, X: Array) -> Array:
        """Class indices."""
        return self._in_blocks(lambda part: self._decisive(part).argmax(axis=1), X)

    def logits(self, X: Array) -> Array:
        """The largest is that of the predicted class."""
        return self._in_blocks(self._decisive, X)

    def probabilities(self, X: Array) -> Array:
        return self._in_blocks(self._probabilities, X)

    def is_far(self, X: Array) -> Array:
        """Whether a row's nearest prototype is over twice as far as that of 99% of the training rows."""
        return self._in_blocks(lambda part: self._distances(part).min(axis=1) > self.reach, X)

    def project(self, X: Array) -> Array:
        """Rows under the first matrix, with the leading direction first."""
        return self._in_blocks(lambda part: self.metric.project(self.coordinates.standardize(part), self.axes[0]), X)

    @cached_property
    def axes(self) -> Array:
        return self.metric.axes(self.omega, self.span)

    @cached_property
    def eigenvalues(self) -> Array:
        return self.metric.eigenvalues(self.omega)

    @cached_property
    def relevances(self) -> Array:
        """The diagonal of each Λ, of shape (matrices, features)."""
        return self.metric.relevances(self.omega, self.span)

    def relevance_matrices(self, features: Array | slice = slice(None)) -> Array:
        """Each Λ, or its part for some features."""
        return self.metric.as_matrices(self.metric.squared(self.axes[..., features]))

    def side(self, prototypes: Array) -> Side:
        """For the prototypes with these indices."""
        scales = self.link.terms(len(self.prototypes))[0][prototypes, None]
        return Side(self.span.expand(self.prototypes)[prototypes], self.matrix_of[prototypes], self.omega, scales)

    def _distances(self, X: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            distances = self.metric.distances(self.coordinates.encode(X), self.prototypes, self.omega)
        if not np.isfinite(distances).all():
            raise InputError("X holds infinity or values too large to square. Correct them, or mark them as missing.")
        return distances

    def _logits(self, X: Array) -> Array:
        return self.link.logits(self._distances(X), self.prototype_classes)

    def _decisive(self, X: Array) -> Array:
        return self.decision.from_cutoff(self._logits(X)) if self.decision else self._logits(X)

    def _probabilities(self, X: Array) -> Array:
        return softmax(self._logits(X) if self.prior_shift is None else shifted(self._logits(X), self.prior_shift))

    def _in_blocks(self, function: Callable[[Array], Array], X: Array) -> Array:
        first, *others = row_slices(*X.shape)
        head = function(X[first])
        result = np.empty((len(X), *head.shape[1:]), dtype=head.dtype)
        result[first] = head
        for rows in others:
            result[rows] = function(X[rows])
        return result


@dataclass(frozen=True)
class Projection(Step):
    """A model as an earlier step of another, as in a pipeline."""

    model: Model

    def apply(self, X: Array) -> Array:
        return self.model.project(X)
