"""Validation schemes, as objects that a selector takes in `validation=`."""

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.checks import check_choice, check_count
from lvqkit._base.protocols import Scoring
from lvqkit.resampling.mutation import score_by_mutation
from lvqkit.resampling.sample import Sample
from lvqkit.training.splits import Split, holdout, stratified_folds


class Scheme(BaseEstimator):
    """A way to score a model while choosing between models."""

    def _score(
        self, estimator: BaseEstimator, sample: Sample, scoring: Scoring, seed: int, fitted: BaseEstimator | None = None
    ) -> float:
        """Score the estimator. `fitted` is its fit to the whole sample, if that is at hand."""
        raise NotImplementedError


class Holdout(Scheme):
    """Score on a stratified share `test_size` of the rows, after fitting to the others.

    Parameters
    ----------
    test_size : float, default=0.25

    Examples
    --------
    >>> from lvqkit import NafesSelector, make_cigars
    >>> from lvqkit.validation import Holdout
    >>> selector = NafesSelector(validation=Holdout(0.3), max_prototypes=2, threshold=0, random_state=0)
    >>> selector.fit(*make_cigars(100, random_state=0)).search_results_["score"].shape
    (2,)
    """

    def __init__(self, test_size: float = 0.25) -> None:
        self.test_size = test_size

    def _score(
        self, estimator: BaseEstimator, sample: Sample, scoring: Scoring, seed: int, fitted: BaseEstimator | None = None
    ) -> float:
        return score_split(estimator, sample, holdout(sample.sampling, self.test_size, seed), scoring)


class CrossValidation(Scheme):
    """The mean score over `n_splits` shuffled stratified folds, or as many as the smallest class allows.

    Parameters
    ----------
    n_splits : int, default=5

    Examples
    --------
    >>> from lvqkit import NafesSelector, make_cigars
    >>> from lvqkit.validation import CrossValidation
    >>> selector = NafesSelector(validation=CrossValidation(3), max_prototypes=2, threshold=0, random_state=0)
    >>> selector.fit(*make_cigars(100, random_state=0)).search_results_["score"].shape
    (2,)
    """

    def __init__(self, n_splits: int = 5) -> None:
        self.n_splits = n_splits

    def _score(
        self, estimator: BaseEstimator, sample: Sample, scoring: Scoring, seed: int, fitted: BaseEstimator | None = None
    ) -> float:
        splits = stratified_folds(sample.sampling, check_count("n_splits", self.n_splits, 2), seed)
        return float(np.mean([score_split(estimator, sample, split, scoring) for split in splits]))


class Mutation(Scheme):
    """`mutation_score`, with a share `rate` of the labels changed.

    Parameters
    ----------
    rate : float, default=0.2

    Examples
    --------
    >>> from lvqkit import NafesSelector, make_cigars
    >>> from lvqkit.validation import Mutation
    >>> selector = NafesSelector(validation=Mutation(0.1), max_prototypes=2, threshold=0, random_state=0)
    >>> selector.fit(*make_cigars(100, random_state=0)).search_results_["score"].shape
    (2,)
    """

    def __init__(self, rate: float = 0.2) -> None:
        self.rate = rate

    def _score(
        self, estimator: BaseEstimator, sample: Sample, scoring: Scoring, seed: int, fitted: BaseEstimator | None = None
    ) -> float:
        return score_by_mutation(estimator, sample, self.rate, scoring, np.random.default_rng(seed), fitted)


SCHEMES: dict[str, type[Scheme]] = {"mutation": Mutation, "holdout": Holdout, "cv": CrossValidation}


def resolve_scheme(validation: str | Scheme) -> Scheme:
    """The scheme for a name, or the scheme itself."""
    if isinstance(validation, Scheme):
        return validation
    check_choice("validation", validation, tuple(SCHEMES), "a scheme from lvqkit.validation")
    return SCHEMES[validation]()


def score_split(estimator: BaseEstimator, sample: Sample, split: Split, scoring: Scoring) -> float:
    """Fit to a split's training rows, and score on its held-out rows."""
    train, test = split
    return sample.take(test).score(sample.take(train).fit(estimator), scoring)
