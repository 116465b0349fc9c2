"""The Bayesian bootstrap (Rubin 1981) behind the intervals. The same rows and seed give paired replicates.

An array of `draws` holds a statistic's estimate first, and then its value in each replicate.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from lvqkit._base.arrays import Array

# What a cross-validated row is worth, in independent ones. Each is also a training row of the other folds, which ties
# their errors together: on pure noise a score's variance is nearly twice what the rows alone explain.
HELD_OUT_WORTH = 0.5
# A long table has narrow intervals, whose ends fewer replicates place as precisely.
_DRAWS = 2000
_FEWEST_DRAWS = 200
_CELLS = 4 * 10**6
# Two procedures that are refitted to few rows differ by chance, beyond what their held-out rows show (Bates, Hastie
# and Tibshirani 2024). This, divided by the subjects of a stratum, is added to the standard error of their difference
# near one half. Towards 0 or 1 it shrinks as the spread of a proportion does.
_REFIT_ERROR = 1.2


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def read(cls, facts: dict[str, Any], name: str) -> "Estimate | None":
        """The estimate of this name in what `as_plain` wrote; None if it has none."""
        return None if facts.get(name) is None else cls(facts[name], *facts[f"{name}_interval"])


def as_plain(estimates: dict[str, Estimate | None]) -> dict[str, Any]:
    """Estimates as the JSON has them: each value under its name, and its limits under NAME_interval."""
    values = {name: one and one.value for name, one in estimates.items()}
    intervals = {f"{name}_interval": one and [one.low, one.high] for name, one in estimates.items()}
    return values | intervals


class PseudoCounts(NamedTuple):
    """The weights of made-up rows in each replicate, which keep a perfect rate from looking certain.

    Each is half a subject on average, as in Jeffreys's prior, and 0 for the estimate itself.
    """

    true_positives: Array
    false_negatives: Array
    true_negatives: Array
    false_positives: Array


class Replicates(NamedTuple):
    """A batch of B bootstrap replicates."""

    weights: Array  # rows x B
    pseudo_counts: PseudoCounts
    pseudo_table: Array  # likewise for a table of true against predicted strata, B x strata x strata


@dataclass(frozen=True)
class Bootstrap:
    """Random weights for the subjects of some rows, and the intervals that follow from them."""

    strata: Array  # the index of each row's
    n_strata: int
    groups: Array | None
    are_folds: bool  # whether the rows were held out in a cross-validation
    seed: int

    @cached_property
    def batches(self) -> list[Replicates]:
        """The replicates, in batches that fit in memory. The first batch has unit weights, and gives the estimate.

        A subject's weight is Gamma(1) or, for cross-validated rows, Gamma(1/2), which doubles a mean's variance.
        """
        rng = np.random.default_rng(self.seed)
        n_rows = len(self.strata)
        n_subjects = int(self._subjects.max()) + 1
        rows_a_subject = n_rows / n_subjects
        table_shape = (self.n_strata, self.n_strata)
        # In the table, all strata share one right and one wrong subject.
        table_shares = np.where(np.eye(self.n_strata, dtype=bool), 1.0, 1.0 / (self.n_strata - 1)) / self.n_strata
        is_present = np.bincount(self.strata, minlength=self.n_strata)[:, None] > 0
        count = int(np.clip(_CELLS // (n_rows * self.n_strata), _FEWEST_DRAWS, _DRAWS))
        batch_size = max(1, 10**6 // max(n_rows, self.n_strata**2))

        batches = [Replicates(np.ones((n_rows, 1)), PseudoCounts(*np.zeros((4, 1))), np.zeros((1, *table_shape)))]
        for size in np.diff(np.arange(0, count, batch_size), append=count):
            weights = rng.gamma(HELD_OUT_WORTH if self.are_folds else 1.0, size=(n_subjects, size))[self._subjects]
            pseudo_counts = PseudoCounts(*rows_a_subject * rng.gamma(0.5, size=(4, size)))
            pseudo_table = rows_a_subject * rng.gamma(table_shares, size=(size, *table_shape)) * is_present
            batches.append(Replicates(weights, pseudo_counts, pseudo_table))
        return batches

    def estimate(self, draws: Array) -> Estimate | None:
        """A statistic with its 95% interval, from `draws` (its value, then its replicates); None if it is NaN."""
        return None if np.isnan(draws[0]) else Estimate(float(draws[0]), *self.limits(draws).tolist())

    def limits(self, draws: Array) -> Array:
        """The 95% expanded percentile interval (Hesterberg 2015) of the replicates in `draws[1:]`.

        It is widened, if need be, to include the estimate in `draws[0]`.
        """
        tail = special.ndtr(-self._t_quantile)
        low, high = np.nanquantile(draws[1:], [tail, 1 - tail], axis=0)
        return np.array([np.minimum(low, draws[0]), np.maximum(high, draws[0])])

    def difference(self, first: Array, second: Array) -> Estimate | None:
        """The difference between two models' rates or concordances on the same rows, ± t standard errors.

        The standard error is that of the paired draws, with an allowance for the refitting of cross-validated models.
        """
        differences = first - second
        value = float(differences[0])
        if np.isnan(value):
            return None
        refit_error = 0.0
        if self.are_folds:
            level = np.clip(np.nanmean([first, second]), 0, 1)  # of the draws, which never make a rate certain
            refit_error = _REFIT_ERROR / self._stratum_size * 2 * np.sqrt(level * (1 - level))
        margin = self._t_quantile * float(np.hypot(np.nanstd(differences[1:]), refit_error))
        return Estimate(value, max(value - margin, -1.0), min(value + margin, 1.0))

    @cached_property
    def subjects_per_stratum(self) -> Array:
        """The number of subjects in each stratum that has any."""
        pairs = np.unique(np.c_[self.strata, self._subjects], axis=0)
        return np.unique(pairs[:, 0], return_counts=True)[1]

    @cached_property
    def _subjects(self) -> Array:
        """For each row, the index of its subject. Without groups, each row is a subject."""
        return np.arange(len(self.strata)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    @property
    def _stratum_size(self) -> float:
        """The harmonic mean of the strata's numbers of subjects."""
        return float(1 / np.mean(1 / self.subjects_per_stratum))

    @cached_property
    def _t_quantile(self) -> float:
        """Half of a 95% interval in bootstrap standard errors: t(0.975, 2(n − 1)) √(n/(n − 1)).

        n is the harmonic mean of the strata's sizes. The root makes up for the bootstrap's low variance in few rows.
        """
        size = max(self._stratum_size, 2.0)
        return float(special.stdtrit(2 * (size - 1), 0.975) * np.sqrt(size / (size - 1)))
