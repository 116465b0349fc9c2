"""The penalty of Schneider et al. (2008)."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import Metric
from lvqkit.core.penalties.base import Penalty


@dataclass(frozen=True)
class LogDet(Penalty):
    """−(η/2) ln det(ΩΩᵀ), which keeps the eigenvalues of Λ away from zero.

    Parameters
    ----------
    eta : float

    Examples
    --------
    >>> import numpy as np
    >>> from lvqkit.parts import LogDet, Matrix
    >>> round(LogDet(1.0)(Matrix(), np.eye(2)[None] / np.sqrt(2))[0], 3)
    0.693
    """

    eta: float

    def __call__(self, metric: Metric, omega: Array) -> tuple[float, Array]:
        if not self.eta:
            return 0.0, np.zeros_like(omega)
        half_log_determinant, gradient = metric.log_determinant(omega)
        strength = self.strength(len(omega))
        return -strength * half_log_determinant, -strength * gradient

    def strength(self, n_matrices: int) -> float:
        """Each of m matrices' η, which is η min(1, 2/m). A row moves two matrices, so each sees 2/m of the data's pull.

        Parameters
        ----------
        n_matrices : int

        Returns
        -------
        float
        """
        return self.eta * min(1.0, 2.0 / n_matrices)
