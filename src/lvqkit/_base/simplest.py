"""The one rule by which every search chooses."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError


def simplest_within(scores: Array, tol: float | Array) -> int:
    """The index of the first score within `tol` of the highest. Candidates are in order of rising complexity.

    `tol` is one number, or one for each candidate.
    """
    if np.isnan(scores).all():
        raise InputError("The scoring gave NaN for every model. Choose another scoring or validation.")
    return int(np.argmax(scores >= np.nanmax(scores) - tol))
