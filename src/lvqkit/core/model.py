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
from lvqkit.core.response import Response
from lvqkit.core.rows import row_slices


@dataclass(frozen=True, eq=False)
class Model:
    """Prototypes (in class order) and Ω in training coordinates. Methods take rows in the data's units."""

    coordinates: Coordinates
    metric: Metric
    prototypes: Array  # prototypes x dimensions
    prototype_classes: Array  # the class index of each
    omega: Array  # a stack of one Ω for each matrix, in the metric's form
    link: Link = field(default_factory=PowerLink)
    reach: float = 0.0  # a row that is further than this from every prototype is unlike the training rows
    decision: Decision | None = None
    # For each class, log(its share in the mix that the probabilities are for / its weight in training).
    prior_shift: tuple[float, ...] | None = None
    response: Response | None = None  # for an outcome that is no class. Each prototype then has a "class" of its own

    @property
    def outcome_kind(self) -> str:
        return "classes" if self.response is None else self.response.kind

    @property
    def cutoff_probability(self) -> float | None:
        """The cut-off, as a probability of the positive class; None if the model has no cut-off."""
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
        """The index of the matrix that each prototype uses."""
        return self.metric.matrix_of(len(self.prototypes))

    @property
    def is_monotone(self) -> bool:
        """Whether the odds between two classes never turn back as one feature grows."""
        is_straight = self.metric.is_quadratic and self.n_matrices == 1 and not isinstance(self.link, PowerLink)
        has_one_prototype_a_class = len(self.prototypes) == self.prototype_classes[-1] + 1
        return is_straight and has_one_prototype_a_class

    def after(self, *steps: Step) -> "Model":
        """The model that takes rows as they were before these steps."""
        return replace(self, coordinates=self.coordinates.after(*steps))

    def on(self, kept: Array) -> "Model":
        """The model for rows that have only the `kept` columns, which include all that it reads."""
        return replace(self, coordinates=self.coordinates.on(kept))

    def distances(self, X: Array) -> Array:
        """The distance from each row to each prototype, rows x prototypes."""
        return self._in_chunks(self._distances, X)

    def predict(self, X: Array) -> Array:
        """The index of each row's predicted class."""
        return self._in_chunks(lambda chunk: self._decision_logits(chunk).argmax(axis=1), X)

    def logits(self, X: Array) -> Array:
        """The logits, rows x classes, counted from any cut-off. So the largest is that of the predicted class."""
        return self._in_chunks(self._decision_logits, X)

    def probabilities(self, X: Array) -> Array:
        """The probabilities, rows x classes. They follow `prior_shift`, and not the cut-off."""
        return self._in_chunks(self._probabilities, X)

    def linear_predictor(self, X: Array) -> Array:
        """η, which the `response` reads: each row's log-odds of the last prototype against the first."""
        logits = self.logits(X)
        return logits[:, -1] - logits[:, 0]

    @property
    def coefficients(self) -> Array:
        """The slope of η in each standardised feature, 2 a Λ (last prototype − first), for a link of scale a."""
        scales, _ = self.link.terms(len(self.prototypes))
        weighed = self.metric.weigh(self.prototypes[-1:] - self.prototypes[:1], self.omega[0])
        return 2 * self.link.sharpness * scales[0] * self.span.expand(weighed)[0]

    def is_far(self, X: Array) -> Array:
        """Whether a row's nearest prototype is over twice as far as that of 99% of the training rows."""
        return self._in_chunks(lambda chunk: self._distances(chunk).min(axis=1) > self.reach, X)

    def project(self, X: Array) -> Array:
        """Ωx for each row under the first matrix, with the leading direction first."""
        return self._in_chunks(lambda chunk: self.metric.project(self.coordinates.standardize(chunk), self.axes[0]), X)

    @cached_property
    def axes(self) -> Array:
        """Each Ω on the standardised features, as eigenvectors of Λ scaled by the roots of their eigenvalues."""
        return self.metric.axes(self.omega, self.span)

    @cached_property
    def eigenvalues(self) -> Array:
        """The falling eigenvalues of each Λ, of shape (matrices, rank)."""
        return self.metric.eigenvalues(self.omega)

    @cached_property
    def relevances(self) -> Array:
        """The diagonal of each Λ, of shape (matrices, features)."""
        return self.metric.relevances(self.omega, self.span)

    def relevance_matrices(self, features: Array | slice = slice(None)) -> Array:
        """Each Λ, or its part for some features."""
        return self.metric.as_matrices(self.metric.squared(self.axes[..., features]))

    def side(self, prototypes: Array) -> Side:
        """The prototypes with these indices as one side of a comparison, with their matrices and scales."""
        scales, _ = self.link.terms(len(self.prototypes))
        on_features = self.span.expand(self.prototypes)
        return Side(on_features[prototypes], self.matrix_of[prototypes], self.omega, scales[prototypes, None])

    def _distances(self, X: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            distances = self.metric.distances(self.coordinates.encode(X), self.prototypes, self.omega)
        if not np.isfinite(distances).all():
            raise InputError("X holds infinity or values too large to square. Correct them, or mark them as missing.")
        return distances

    def _logits(self, X: Array) -> Array:
        return self.link.logits(self._distances(X), self.prototype_classes)

    def _decision_logits(self, X: Array) -> Array:
        logits = self._logits(X)
        return self.decision.from_cutoff(logits) if self.decision else logits

    def _probabilities(self, X: Array) -> Array:
        logits = self._logits(X)
        if self.prior_shift is not None:
            logits = shifted(logits, self.prior_shift)
        return softmax(logits)

    def _in_chunks(self, function: Callable[[Array], Array], X: Array) -> Array:
        """Apply a function to one chunk of rows at a time, which bounds the memory that it takes."""
        first, *others = row_slices(*X.shape)
        head = function(X[first])
        result = np.empty((len(X), *head.shape[1:]), dtype=head.dtype)
        result[first] = head
        for rows in others:
            result[rows] = function(X[rows])
        return result


@dataclass(frozen=True)
class ModelStep(Step):
    """A step that gives another model's projection Ωx, as an earlier step of a pipeline does."""

    model: Model

    def apply(self, X: Array) -> Array:
        return self.model.project(X)
