"""Each feature on its own, from its observed cells."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lvqkit._base.arrays import Array


class Associations(NamedTuple):
    """The test of each feature against the outcome, beside the study's design."""

    p_values: Array
    q_values: Array
    highest_in: list[list[Any]]  # for each feature, the labels of the strata; empty if chance could explain it
    lowest_in: list[list[Any]]


@dataclass(frozen=True)
class Markers:
    """What each feature tells of the outcome alone."""

    values: Array  # rows x features, in the data's units
    associations: Associations
    concordance: Array  # with centres, of the pairs of rows from one centre
    by_centre: dict[str, Array]  # the concordance at each; NaN where it has none
    details: dict[str, Array]  # further columns of `features.csv`

    @property
    def agreeing_centres(self) -> tuple[Array, Array]:
        """For each feature: at how many centres it goes the same way as overall, and at how many that can be told."""
        by_centre = np.array(list(self.by_centre.values()))
        agrees = (by_centre - 0.5) * (self.concordance - 0.5) > 0
        return agrees.sum(axis=0), (~np.isnan(by_centre)).sum(axis=0)
