"""The classifiers. They differ only in their metric."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, OneToOneFeatureMixin, TransformerMixin

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_choice
from lvqkit._base.protocols import ClassWeight
from lvqkit.core.metrics import Diagonal, LocalMatrices, Matrix, Metric
from lvqkit.estimators.base import BaseLVQ
from lvqkit.solvers.base import Solver


class Projecting(TransformerMixin, BaseLVQ):
    """A classifier with one Ω, which can therefore also transform rows."""

    def transform(self, X: ArrayLike) -> Array:
        """Map rows by Ω, to the space in which the distance is measured.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        return self._padded(self._by_row(self._model.project, X), axis=1)

    @property
    def _n_features_out(self) -> int:
        """The number of columns that `transform` gives, for scikit-learn to name."""
        return max(self._model.eigenvalues.shape[1], self.n_components or 0)


class GMLVQ(ClassNamePrefixFeaturesOutMixin, Projecting):
    """Generalized matrix LVQ: prototypes, and one learned distance ‖Ω(x − w)‖².

    Parameters
    ----------
    prototypes_per_class : int or mapping from label to int, default=1
    n_components : int, optional
        The rank of Ω. By default, the rank of the data.
    symmetric : bool, default=False
        Keep Ω square and symmetric.
    regularization : "auto" or float, default="auto"
        η of the penalty −(η/2) ln det(ΩΩᵀ). "auto" is 0.04 divided by the rank.
    shrinkage : float, default=0
        The share, below 1, of the log-odds that comes from a GRLVQ of the same rows. The two are joined into one
        matrix, on at most the 150 features that GRLVQ finds most relevant. It steadies a model of few rows.
    loss : {"margin", "soft"}, default="margin"
        "soft" is robust soft LVQ: the prototypes are a Gaussian mixture, with a learned width and offsets, which gives
        the probabilities. It ignores `activation` and `beta`, and takes any solver but `Online`.
    sparsity : float or "auto", default=0
        The strength, from about 0.002 to 2, of a penalty that gives features a relevance of exactly zero. The model
        is then fitted to the others. "auto" chooses it by cross-validation. It needs `loss="soft"` and learned
        relevances under a squared distance. At least one feature is always kept, even in pure noise.
    activation : {"softplus", "identity", "sigmoid", "swish"}, default="softplus"
        The function applied to each row's relative distance difference μ.
    beta : float, default=4.0
        The steepness of the activation.
    solver : {"lbfgs", "online", "minibatch"} or a solver from `lvqkit.solvers`, default="lbfgs"
    prototype_init : {"auto", "subset"} or array of shape (n_prototypes, n_features), default="auto"
        Class means (k-means for several prototypes), means of random subsets, or prototypes in the data's units
        and in class order.
    omega_init : {"auto", "identity", "random"} or array of shape (n_components, n_features), default="auto"
        "auto" is the identity or, at limited rank, the axes along which the prototypes spread. At limited rank
        "identity" keeps the leading principal axes. An array acts on the standardised features.
    scale : {"linear", "log", "rank", "auto"}, default="linear"
        What is done to each column first: nothing, its logarithm, or the normal scores of its ranks. "auto" goes part
        of the way to either, in the columns that are skewed or have wild values.
        Prototypes are then given within the training range.
    standardize : bool, default=True
        Scale each column to unit variance, so that relevances do not depend on units.
    class_weight : "balanced" or mapping from label to float, optional
    calibration : {"auto", "training"}, default="auto"
        Which rows set the confidence of `predict_proba`. "auto" uses three refits if there are under 12 rows for each
        feature, where the training rows would make it overconfident. Predictions are the same either way.
    monotone : bool, default=False
        Make the log-odds linear in the difference of the distances, so that a probability keeps rising with a marker.
        By default it falls back towards even odds far from all prototypes. The soft loss needs no such setting.
    history : {"cost", "full", "paths", "least"}, default="cost"
        What `history_` keeps for each iteration: the cost; also errors and eigenvalues; also the prototypes. "least"
        is "cost" without the weaker strengths of `path_`, which makes a GMLVQ of a given `sparsity` much quicker.
    random_state : int, optional
        For random starts and the stochastic solvers. The default fit draws no random numbers.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    classes_, prototypes_, prototype_labels_ : ndarray
        Prototypes are in the data's units.
    omega_, relevance_matrix_, eigenvalues_ : ndarray
        Ω, Λ = ΩᵀΩ (trace 1) and its falling eigenvalues, on the standardised features.
    feature_importances_ : ndarray of shape (n_features,)
        The diagonal of Λ.
    regularization_ : float
        The η that was used.
    class_count_, class_weight_sum_ : ndarray of shape (n_classes,)
        The training rows of each class, and their total sample weight.
    sigma_, offsets_ : float and ndarray of shape (n_prototypes,)
        With the soft loss or shrinkage: a prototype's odds are exp(offset − distance / 2σ²).
    sparsity_ : float
        With `sparsity`: the strength that was used.
    path_ : dict of ndarray
        With `sparsity`, for each strength: `sparsity`, `n_features` and `relevances`. With "auto" also the held-out
        `log_loss`, and `log_loss_se`, the standard error of its difference from the least.
    history_ : dict of ndarray
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import GMLVQ
    >>> X, y = load_wine(return_X_y=True)
    >>> model = GMLVQ(n_components=2).fit(X, y)
    >>> model.predict(X[[0, 100, 170]]).tolist()
    [0, 1, 2]
    >>> model.transform(X).shape
    (178, 2)
    """

    def __init__(
        self,
        prototypes_per_class: int | Mapping[Any, int] = 1,
        *,
        n_components: int | None = None,
        symmetric: bool = False,
        regularization: float | str = "auto",
        shrinkage: float = 0.0,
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
        monotone: bool = False,
        history: str = "cost",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        store_settings(self, locals())

    symmetric: bool

    def _metric(self, counts: Array) -> Metric:
        return Matrix(symmetric=self.symmetric)

    def _diagonal(self) -> BaseLVQ:
        return GRLVQ()


class LGMLVQ(BaseLVQ):
    """Localized GMLVQ: a matrix for each prototype or each class, and so curved class borders.

    Parameters
    ----------
    matrix_per : {"prototype", "class"}, default="prototype"
        What has a matrix of its own.
    prototypes_per_class, n_components, symmetric, regularization, shrinkage, omega_init, prototype_init
        As in `GMLVQ`.
    loss, sparsity, activation, beta, solver, scale, standardize
        As in `GMLVQ`.
    class_weight, calibration, history, random_state, verbose
        As in `GMLVQ`.

    Attributes
    ----------
    omega_, relevance_matrix_, eigenvalues_ : ndarray
        As in `GMLVQ`, with one entry for each matrix along the first axis.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import LGMLVQ
    >>> X, y = load_wine(return_X_y=True)
    >>> LGMLVQ(matrix_per="class").fit(X, y).relevance_matrix_.shape
    (3, 13, 13)
    """

    def __init__(
        self,
        prototypes_per_class: int | Mapping[Any, int] = 1,
        *,
        matrix_per: str = "prototype",
        n_components: int | None = None,
        symmetric: bool = False,
        regularization: float | str = "auto",
        shrinkage: float = 0.0,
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

    matrix_per: str
    symmetric: bool

    def _metric(self, counts: Array) -> Metric:
        check_choice("matrix_per", self.matrix_per, ("prototype", "class"))
        prototypes_per_matrix = counts if self.matrix_per == "class" else np.ones(counts.sum(), dtype=int)
        bounds = (0, *np.cumsum(prototypes_per_matrix).tolist())
        return LocalMatrices(bounds, symmetric=self.symmetric)

    def _diagonal(self) -> BaseLVQ:
        return GRLVQ()


class GRLVQ(OneToOneFeatureMixin, Projecting):
    """Generalized relevance LVQ: one learned weight for each feature, so Ω is diagonal.

    Parameters
    ----------
    omega_init : str or array of shape (n_features,), default="auto"
        As in `GMLVQ`, but an array is the diagonal.
    prototypes_per_class, regularization, prototype_init
        As in `GMLVQ`.
    loss, sparsity, activation, beta, solver, scale, standardize
        As in `GMLVQ`.
    class_weight, calibration, monotone, history, random_state, verbose
        As in `GMLVQ`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from lvqkit import GRLVQ
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> X.columns[GRLVQ().fit(X, y).feature_importances_ > 0.2].tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    def __init__(
        self,
        prototypes_per_class: int | Mapping[Any, int] = 1,
        *,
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
        monotone: bool = False,
        history: str = "cost",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        store_settings(self, locals())

    def _metric(self, counts: Array) -> Metric:
        return Diagonal()


class GLVQ(OneToOneFeatureMixin, Projecting):
    """Generalized LVQ: prototypes under the Euclidean distance. All features have the same relevance.

    Parameters
    ----------
    prototypes_per_class, prototype_init
        As in `GMLVQ`.
    loss, sparsity, activation, beta, solver, scale, standardize
        As in `GMLVQ`.
    class_weight, calibration, monotone, history, random_state, verbose
        As in `GMLVQ`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import GLVQ
    >>> X, y = load_wine(return_X_y=True)
    >>> GLVQ(prototypes_per_class=2).fit(X, y).prototype_labels_.tolist()
    [0, 0, 1, 1, 2, 2]
    """

    def __init__(
        self,
        prototypes_per_class: int | Mapping[Any, int] = 1,
        *,
        loss: str = "margin",
        sparsity: float | str = 0,
        activation: str = "softplus",
        beta: float = 4.0,
        solver: str | Solver = "lbfgs",
        prototype_init: str | ArrayLike = "auto",
        scale: str = "linear",
        standardize: bool = True,
        class_weight: ClassWeight = None,
        calibration: str = "auto",
        monotone: bool = False,
        history: str = "cost",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        store_settings(self, locals())

    def _metric(self, counts: Array) -> Metric:
        return Diagonal(learned=False)


def store_settings(estimator: BaseLVQ, arguments: dict[str, Any]) -> None:
    """Store each argument of `__init__` untouched under its own name, as scikit-learn requires."""
    for name in arguments.keys() - {"self"}:
        setattr(estimator, name, arguments[name])
