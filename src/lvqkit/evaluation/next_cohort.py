"""How large a validation cohort must be, for the 95% interval of its concordance to have a width of 0.1."""

import math
from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import HELD_OUT_WORTH

WIDTH = 0.1
FEWEST = 30  # of the smallest stratum, however narrow the interval would be
_Z = 1.96


@dataclass(frozen=True)
class NextCohort:
    """The subjects that a cohort needs in each stratum, and the width of the interval that they buy."""

    sizes: dict[str, int]
    width: float
    limiting: str  # the stratum that counts as the cases

    @property
    def n_subjects(self) -> int:
        return sum(self.sizes.values())

    @classmethod
    def of(cls, shares: dict[str, float], variance: float, limiting: str, fewest: int = FEWEST) -> "NextCohort":
        """The cohort with these shares of the strata, if n subjects give the concordance `variance` / n."""
        total = max(variance * (2 * _Z / WIDTH) ** 2, fewest / shares[limiting])
        sizes = {label: math.ceil(total * share - 1e-9) for label, share in shares.items()}
        return cls(sizes, 2 * _Z * math.sqrt(variance / sum(sizes.values())), limiting)


def variance_a_subject(draws: Array, n_subjects: int) -> float:
    """n times the variance of a concordance in n independent subjects, from its cross-validated bootstrap draws."""
    return float(np.nanvar(draws[1:])) * HELD_OUT_WORTH * n_subjects


def subjects_for_rate(rate: float, width: float) -> int:
    """The subjects that give a rate, such as a sensitivity, an interval of this width (Riley et al. 2021)."""
    return math.ceil(rate * (1 - rate) * (2 * _Z / width) ** 2)
