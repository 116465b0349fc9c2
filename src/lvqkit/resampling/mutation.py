"""Mutation validation: a model that fits well learns the true labels and ignores planted wrong ones."""

from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.errors import InputError
from lvqkit._base.protocols import Scoring
from lvqkit.resampling.sample import Sample, check_scoring
from lvqkit.training.inputs import generator
from lvqkit.training.splits import draw_share


def mutation_score(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    *,
    rate: float = 0.2,
    scoring: Scoring = "accuracy",
    random_state: Seed = None,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Score a classifier by how it responds to mislabelled rows.

    One clone f is fitted to the labels y, and another f′ to labels y′ in which a share r of each class is changed.
    With A the accuracy, a = A(f′, y) and C classes::

        A(f, y) − A(f′, y′) + (1 − r)·a + r·(1 − a)/(C − 1)

    An ideal learner scores 1. Underfitting and memorising both score less. The score compares models: it is not an
    estimate of accuracy on new rows.

    Parameters
    ----------
    estimator : any scikit-learn classifier
    X, y : array-like
    rate : float, default=0.2
        The share r, above 0 and at most 0.5.
    scoring : str or scorer, default="accuracy"
        With "balanced_accuracy", rows are weighted by their original class in both fits and all terms. Any other
        metric takes the place of A, as a heuristic.
    random_state : int, optional
    groups : array-like, optional
        A group's rows are mutated together.
    sample_weight : array-like, optional

    Returns
    -------
    float

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import GMLVQ, mutation_score
    >>> X, y = load_wine(return_X_y=True)
    >>> memoriser = DecisionTreeClassifier(random_state=0)
    >>> mutation_score(GMLVQ(), X, y, random_state=0) > mutation_score(memoriser, X, y, random_state=0)
    True
    """
    sample = Sample.of(X, y, sample_weight, groups)
    return score_by_mutation(estimator, sample, rate, scoring, generator(random_state))


def score_by_mutation(
    estimator: BaseEstimator,
    sample: Sample,
    rate: float,
    scoring: Scoring,
    rng: np.random.Generator,
    fitted: BaseEstimator | None = None,
) -> float:
    """The `mutation_score` of a sample. `fitted` is the estimator on the true labels, if that fit is at hand."""
    if not isinstance(rate, Real) or not 0 < rate <= 0.5:
        raise InputError(f"The mutation rate must be above 0 and at most 0.5, not {rate!r}.")
    check_scoring(scoring)
    classes = sample.classes
    if scoring == "balanced_accuracy":
        factors = classes.class_weights("balanced")[classes.indices_of(sample.y, "y")]
        sample = replace(sample, weight=sample.weight_or_ones * factors)
        scoring = "accuracy"
    mutant = replace(sample, y=mutate(sample, rate, rng))
    # Classes and groups hold whole rows, so the share that was changed differs a little from the rate.
    changed = np.average(mutant.y != sample.y, weights=sample.weight)
    if fitted is None:
        fitted = sample.fit(estimator)
    misled = mutant.fit(estimator)
    if scoring == "accuracy":
        predicted = misled.predict(sample.X)
        on_truth = sample.accuracy(predicted)
        on_mutant = mutant.accuracy(predicted)
    else:
        on_truth = sample.score(misled, scoring)
        on_mutant = mutant.score(misled, scoring)
    if_noise_ignored = (1 - changed) * on_truth + changed * (1 - on_truth) / (len(classes.labels) - 1)
    return float(sample.score(fitted, scoring) - on_mutant + if_noise_ignored)


def mutate(sample: Sample, rate: float, rng: np.random.Generator) -> Array:
    """Labels in which a share of each class's rows, or groups, has another class, drawn uniformly."""
    labels, indices = np.unique(sample.y, return_inverse=True)
    shift = np.zeros(sample.n_subjects, dtype=int)
    for members in sample.sampling.members:
        chosen = draw_share(members, rate, rng)
        shift[chosen] = rng.integers(1, len(labels), size=len(chosen))
    return labels[(indices + shift[sample.subjects]) % len(labels)]
