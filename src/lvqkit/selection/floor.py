"""Where the noise floor lies, from what the best copy got in each round."""

from dataclasses import dataclass, replace

import numpy as np

from lvqkit._base.arrays import Array

# The nominal chance that some useless feature passes: one test, and all of a local model's together.
_FALSE_ALARMS, _FALSE_ALARMS_IN_ALL = 0.01, 0.04
# How far, in standard errors of what the remaining rounds could change, a feature must be from the last floor for its
# verdict to stand. A false finding costs more than a missed one.
_SURELY_ABOVE, _SURELY_BELOW = 4.0, 1.25


@dataclass(frozen=True)
class NoiseTest:
    """How far each feature stands above the best shuffled copy, in that copy's standard deviations."""

    excess: Array  # (matrices, features), by the statistic that favours the feature
    quantile: float  # where the floor would be after endless rounds
    n_rounds: int

    @classmethod
    def from_rounds(cls, real: Array, best_copy: Array, block_of: Array) -> "NoiseTest":
        """From arrays with the axes (round, statistic, matrix), and then the feature or the block."""
        typical = best_copy.mean(axis=0)[..., block_of]
        deviation = best_copy.std(axis=0, ddof=1)[..., block_of] + 1e-6 * typical + 1e-12
        _, n_statistics, n_matrices, n_blocks = best_copy.shape
        # A maximum over many columns has a Gumbel distribution, which puts a far quantile within a few rounds' reach.
        chance = min(_FALSE_ALARMS, _FALSE_ALARMS_IN_ALL / (n_statistics * n_matrices)) / n_blocks
        quantile = (-np.log(-np.log1p(-chance)) - np.euler_gamma) * np.sqrt(6) / np.pi
        return cls(((real.mean(axis=0) - typical) / deviation).max(axis=0), float(quantile), len(real))

    def _error(self, level: float) -> float:
        """The standard error of mean + level x deviation, for a Gumbel sample."""
        return float(np.sqrt((1 + 1.14 * level + 1.1 * level**2) / self.n_rounds))

    @property
    def floor(self) -> float:
        return self.quantile + self._error(self.quantile)

    @property
    def evidence(self) -> Array:
        """0 at the typical best copy and 1 at the floor."""
        return self.excess / self.floor

    def is_decided(self, max_rounds: int) -> Array:
        """For each matrix and feature, whether going on to so many rounds would hardly change the verdict."""
        last = replace(self, n_rounds=max_rounds)
        change = np.sqrt(self._error(self.quantile) ** 2 - last._error(self.quantile) ** 2)
        gap = self.excess - last.floor
        return (gap > _SURELY_ABOVE * change) | (gap < -_SURELY_BELOW * change)
