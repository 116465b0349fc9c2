"""From distances to probabilities, and to a class."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from lvqkit._base.arrays import Array

SMOOTHING = 0.1  # of the mean distance; it rounds off the peak at each prototype


class Link(Protocol):
    """Turns a row's distances to the prototypes into the odds of the classes. The most probable class is predicted."""

    sharpness: float
    is_learned: bool = False  # with the model, and so not to be calibrated on the same rows again

    def terms(self, n_prototypes: int) -> tuple[Array, Array]:
        """A scale and an offset for each prototype. Prototypes compete by scale x distance − offset."""
        return np.ones(n_prototypes), np.zeros(n_prototypes)

    def started(self, typical: float) -> Self:
        """Before calibration, for distances of about this size."""
        return self

    @abstractmethod
    def logits(self, distances: Array, prototype_classes: Array) -> Array:
        """Log-probabilities relative to the most probable class."""

    @abstractmethod
    def sharpened(self, factor: float) -> Self:
        """With the logits multiplied."""

    @abstractmethod
    def stretched(self, factor: float) -> Self:
        """With the same logits, for distances that have been multiplied."""


@dataclass(frozen=True)
class PowerLink(Link):
    """p(c) ∝ (d_c + offset)^−sharpness, so the most probable class is that of the nearest prototype."""

    offset: float = 1.0
    sharpness: float = 1.0

    def started(self, typical: float) -> Self:
        return type(self)(max(SMOOTHING * typical, 1e-300))

    def logits(self, distances: Array, prototype_classes: Array) -> Array:
        by_class = nearest_by_class(distances, prototype_classes)
        nearest = by_class.min(axis=1, keepdims=True)
        return -self.sharpness * np.log1p((by_class - nearest) / (nearest + self.offset))

    def sharpened(self, factor: float) -> Self:
        return replace(self, sharpness=factor * self.sharpness)

    def stretched(self, factor: float) -> Self:
        return replace(self, offset=factor * self.offset)


@dataclass(frozen=True)
class LinearLink(Link):
    """p(c) ∝ exp(−sharpness x d_c). Under one matrix a difference of distances is linear in the row, so the odds
    between two prototypes never turn back as a feature grows."""

    sharpness: float = 1.0

    def started(self, typical: float) -> Self:
        return type(self)(1 / max(typical, 1e-300))

    def logits(self, distances: Array, prototype_classes: Array) -> Array:
        by_class = nearest_by_class(distances, prototype_classes)
        return -self.sharpness * (by_class - by_class.min(axis=1, keepdims=True))

    def sharpened(self, factor: float) -> Self:
        return replace(self, sharpness=factor * self.sharpness)

    def stretched(self, factor: float) -> Self:
        return self.sharpened(1 / factor)


@dataclass(frozen=True)
class MixtureLink(Link):
    """p(c) ∝ (Σ exp(offset − scale x distance))^sharpness, over the prototypes of class c."""

    scales: Array
    offsets: Array
    sharpness: float = 1.0
    is_learned = True

    def terms(self, n_prototypes: int) -> tuple[Array, Array]:
        return self.scales, self.offsets

    def logits(self, distances: Array, prototype_classes: Array) -> Array:
        return self.sharpness * mixture_logits(self.scales * distances - self.offsets, prototype_classes)

    def stretched(self, factor: float) -> Self:
        return replace(self, scales=self.scales / factor)

    def sharpened(self, factor: float) -> Self:
        return replace(self, sharpness=factor * self.sharpness)


@dataclass(frozen=True)
class Decision:
    """For two classes: which is the positive one, and from which log-odds of the link on it is named."""

    positive: int
    cutoff: float = 0.0
    rule: str | None = None  # what the cut-off was chosen for: "sensitivity", "specificity" or "even"; None if unknown
    target: float | None = None  # the sensitivity or specificity
    prevalence: float | None = None  # if one was given

    def from_cutoff(self, logits: Array) -> Array:
        """The logits counted from the cut-off, so that the largest is that of the class to be named."""
        return shifted(logits, -self.cutoff * (np.arange(2) == self.positive))


def shifted(logits: Array, by: Array | tuple[float, ...]) -> Array:
    """Add a number for each class, and make the largest logit of each row 0 again."""
    moved = logits + by
    return moved - moved.max(axis=1, keepdims=True)


def mixture_logits(decisive: Array, prototype_classes: Array) -> Array:
    by_class = np.logaddexp.reduceat(-decisive, np.flatnonzero(np.diff(prototype_classes, prepend=-1)), axis=1)
    return by_class - by_class.max(axis=1, keepdims=True)


def nearest_by_class(distances: Array, prototype_classes: Array) -> Array:
    """Each row's distance to the nearest prototype of each class."""
    if prototype_classes[-1] == len(prototype_classes) - 1:
        return distances
    return np.minimum.reduceat(distances, np.flatnonzero(np.diff(prototype_classes, prepend=-1)), axis=1)


def softmax(logits: Array) -> Array:
    """For logits whose largest in each row is 0."""
    odds = np.exp(logits)
    return odds / (odds @ np.ones(odds.shape[1]))[:, None]
