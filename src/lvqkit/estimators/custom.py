"""The classifier for parts that are defined elsewhere."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.protocols import ClassWeight
from lvqkit.core.losses.base import Loss
from lvqkit.core.metrics.base import Metric
from lvqkit.core.metrics.matrix import Matrix
from lvqkit.core.penalties.base import Penalty
from lvqkit.estimators.classifiers import Projecting, store_settings
from lvqkit.solvers.base import Solver


class CustomLVQ(ClassNamePrefixFeaturesOutMixin, Projecting):
    """GMLVQ with any of its three parts replaced. It cannot be saved.

    Parameters
    ----------
    metric : Metric, optional
    loss : Loss or {"margin", "soft"}, default="margin"
        A Loss takes the place of `activation` and `beta`.
    penalty : Penalty, optional
        It takes the place of `regularization`.
    prototypes_per_class, n_components, regularization, omega_init, prototype_init
        As in `GMLVQ`.
    sparsity, activation, beta, solver, scale, standardize
        As in `GMLVQ`.
    class_weight, calibration, history, random_state, verbose
        As in `GMLVQ`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit.parts import CustomLVQ, LogDet, MarginLoss
    >>> X, y = load_wine(return_X_y=True)
    >>> CustomLVQ(loss=MarginLoss("swish", 2), penalty=LogDet(0.01)).fit(X, y).score(X, y) > 0.95
    True
    """

    def __init__(
        self,
        prototypes_per_class: int | Mapping[Any, int] = 1,
        *,
        metric: Metric | None = None,
        loss: str | Loss = "margin",
        penalty: Penalty | None = None,
        n_components: int | None = None,
        regularization: float | str = "auto",
        sparsity: float | str = 0,
        activation: str = "softplus",
        beta: float = 4.0,
        solver: str | Solver = "lbfgs",
        prototype_init: str | ArrayLike = "auto",
        omega_init: str | ArrayLike = "auto",
        scale: str = "linear",
        standardize: bool = True,
        class_weight: ClassWeight = None,
        calibration: str = "auto",
        history: str = "cost",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        store_settings(self, locals())

    metric: Metric | None
    penalty: Penalty | None

    def _metric(self, counts: Array) -> Metric:
        return self.metric or Matrix()

    def _loss(self, negligible: float) -> Loss:
        return super()._loss(negligible) if isinstance(self.loss, str) else self.loss

    def _eta(self, width: int) -> float:
        return 0.0 if self.penalty else super()._eta(width)

    def _penalty(self, width: int) -> Penalty:
        return self.penalty or super()._penalty(width)
