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
    """A model's preprocessing: the `steps` in order, `standard`, which gives the standardised features, and `span`."""

    standard: Standardize
    span: Span
    steps: tuple[Step, ...] = ()

    @classmethod
    def from_moments(cls, moments: Moments, scaled: bool, centred: bool = True) -> "Coordinates":
        """Coordinates that standardise the columns and drop the constant ones."""
        return cls(Standardize.of(moments, scaled, centred), Span(moments.varies))

    def after(self, *steps: Step) -> "Coordinates":
        """The coordinates with these steps put in front."""
        return replace(self, steps=(*steps, *self.steps))

    def reads(self, wanted: Array) -> Array:
        """The columns that the steps need to give the wanted ones."""
        for step in self.steps[::-1]:
            wanted = step.reads(wanted)
        return wanted

    def on(self, kept: Array) -> "Coordinates":
        """The coordinates for rows that have only the `kept` columns, which include all that the steps read."""
        standard = replace(self.standard, mean=self.standard.mean[kept], scale=self.standard.scale[kept])
        span = replace(self.span, active=self.span.active[kept])
        return Coordinates(standard, span, tuple(step.on(kept) for step in self.steps))

    def among(self, places: Array) -> "Coordinates":
        """The coordinates for wider rows, in which the present columns are those of the mask `places`."""
        widened = Span(places).expand
        mean = widened(self.standard.mean)
        scale = np.where(places, widened(self.standard.scale), 1.0)
        span = replace(self.span, active=widened(self.span.active) > 0)
        steps = tuple(step.among(np.flatnonzero(places)) for step in self.steps)
        return Coordinates(replace(self.standard, mean=mean, scale=scale), span, steps)

    def standardize(self, X: Array) -> Array:
        """From the data's units to the standardised features."""
        return applied((*self.steps, self.standard), X)

    def encode(self, X: Array) -> Array:
        """From the data's units to training coordinates."""
        return self.span.reduce(self.standardize(X))

    def decode(self, reduced: Array) -> Array:
        """From training coordinates back to the data's units."""
        X = self.span.expand(reduced)
        for step in (self.standard, *self.steps[::-1]):
            X = step.invert(X)
        return X

    def onto_span(self, rows: Rows, wide: bool) -> "Coordinates":
        """Add the principal axes of the data as the basis, leaving out directions without variance.

        For the weighted rows Z they are the eigenvectors of ZᵀZ. For `wide` data they are Zᵀu/√λ, from the eigenvalues
        λ and eigenvectors u of the smaller ZZᵀ.
        """
        # Unscaled columns may differ by many orders of magnitude, so only rounding is cut there.
        cut = 1e-10 if (self.standard.scale != 1.0).any() else 1e-14
        if wide:
            Z = _weighted(rows.gather(), self)
            eigenvalues, eigenvectors = _leading_eigenvectors(Z @ Z.T, cut)
            basis = Z.T @ (eigenvectors / np.sqrt(eigenvalues))
        else:
            (scatter,) = rows.sum(_scatter, self)
            _, basis = _leading_eigenvectors(scatter, cut)
        return replace(self, span=Span(self.span.active, basis))


def _weighted(chunk: Chunk, coordinates: Coordinates) -> Array:
    """The rows in training coordinates, each times the root of its weight."""
    Z = coordinates.encode(chunk.X)
    Z *= np.sqrt(chunk.weight)[:, None]
    return Z


def _scatter(chunk: Chunk, coordinates: Coordinates) -> Sums:
    Z = _weighted(chunk, coordinates)
    return (Z.T @ Z,)


def _leading_eigenvectors(symmetric: Array, cut: float) -> tuple[Array, Array]:
    """The eigenvalues above `cut` times the largest, falling, and their eigenvectors as columns."""
    values, vectors = np.linalg.eigh(symmetric)
    kept = np.flatnonzero(values > cut * values[-1])[::-1]
    return values[kept], np.ascontiguousarray(vectors[:, kept])
