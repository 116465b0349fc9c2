"""Random numbers."""

import numpy as np
from sklearn.utils import check_random_state

from lvqkit._base.arrays import Seed
from lvqkit._base.errors import checking_input


@checking_input()
def generator(random_state: Seed) -> np.random.Generator:
    """A NumPy generator from any of scikit-learn's forms of `random_state`."""
    if random_state is None or isinstance(random_state, int | np.integer | np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))
