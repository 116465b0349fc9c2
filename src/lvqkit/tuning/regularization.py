"""Error and eigenvalues against the penalty η."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_choice, check_count, check_number
from lvqkit._base.errors import InputError
from lvqkit._base.simplest import simplest_within
from lvqkit.parallel.tasks import run_tasks
from lvqkit.resampling.refits import lvq_of, uncalibrated, with_settings
from lvqkit.resampling.sample import Sample
from lvqkit.training.inputs import draw_seed, generator
from lvqkit.training.splits import holdout

_DEFAULT_STEPS = (0.0, 0.003, 0.01, 0.04, 0.1, 0.3, 1.0, 4.0)  # η times the rank


@dataclass(frozen=True)
class SweepResult:
    """The outcome of `sweep_regularization`. Arrays have one row for each split and one column for each η.

    Attributes
    ----------
    etas : ndarray
        Rising, from 0.
    train_errors, test_errors : ndarray of shape (n_splits, n_etas)
    eigenvalues : ndarray of shape (n_splits, n_etas, rank)
        Falling; for a local model, the mean over its matrices.
    relevances : ndarray of shape (n_splits, n_etas, n_features)
    test_size : float

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import GMLVQ, sweep_regularization
    >>> X, y = load_wine(return_X_y=True)
    >>> result = sweep_regularization(GMLVQ(), X, y, [0.01, 0.1], n_splits=3, random_state=0)
    >>> result.test_errors.shape
    (3, 3)
    >>> result.recommended in (0, 0.01, 0.1)
    True
    """

    etas: Array
    train_errors: Array
    test_errors: Array
    eigenvalues: Array
    relevances: Array
    test_size: float

    def table(self) -> dict[str, Array]:
        """Means over the splits for each η, with standard errors; `difference` is the test error's from η = 0.

        Returns
        -------
        dict of ndarray
            Columns with one row for each η.
        """
        columns = {"eta": self.etas}
        paired = self.test_errors - self.test_errors[:, :1]
        for name, values in {
            "train_error": self.train_errors,
            "test_error": self.test_errors,
            "difference": paired,
        }.items():
            columns |= {name: values.mean(axis=0), f"{name}_se": stats.sem(values)}
        return columns | {"largest_eigenvalue": self.eigenvalues[..., 0].mean(axis=0)}

    @property
    def recommended(self) -> float:
        """The largest η whose test error is within one standard error of the lowest, split by split."""
        behind = self.test_errors - self.test_errors[:, [self.test_errors.mean(axis=0).argmin()]]
        return float(self.etas[::-1][simplest_within(-behind.mean(axis=0)[::-1], stats.sem(behind)[::-1])])

    @property
    def gain_is_clear(self) -> bool:
        """Whether the recommended η beats η = 0 by more than chance, at the 5% level.

        Splits share rows, so the standard error is widened as by Nadeau and Bengio; the level is divided among the η.
        """
        gains = self.test_errors[:, 0] - self.test_errors[:, self.etas == self.recommended][:, 0]
        error = gains.std(ddof=1) * np.sqrt(1 / len(gains) + self.test_size / (1 - self.test_size))
        return bool(gains.mean() > error * stats.t.isf(0.05 / len(self.etas), len(gains) - 1))


def sweep_regularization(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    etas: Sequence[float] | None = None,
    *,
    n_splits: int = 30,
    test_size: float = 1 / 3,
    scoring: str = "accuracy",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
    on_split: Callable[[], None] | None = None,
) -> SweepResult:
    """Fit with each η on the same repeated stratified splits.

    Parameters
    ----------
    estimator : GRLVQ, GMLVQ or LGMLVQ, or a pipeline that ends in one
    X, y : array-like
    etas : sequence of float, optional
        0 is always added. By default eight values, scaled to the rank of Ω.
    n_splits : int, default=30
    test_size : float, default=1/3
    scoring : {"accuracy", "balanced_accuracy", "f1_macro"}, default="accuracy"
        The error is one minus this score.
    groups, sample_weight : array-like, optional
    n_jobs, random_state : int, optional
    on_split : callable, optional
        Called as each split is finished.

    Returns
    -------
    SweepResult

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import GMLVQ, sweep_regularization
    >>> X, y = load_wine(return_X_y=True)
    >>> sweep_regularization(GMLVQ(), X, y, [0.01, 0.1], n_splits=3, random_state=0).etas.tolist()
    [0.0, 0.01, 0.1]
    """
    if "regularization" not in lvq_of(estimator).get_params():
        raise InputError("This model has no penalty to sweep. Use GRLVQ, GMLVQ or LGMLVQ.")
    check_choice("scoring", scoring, ("accuracy", "balanced_accuracy", "f1_macro"))
    sample = Sample.of(X, y, sample_weight, groups)
    rng = generator(random_state)
    seeds = [draw_seed(rng) for _ in range(check_count("n_splits", n_splits, 2))]
    if etas is None:
        probe = sample.take(holdout(sample.sampling, test_size, seeds[0])[0]).fit(
            with_settings(estimator, solver="lbfgs")
        )
        etas = [float(f"{step / lvq_of(probe).eigenvalues_.shape[-1]:.2g}") for step in _DEFAULT_STEPS]
    grid = np.unique([0.0, *(check_number("etas", eta) for eta in etas)])
    parts = run_tasks(_one_split, [(estimator, sample, grid, test_size, scoring, s) for s in seeds], n_jobs, on_split)
    train, test, spectra, relevances = zip(*parts, strict=True)
    # The rank of the training data can differ between splits.
    rank = max(part.shape[1] for part in spectra)
    padded = [np.pad(part, [(0, 0), (0, rank - part.shape[1])]) for part in spectra]
    return SweepResult(grid, np.array(train), np.array(test), np.array(padded), np.array(relevances), test_size)


def _one_split(
    estimator: BaseEstimator, sample: Sample, etas: Array, test_size: float, scoring: str, seed: int
) -> list[Array]:
    """For each η on one split: the training error, the test error, the eigenvalues and the relevances."""
    train, test = (sample.take(rows) for rows in holdout(sample.sampling, test_size, seed))
    records = []
    for eta in etas:
        fitted = train.fit(with_settings(uncalibrated(estimator), regularization=float(eta), random_state=seed))
        lvq = lvq_of(fitted)
        errors = (1 - part.score(fitted, scoring) for part in (train, test))
        records.append((*errors, np.atleast_2d(lvq.eigenvalues_).mean(axis=0), lvq.feature_importances_))
    return [np.array(column) for column in zip(*records, strict=True)]
