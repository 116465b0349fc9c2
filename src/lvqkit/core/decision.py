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
        """The link that calibration starts from, for distances of about this size."""
        return self

    @abstractmethod
    def logits(self, distances: Array, prototype_classes: Array) -> Array:
        """Log-probabilities relative to the most probable class, rows x classes, from distances rows x prototypes."""

    @abstractmethod
    def sharpened(self, factor: float) -> Self:
        """The link with its logits multiplied by a factor."""

    @abstractmethod
    def stretched(self, factor: float) -> Self:
        """The link that gives the same logits for distances that have been multiplied by a factor."""


@dataclass(frozen=True)
class PowerLink(Link):
    """p(c) ∝ (d_c + offset)^−sharpness, with d_c the distance to the nearest prototype of class c.

    So the most probable class is that of the nearest prototype.
    """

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
    """p(c) ∝ exp(−sharpness x d_c), with d_c the distance to the nearest prototype of class c.

    Under one matrix a difference of distances is linear in the row, so the odds between two prototypes never turn back
    as a feature grows.
    """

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

    scales: Array  # one for each prototype
    offsets: Array  # likewise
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
    """The rule for two classes: the positive one is predicted if the link's log-odds for it pass the cut-off."""

    positive: int  # the index of the class
    cutoff: float = 0.0
    rule: str | None = None  # what the cut-off was chosen for: "sensitivity", "specificity" or "even"; None if unknown
    target: float | None = None  # the sensitivity or specificity
    prevalence: float | None = None  # if one was given

    def from_cutoff(self, logits: Array) -> Array:
        """The logits counted from the cut-off, so that the largest is that of the class to be named."""
        is_positive = np.arange(2) == self.positive
        return shifted(logits, np.where(is_positive, -self.cutoff, 0.0))


def shifted(logits: Array, by: Array | tuple[float, ...]) -> Array:
    """Add a number for each class, and make the largest logit of each row 0 again."""
    moved = logits + by
    return moved - moved.max(axis=1, keepdims=True)


def mixture_logits(decisive: Array, prototype_classes: Array) -> Array:
    """ln Σ exp(−d) over each class's prototypes, relative to the row's largest. d is scale x distance − offset."""
    by_class = np.logaddexp.reduceat(-decisive, _first_of_each_class(prototype_classes), axis=1)
    return by_class - by_class.max(axis=1, keepdims=True)


def nearest_by_class(distances: Array, prototype_classes: Array) -> Array:
    """Each row's distance to the nearest prototype of each class."""
    has_one_prototype_a_class = prototype_classes[-1] == len(prototype_classes) - 1
    if has_one_prototype_a_class:
        return distances
    return np.minimum.reduceat(distances, _first_of_each_class(prototype_classes), axis=1)


def softmax(logits: Array) -> Array:
    """exp(l) / Σ exp(l) in each row. Each row's largest logit must be 0, so that nothing overflows."""
    odds = np.exp(logits)
    totals = odds @ np.ones(odds.shape[1])
    return odds / totals[:, None]


def _first_of_each_class(prototype_classes: Array) -> Array:
    """The index of each class's first prototype. Prototypes are in class order."""
    return np.flatnonzero(np.diff(prototype_classes, prepend=-1))
