"""The classifier that compares directions."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import Tags

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_number
from lvqkit._base.errors import InputError
from lvqkit._base.protocols import ClassWeight
from lvqkit.core.metrics.angle import Angle
from lvqkit.core.metrics.base import Metric
from lvqkit.estimators.classifiers import Projecting, store_settings
from lvqkit.solvers.base import Solver

_STEEPEST = 30  # beyond it, the distances of close rows vanish beside those of far ones


class AngleLVQ(ClassNamePrefixFeaturesOutMixin, Projecting):
    """Angle LVQ: prototypes, compared with a row by the angle between Ωx and Ωw.

    Multiplying a complete row by any positive number changes none of its distances, so a sample's overall level, such
    as its dilution, drops out. A missing cell gets the training mean, which does not follow the row's level.

    It has the attributes of `GMLVQ`, and works with any solver but `Online`.

    Parameters
    ----------
    steepness : float, default=1.0
        s in the distance (exp(s(1 − cosine)) − 1)/(exp(2s) − 1).
    center : bool, default=False
        Measure angles about the columns' means and not about zero. The level of a row then counts again.
    prototypes_per_class, n_components, regularization, omega_init, prototype_init
        As in `GMLVQ`.
    loss, sparsity, activation, beta, solver, scale, standardize
        As in `GMLVQ`.
    class_weight, calibration, history, random_state, verbose
        As in `GMLVQ`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import AngleLVQ
    >>> X, y = load_wine(return_X_y=True)
    >>> model = AngleLVQ().fit(X, y)
    >>> bool((model.predict(10 * X) == model.predict(X)).all())
    True
    """

    def __init__(
        self,
        prototypes_per_class: int | Mapping[Any, int] = 1,
        *,
        steepness: float = 1.0,
        center: bool = False,
        n_components: int | None = None,
        regularization: float | str = "auto",
        loss: str = "margin",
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

    steepness: float
    center: bool

    def _metric(self, counts: Array) -> Metric:
        if check_number("steepness", self.steepness, positive=True) > _STEEPEST:
            raise InputError(f"steepness must be at most {_STEEPEST}, not {self.steepness!r}.")
        return Angle(float(self.steepness))

    @property
    def _centres(self) -> bool:
        return self.center

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Every border runs through the origin, so no class weight can win more than half of a cloud around it.
        tags.classifier_tags.poor_score = True
        return tags
