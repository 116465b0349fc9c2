"""The estimator for levels with an order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from lvqkit._base.alerts import alert
from lvqkit._base.arrays import Array, Seed
from lvqkit._base.errors import InputError
from lvqkit._base.notes import listed
from lvqkit._base.ordering import natural_order
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.averaging.score_model import calibrated_scores, score_model
from lvqkit.core.response import Thresholds
from lvqkit.outcomes.ordered import OrderedOutcome
from lvqkit.training.inputs import check_training_data
from lvqkit.tuning.scored import ScoredLVQ


class LVQOrdinal(ClassifierMixin, ScoredLVQ):
    """A prototype model of levels that have an order, such as stages.

    It has a prototype for each level, and one matrix of rank one. The position along that direction gives
    probabilities that respect the order (proportional odds).

    Parameters
    ----------
    order : list, optional
        The levels from the lowest to the highest. Numbers and Roman numerals need none.
    n_features : int or "auto", optional
        Use only so many features or, with "auto", the short list of `lvqkit select`. By default all.
    scale : {"linear", "log", "rank", "auto"}, default="auto"
        As in `AutoLVQ`.
    random_state : int, optional

    Attributes
    ----------
    classes_, prototype_labels_ : ndarray of shape (n_levels,)
        The levels, in their order.
    prototypes_ : ndarray of shape (n_levels, n_features)
    feature_importances_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from lvqkit import LVQOrdinal
    >>> X, y = load_iris(return_X_y=True)
    >>> LVQOrdinal(random_state=0).fit(X, y).predict(X[::60]).tolist()
    [0, 1, 2]
    """

    classes_: Array

    def __init__(
        self,
        *,
        order: Sequence[Any] | None = None,
        n_features: int | str | None = None,
        scale: str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.order = order
        self.n_features = n_features
        self.scale = scale
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the prototypes, the matrix and the thresholds between the levels.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            NaN marks a missing cell.
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), optional
            The subject of each row. Its rows stay together in the inner folds.

        Returns
        -------
        self
        """
        rows, y = check_training_data(self, X, y)
        labels, indices = np.unique(y, return_inverse=True)
        if len(labels) < 2:
            raise InputError("y has only one class, and a model needs at least two levels.")
        ordered = self._ordered(labels.tolist())
        places = np.array([ordered.index(label) for label in labels.tolist()])
        return self._fit(rows, OrderedOutcome(ordered, places[indices]), groups)

    def _ordered(self, labels: list[Any]) -> list[Any]:
        """The sorted labels, from the lowest level to the highest."""
        if self.order is not None:
            ordered = [labels[labels.index(label)] for label in self.order if label in labels]
            if sorted(ordered) != labels:
                raise InputError(f"order must name each level once. The levels are {listed(labels, 30)}.")
            return ordered
        if not isinstance(labels[0], str):
            return labels
        natural = natural_order(labels)
        if natural is None:  # scikit-learn requires a classifier to take any words
            alert(f"The levels are words, and are taken in the order of the alphabet: {listed(labels)}. Give order.")
        return natural or labels

    def predict(self, X: ArrayLike) -> Array:
        """The most probable level of each row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability of each level, in the order of `classes_`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_levels)
        """
        X = self._checked(X)
        assert isinstance(self.model_.response, Thresholds)
        return self.model_.response.probabilities(self.model_.linear_predictor(X))

    def _link(self, score: LinearScore) -> dict[str, Any]:
        outcome = score.average.design.outcome
        assert isinstance(outcome, OrderedOutcome)
        slope, scores = calibrated_scores(score)
        median = float(np.median(scores))
        response = Thresholds(outcome.labels, outcome.thresholds(slope * (scores - median)))
        labels = np.array(outcome.labels)
        model = replace(score_model(score, slope, median), response=response)
        return {"model_": model, "prototype_labels_": labels, "classes_": labels}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # for classes that have no order
        return tags
