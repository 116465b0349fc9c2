"""The estimator for an amount."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.base import RegressorMixin

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.errors import InputError
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.averaging.score_model import calibrated_scores, score_model
from lvqkit.core.response import Line
from lvqkit.outcomes.continuous import ContinuousOutcome
from lvqkit.training.inputs import check_amounts
from lvqkit.tuning.scored import ScoredLVQ

_SKEWED = 0.5
_CLEARLY_LIKELIER = 2.0  # in log-likelihood
_ENOUGH_FOR_QUANTILES = 300  # residuals


class LVQRegressor(RegressorMixin, ScoredLVQ):
    """A prototype model of an amount, with an interval for each prediction.

    It has a low and a high prototype, and one matrix of rank one. The prediction is linear in the position between
    them: for a skewed outcome on a logarithmic scale, and then it is the median.

    Parameters
    ----------
    n_features : int or "auto", optional
        Use only so many features or, with "auto", the short list of `lvqkit select`. By default all.
    scale : {"linear", "log", "rank", "auto"}, default="auto"
        As in `AutoLVQ`.
    random_state : int, optional

    Attributes
    ----------
    prototypes_ : ndarray of shape (2, n_features)
    prototype_labels_ : ndarray of "low" and "high"
    feature_importances_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from lvqkit import LVQRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = LVQRegressor(random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.45, model.predict_interval(X).shape
    (True, (442, 2))
    """

    def __init__(self, *, n_features: int | str | None = None, scale: str = "auto", random_state: Seed = None) -> None:
        self.n_features = n_features
        self.scale = scale
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the prototypes, the matrix, and the line from them to the outcome.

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
        rows, amounts = check_amounts(self, X, y)
        if not np.ptp(amounts):
            raise InputError(
                f"y has the same value in all of its {len(amounts)} sample(s), so there is nothing to predict."
            )
        return self._fit(rows, ContinuousOutcome.of(amounts), groups)

    def predict(self, X: ArrayLike) -> Array:
        """The prediction for each row, in the outcome's unit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._values(X)[0]

    def predict_interval(self, X: ArrayLike) -> Array:
        """The lower and the upper limit within which 95% of the true values fall.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, 2)
        """
        return self._values(X)[1:].T

    def _values(self, X: ArrayLike) -> Array:
        """The predictions and their two limits, 3 x rows."""
        X = self._checked(X)
        assert isinstance(self.model_.response, Line)
        return self.model_.response.values(self.model_.linear_predictor(X))

    def _link(self, score: LinearScore) -> dict[str, Any]:
        outcome = score.average.design.outcome
        design, held_out = score.for_calibration
        assert isinstance(outcome, ContinuousOutcome) and isinstance(design.outcome, ContinuousOutcome)
        slope, scores = calibrated_scores(score)
        median = float(np.median(scores))
        line = line_of(design.outcome, slope * (held_out[:, 0] - median), outcome.amounts)
        model = replace(score_model(score, slope, median), response=line)
        return {"model_": model, "prototype_labels_": np.array(["low", "high"], dtype=object)}


def line_of(outcome: ContinuousOutcome, eta: Array, every: Array) -> Line:
    """The line from held-out values of η to their rows' amounts, on the scale that suits `every` training amount.

    η is in standard deviations of the outcome. The limits are t(n − 2) x s √(1 + 1/n), with s the residuals' standard
    deviation, or from 300 rows on the residuals' own quantiles.
    """
    shift = log_shift(every)
    if shift is not None and _log_likelihood(outcome.amounts, eta, shift) < (
        _log_likelihood(outcome.amounts, eta, None) + _CLEARLY_LIKELIER
    ):
        shift = None
    on_scale = scaled(outcome.amounts, shift)
    residuals = on_scale - on_scale.std() * eta
    intercept = float(residuals.mean())
    n_rows = len(residuals)
    if n_rows >= _ENOUGH_FOR_QUANTILES:
        limits = np.quantile(residuals - intercept, [0.025, 0.975], method="weibull")
    else:
        freedom = max(n_rows - 2, 1)
        limits = stats.t.ppf([0.025, 0.975], freedom) * residuals.std() * np.sqrt((n_rows + 1) / freedom)
    floor = 0.0 if every.min() >= 0 else -np.inf
    return Line(intercept, float(on_scale.std()), limits, shift, floor, outcome.split)


def log_shift(amounts: Array) -> float | None:
    """What to add before a logarithm: 0 or, beside zeros, half the least other amount. None unless it is skewed."""
    if amounts.min() < 0 or not np.ptp(amounts) or stats.skew(amounts) < _SKEWED:
        return None
    return 0.0 if amounts.min() > 0 else float(amounts[amounts > 0].min() / 2)


def scaled(amounts: Array, shift: float | None) -> Array:
    """The amounts as they are or, with a shift, as ln(amount + shift)."""
    return amounts if shift is None else np.log(amounts + shift)


def _log_likelihood(amounts: Array, eta: Array, shift: float | None) -> float:
    """That of normal residuals about the line on one scale, with the scale's Jacobian (Box and Cox 1964)."""
    on_scale = scaled(amounts, shift)
    deviation = (on_scale - on_scale.std() * eta).std()
    return float(-len(amounts) * np.log(deviation + 1e-300) - (0 if shift is None else on_scale.sum()))
