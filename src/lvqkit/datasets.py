"""The artificial data of Schneider et al. (2008)."""

import numpy as np

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_count
from lvqkit.training.inputs import generator


def make_cigars(n_samples: int = 600, *, n_noise: int = 0, random_state: Seed = None) -> tuple[Array, Array]:
    """Two long Gaussian clusters that cross, on which unregularised local matrices turn singular.

    The classes have means (±1.5, 0) and standard deviations (0.5, 3), and are then rotated about the origin by π/4
    and −π/6.

    Parameters
    ----------
    n_samples : int, default=600
    n_noise : int, default=0
        How many columns, uniform in [−1, 1], are appended.
    random_state : int, optional

    Returns
    -------
    X : ndarray of shape (n_samples, 2 + n_noise)
    y : ndarray of shape (n_samples,)
        Labels 0 and 1, in turn.

    Examples
    --------
    >>> from lvqkit import make_cigars
    >>> X, y = make_cigars(6, n_noise=3, random_state=0)
    >>> X.shape, y.tolist()
    ((6, 5), [0, 1, 0, 1, 0, 1])
    """
    rng = generator(random_state)
    y = np.arange(check_count("n_samples", n_samples)) % 2
    means = np.array([1.5, -1.5])[y]
    angles = np.array([np.pi / 4, -np.pi / 6])
    across = means + 0.5 * rng.normal(size=n_samples)
    along = 3 * rng.normal(size=n_samples)
    points = across + 1j * along  # as complex numbers, which a product rotates
    points *= np.exp(1j * angles)[y]
    noise = rng.uniform(-1.0, 1.0, (n_samples, check_count("n_noise", n_noise, 0)))
    return np.column_stack((points.real, points.imag, noise)), y
