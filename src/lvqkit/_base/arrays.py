"""The array types used in annotations."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lvqkit._base.errors import InputError

Array = NDArray[Any]
Seed = int | np.random.Generator | np.random.RandomState | None


def finite_array(name: str, value: ArrayLike, shapes: list[tuple[int, ...]]) -> Array:
    """An argument as an array of floats. It is refused unless it is finite and has one of the shapes."""
    array = np.array(value, dtype=float)
    if array.shape not in shapes:
        raise InputError(f"{name} has shape {array.shape}, but this data and these settings need {shapes[0]}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity. Give finite numbers.")
    return array
