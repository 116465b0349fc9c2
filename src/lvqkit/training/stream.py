"""What `partial_fit` remembers between pieces of data."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.objective import Parameters
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.preprocessing.standardize import Moments
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.solvers.stochastic import Memory
from lvqkit.training.inputs import Classes

_RECENT_ROWS = 1000


@dataclass
class Stream:
    """The state of training between two calls of `partial_fit`.

    After `fit` the coordinates stay as they were. Otherwise they follow the mean and variance of all pieces.
    """

    classes: Classes
    rng: np.random.Generator
    coordinates: Coordinates | None = None
    parameters: Parameters | None = None
    moments: Moments | None = None
    recent: Chunk | None = None  # for calibrating, since one piece may be a single row
    memory: Memory = field(default_factory=Memory)
    twins: list[Any] = field(default_factory=list)  # estimators that each leave out a fold, for calibrating
    seen: Array = field(default_factory=lambda: np.zeros(0, dtype=np.int64))  # the rows' hashes, while they are few

    def after(self, piece: Chunk, scaled: bool, centred: bool) -> "Stream":
        """The state once the piece is counted, but before it is trained on."""
        n_classes = len(self.classes.labels)
        classes = replace(
            self.classes,
            n_rows=self.classes.n_rows + np.bincount(piece.y, minlength=n_classes),
            weight=self.classes.weight + np.bincount(piece.y, piece.weight, n_classes),
        )
        recent = _last_rows([piece] if self.recent is None else [self.recent, piece])
        memory = Memory(self.memory.epoch, dict(self.memory.values))
        stream = replace(self, classes=classes, recent=recent, memory=memory)
        continues_a_fit = self.moments is None and self.coordinates is not None
        if continues_a_fit:
            return stream
        moments = Moments.of(LocalRows.split(piece))
        stream.moments = moments if self.moments is None else self.moments.merged(moments)
        # A column that is constant so far may vary later, so none is dropped.
        fresh = Coordinates.from_moments(stream.moments, scaled, centred)
        stream.coordinates = replace(fresh, span=Span(np.ones_like(fresh.span.active)))
        if self.parameters is not None and self.coordinates is not None:
            in_units = self.coordinates.decode(self.parameters.prototypes)
            stream.parameters = self.parameters._replace(prototypes=stream.coordinates.encode(in_units))
        return stream

    def without_constant_columns(self, omega: Array) -> Array:
        """Ω with zeros for the columns that have not varied so far, unless none has varied."""
        if self.moments is None or not self.moments.varies.any():
            return omega
        return omega * self.moments.varies


def _last_rows(chunks: list[Chunk]) -> Chunk:
    """A copy of the last `_RECENT_ROWS` rows of some consecutive chunks."""
    last = slice(-_RECENT_ROWS, None)
    X = np.concatenate([chunk.X[last] for chunk in chunks])
    y = np.concatenate([chunk.y[last] for chunk in chunks])
    weight = np.concatenate([chunk.weight[last] for chunk in chunks])
    return Chunk(X[last], y[last], weight[last])
