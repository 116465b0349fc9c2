"""Cross-fitted calibration: a trained model's logits are scaled to fit rows that its refits had not seen."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lvqkit._base.alerts import collecting
from lvqkit._base.arrays import Array
from lvqkit.core.calibration import fit_sharpness, sharpened
from lvqkit.core.model import Model
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.training.inputs import NoVariationError
from lvqkit.training.splits import Split

_SHARPEST = 1.5  # a few held-out predictions should not make a model much bolder


def cross_fit(rows: Chunk, splits: Iterable[Split], refit: Callable[[Array, Array], Array]) -> Chunk:
    """Replace each row of `rows.X` by what `refit(train, test)` gives it in the split that holds it out.

    A row that no refit reaches keeps its values or, if those are NaN, is left out.
    """
    values = rows.X.copy()
    for train, test in splits:
        with suppress(NoVariationError), collecting():  # the main fit has given any warning that matters
            values[test] = refit(train, test)
    has_values = ~np.isnan(values[:, 0])
    return Chunk(values[has_values], rows.y[has_values], rows.weight[has_values])


@dataclass(frozen=True)
class Calibration:
    """Temperature scaling (Guo et al. 2017): one factor on the logits, with the least held-out cross-entropy."""

    held_out: Chunk  # logits (rows x classes), with the rows' class indices and weights
    class_sizes: Array | None = None  # by default as in the held-out rows

    @cached_property
    def factor(self) -> float:
        """The inverse temperature; 1 if no row was held out."""
        logits, y, weight = self.held_out
        if not len(y):
            return 1.0
        sizes = np.bincount(y, minlength=logits.shape[1]) if self.class_sizes is None else self.class_sizes
        rows = LocalRows.split(Chunk(logits, y, weight / weight.sum()))
        return min(_SHARPEST, fit_sharpness(rows, sizes, start=1.0))

    @property
    def logits(self) -> Array:
        """The held-out logits after calibration."""
        return self.factor * self.held_out.X

    def apply(self, model: Model) -> Model:
        """The model with its logits multiplied by the factor."""
        return sharpened(model, self.factor)
