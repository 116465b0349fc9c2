"""The penalty that sets whole columns of Ω, and so relevances, to exactly zero."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import column_lengths
from lvqkit.core.penalties.base import ProximalPenalty


@dataclass(frozen=True)
class ColumnLasso(ProximalPenalty):
    """(λ/2)(Σ_i ‖column i‖)² + (ridge/2)‖Ω‖², with a column taken over all matrices together.

    Each solution is also one of the plain sum of lengths (the group lasso; Yuan and Lin 2006), at another λ. But the
    loss is quadratic near Ω = 0, so under the plain sum a weak model jumps from a dozen features to none. Under its
    square they leave one by one.
    """

    strength: float  # λ
    ridge: float = 0.0

    def value(self, omega: Array) -> float:
        return self._of_lengths(column_lengths(omega))

    def step(self, omega: Array, length: float) -> tuple[Array, float]:
        """Soft-threshold the columns' lengths: for a step of length t, l becomes max(l − cut, 0)/(1 + t ridge).

        All columns lose the same cut = pull x Σ max(l − cut, 0), with pull = tλ/(1 + t ridge). If S_k is the sum of the
        k greatest lengths, that is solved by cut = pull x max_k S_k/(1 + k pull).
        """
        lengths = column_lengths(omega)
        damping = 1 + length * self.ridge
        pull = length * self.strength / damping
        leading_sums = np.sort(lengths)[::-1].cumsum()
        counts = np.arange(1, len(lengths) + 1)
        cut = (leading_sums / (1 + pull * counts)).max() * pull
        new_lengths = np.maximum(lengths - cut, 0.0) / damping
        return omega * (new_lengths / (lengths + 1e-300)), self._of_lengths(new_lengths)

    def _of_lengths(self, lengths: Array) -> float:
        """The penalty for columns of these lengths."""
        return float(self.strength * lengths.sum() ** 2 + self.ridge * (lengths @ lengths)) / 2
