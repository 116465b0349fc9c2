"""How much relevances and selections would change in another study of the same size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_count
from lvqkit.parallel.tasks import run_tasks
from lvqkit.resampling.refits import fitting_counts, model_of, uncalibrated, with_settings
from lvqkit.resampling.sample import Sample
from lvqkit.selection.base import BaseSelector
from lvqkit.selection.rank_tests import extreme_classes
from lvqkit.training.containers import plain_rows
from lvqkit.training.inputs import NoVariationError, check_in_memory, draw_seed, generator
from lvqkit.training.splits import random_half
from lvqkit.tuning.auto import AutoLVQ

_WIDEST_MATRIX = 500  # features
_Refit = tuple[Array, Array | None, Array | None]  # relevances, a selection and Λ


@dataclass(frozen=True)
class Stability:
    """The outcome of `resample_stability`.

    Attributes
    ----------
    relevances : ndarray of shape (n_resamples, n_features)
        The diagonal of Λ in each resample.
    selections : ndarray of bool of shape (n_resamples, n_features), or None for a classifier
    relevance_matrix : ndarray of shape (n_features, n_features), or None
        A classifier's mean Λ, for up to 500 features.
    highest_in, lowest_in : list of lists
        For each feature, the class with the highest values, or the lowest, and any that cannot be told from it. Empty
        where chance could explain even the widest gap.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import GRLVQ, resample_stability
    >>> X, y = load_wine(return_X_y=True)
    >>> stability = resample_stability(GRLVQ(), X, y, n_resamples=5, random_state=0)
    >>> stability.interval.shape
    (2, 13)
    >>> stability.highest_in[12]  # proline
    [0]
    """

    relevances: Array
    selections: Array | None
    relevance_matrix: Array | None
    highest_in: list[list[Any]]
    lowest_in: list[list[Any]]

    @property
    def mean(self) -> Array:
        """Each feature's mean relevance."""
        return self.relevances.mean(axis=0)

    @property
    def interval(self) -> Array:
        """The middle 95% of each feature's relevances, of shape (2, n_features)."""
        return np.quantile(self.relevances, [0.025, 0.975], axis=0, method="median_unbiased")

    @property
    def frequency(self) -> Array | None:
        """The share of the resamples in which each feature was selected."""
        return None if self.selections is None else self.selections.mean(axis=0)

    @property
    def index(self) -> float | None:
        """Nogueira's stability index: 1 for identical selections, 0 for random ones, None if it is undefined."""
        return None if self.selections is None else stability_index(self.selections)


def stability_index(selections: Array) -> float | None:
    """The stability of selections (a mask, repeats x features): 1 − mean(s²) / (p(1 − p)) (Nogueira et al. 2018).

    s² is the variance of each feature's indicator over the repeats, and p the share of features that is selected.
    None if that share is 0 or 1.
    """
    share = selections.mean()
    if not 0 < share < 1:
        return None
    return float(1 - selections.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def resample_stability(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    *,
    n_resamples: int = 30,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
    on_resample: Callable[[], None] | None = None,
) -> Stability:
    """Refit a selector or an LVQ classifier on random halves of each class.

    Halves vary about as much as new studies of the full size would, and unlike bootstrap samples they repeat no row,
    which would leak into a selector's validation. A weak feature passes less often in a half than in the whole.

    Parameters
    ----------
    estimator : a selector, an LVQ classifier, or a pipeline that ends in a classifier
    X, y : array-like
    n_resamples : int, default=30
    groups, sample_weight : array-like, optional
    n_jobs, random_state : int, optional
    on_resample : callable, optional
        Called as each resample is finished.

    Returns
    -------
    Stability

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import GMLVQ, resample_stability
    >>> X, y = load_wine(return_X_y=True)
    >>> resample_stability(GMLVQ(), X, y, n_resamples=5, random_state=0).relevances.shape
    (5, 13)
    """
    check_in_memory(X)
    sample = Sample.of(X if isinstance(estimator, Pipeline) else plain_rows(X), y, sample_weight, groups)
    count = check_count("n_resamples", n_resamples, 2)
    rng = generator(random_state)
    refits = run_tasks(_on_half, [(estimator, sample, draw_seed(rng)) for _ in range(count)], n_jobs, on_resample)
    relevances, selections, matrices = zip(*refits, strict=True)
    return Stability(
        np.array(relevances),
        None if selections[0] is None else np.array(selections),
        None if matrices[0] is None else np.mean(matrices, axis=0),
        *extreme_classes(sample),
    )


def _on_half(estimator: BaseEstimator, sample: Sample, seed: int) -> _Refit:
    """Refit to a random half. Returns the relevances; a selector's support; and a narrow classifier's Λ."""
    half = sample.take(random_half(sample.sampling, np.random.default_rng(seed)))
    n_features = sample.X.shape[1]
    estimator = with_settings(estimator, random_state=seed)
    if isinstance(estimator, BaseSelector):
        selector = half.fit(estimator)
        return selector.relevances_, selector.support_, None
    if not isinstance(estimator, AutoLVQ):
        estimator = uncalibrated(fitting_counts(estimator, half))
    narrow = n_features <= _WIDEST_MATRIX
    try:
        model = model_of(half.fit(estimator), n_features)
    except NoVariationError:  # a rare indicator may be all zeros in one half
        return np.zeros(n_features), None, np.zeros((n_features, n_features)) if narrow else None
    return model.relevances.mean(axis=0), None, model.relevance_matrices().mean(axis=0) if narrow else None
