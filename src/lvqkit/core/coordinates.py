"""The one route from the data's units to the coordinates that a metric works in."""

from dataclasses import dataclass, replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import Step, applied
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.preprocessing.standardize import Moments, Standardize
from lvqkit.core.rows import Chunk, Rows, Sums


@dataclass(frozen=True)
class Coordinates:
    """The `steps` in their order, then `standard`, which gives the standardised features, and then `span`."""

    standard: Standardize
    span: Span
    steps: tuple[Step, ...] = ()

    @classmethod
    def from_moments(cls, moments: Moments, scaled: bool, centred: bool = True) -> "Coordinates":
        return cls(Standardize.of(moments, scaled, centred), Span(moments.varies))

    def after(self, *steps: Step) -> "Coordinates":
        return replace(self, steps=(*steps, *self.steps))

    def reads(self, wanted: Array) -> Array:
        """The columns that the steps need to give the wanted ones."""
        for step in self.steps[::-1]:
            wanted = step.reads(wanted)
        return wanted

    def on(self, kept: Array) -> "Coordinates":
        """For rows that have only these columns, among which are all that it reads."""
        standard = replace(self.standard, mean=self.standard.mean[kept], scale=self.standard.scale[kept])
        span = replace(self.span, active=self.span.active[kept])
        return Coordinates(standard, span, tuple(step.on(kept) for step in self.steps))

    def among(self, places: Array) -> "Coordinates":
        """For wider rows, in which its columns are those of a mask."""
        spread = Span(places).expand
        mean, scale = spread(self.standard.mean), np.where(places, spread(self.standard.scale), 1.0)
        span = replace(self.span, active=spread(self.span.active) > 0)
        steps = tuple(step.among(np.flatnonzero(places)) for step in self.steps)
        return Coordinates(replace(self.standard, mean=mean, scale=scale), span, steps)

    def standardize(self, X: Array) -> Array:
        return applied((*self.steps, self.standard), X)

    def encode(self, X: Array) -> Array:
        return self.span.reduce(self.standardize(X))

    def decode(self, reduced: Array) -> Array:
        X = self.span.expand(reduced)
        for step in (self.standard, *self.steps[::-1]):
            X = step.invert(X)
        return X

    def onto_span(self, rows: Rows, wide: bool) -> "Coordinates":
        """Add the principal axes of the data as the basis, leaving out directions without variance."""
        # Unscaled columns may differ by many orders of magnitude, so only rounding is cut there.
        cut = 1e-10 if (self.standard.scale != 1.0).any() else 1e-14
        if not wide:
            (scatter,) = rows.sum(_scatter, self)
            return replace(self, span=Span(self.span.active, _leading_eigenvectors(scatter, cut)[1]))
        Z = _weighted(rows.gather(), self)
        values, vectors = _leading_eigenvectors(Z @ Z.T, cut)
        return replace(self, span=Span(self.span.active, Z.T @ (vectors / np.sqrt(values))))


def _weighted(block: Chunk, coordinates: Coordinates) -> Array:
    Z = coordinates.encode(block.X)
    Z *= np.sqrt(block.weight)[:, None]
    return Z


def _scatter(block: Chunk, coordinates: Coordinates) -> Sums:
    Z = _weighted(block, coordinates)
    return (Z.T @ Z,)


def _leading_eigenvectors(symmetric: Array, cut: float) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(symmetric)
    kept = np.flatnonzero(values > cut * values[-1])[::-1]
    return values[kept], np.ascontiguousarray(vectors[:, kept])
