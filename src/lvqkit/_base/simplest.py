"""The one rule by which every search chooses."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError


def simplest_within(scores: Array, tol: float | Array) -> int:
    """The first of the candidates, in order of complexity, that is within `tol`, or its own `tol`, of the best."""
    if np.isnan(scores).all():
        raise InputError("The scoring gave NaN for every model. Choose another scoring or validation.")
    return int(np.argmax(scores >= np.nanmax(scores) - tol))
