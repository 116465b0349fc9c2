"""The estimator for a time to an event."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_number
from lvqkit._base.errors import InputError, checking_input
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.averaging.score_model import calibrated_scores, score_model
from lvqkit.core.response import BaselineHazard
from lvqkit.outcomes.concordance import column_concordances
from lvqkit.outcomes.survival import SurvivalOutcome, default_horizon
from lvqkit.training.inputs import check_rows
from lvqkit.tuning.scored import ScoredLVQ

_FEWEST_EVENTS = 2
_GRID = 101  # times at which a baseline is kept


class LVQSurvival(ScoredLVQ):
    """A prototype model of who will have an event, and how soon.

    Its prototypes are the typical patient at risk and the typical one with the event, and one matrix of rank one
    says how near a row is to each. The hazard is proportional to the odds between the two.

    Parameters
    ----------
    horizon : float, optional
        The time by which `predict_risk` gives the risk. By default a round time that enough rows reach.
    n_features : int or "auto", optional
        Use only so many features or, with "auto", the short list of `lvqkit select`. By default all.
    scale : {"linear", "log", "rank", "auto"}, default="auto"
        As in `AutoLVQ`.
    random_state : int, optional

    Attributes
    ----------
    horizon_ : float
    prototypes_ : ndarray of shape (2, n_features)
    prototype_labels_ : ndarray of "at risk" and "event"
    feature_importances_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> import numpy as np
    >>> from lvqkit import LVQSurvival
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 5))
    >>> time = rng.exponential(np.exp(-X[:, 0]))
    >>> y = np.rec.fromarrays([time < 2, time.clip(max=2)], names="event,time")
    >>> model = LVQSurvival(horizon=1, random_state=0).fit(X, y)
    >>> int(model.feature_importances_.argmax()), model.predict_risk(X).shape
    (0, (200,))
    """

    def __init__(
        self,
        *,
        horizon: float | None = None,
        n_features: int | str | None = None,
        scale: str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.horizon = horizon
        self.n_features = n_features
        self.scale = scale
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any) -> Self:
        """Learn the prototypes, the matrix and the baseline hazard.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row for each subject. NaN marks a missing cell.
        y : structured array of shape (n_samples,)
            As in scikit-survival: its first field says whether the event was seen, and its second is the time.

        Returns
        -------
        self
        """
        outcome = self._read(y)
        if outcome.n_informative < _FEWEST_EVENTS:
            raise InputError(f"y has {outcome.n_informative} events, and a model needs at least {_FEWEST_EVENTS}.")
        if self.horizon is not None and check_number("horizon", self.horizon, positive=True) > outcome.time.max():
            raise InputError(f"horizon={self.horizon:g} is beyond the longest follow-up, {outcome.time.max():g}.")
        return self._fit(check_rows(self, X), outcome)

    def predict(self, X: ArrayLike) -> Array:
        """The log hazard ratio against the median training row. A higher value means a sooner event.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        X = self._checked(X)
        return self.model_.linear_predictor(X)

    def predict_risk(self, X: ArrayLike, times: float | ArrayLike | None = None) -> Array:
        """The risk of the event by the horizon, or by other times within the follow-up.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        times : float or array-like of shape (n_times,), optional

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_times)
        """
        eta = self.predict(X)
        baseline = self._baseline
        wanted = np.asarray(baseline.horizon if times is None else times, dtype=float)
        if not ((wanted >= 0) & (wanted <= baseline.times[-1])).all():
            raise InputError(f"times must be from 0 to the longest follow-up, {baseline.times[-1]:g}.")
        return baseline.risk(eta, wanted)

    def score(self, X: ArrayLike, y: Any) -> float:
        """Harrell's concordance: the share of comparable pairs that the model puts in the right order.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : structured array of shape (n_samples,)

        Returns
        -------
        float
        """
        pair_order = self._read(y).pair_order
        (concordant,), (comparable,) = column_concordances(*pair_order, self.predict(X)[:, None])
        return float(concordant / comparable) if comparable else np.nan

    @property
    def horizon_(self) -> float:
        """The horizon that was given, or else the one that was chosen."""
        return self._baseline.horizon

    @property
    def _baseline(self) -> BaselineHazard:
        assert isinstance(self.model_.response, BaselineHazard)
        return self.model_.response

    @checking_input()
    def _read(self, y: Any) -> SurvivalOutcome:
        """Check a user's structured array, and give its outcome."""
        fields: list[str] = list(getattr(getattr(y, "dtype", None), "names", None) or ())
        if len(fields) != 2 or not np.isin(y[fields[0]], (0, 1)).all():
            raise InputError(
                "y must be a structured array of two fields: whether the event was seen, and then the time. Make one "
                'with numpy.rec.fromarrays([event, time], names="event,time").'
            )
        time = np.asarray(y[fields[1]], dtype=float)
        if not (np.isfinite(time) & (time >= 0)).all():
            raise InputError("y has a time that is missing or negative. Give every row a time of 0 or more.")
        return SurvivalOutcome(np.asarray(y[fields[0]], dtype=bool), time)

    def _link(self, score: LinearScore) -> dict[str, Any]:
        outcome = score.average.design.outcome
        assert isinstance(outcome, SurvivalOutcome)
        slope, scores = calibrated_scores(score)
        median = float(np.median(scores))
        horizon = default_horizon(outcome) if self.horizon is None else float(self.horizon)
        baseline = baseline_of(outcome, slope * (scores - median), horizon)
        model = replace(score_model(score, slope, median), response=baseline)
        return {"model_": model, "prototype_labels_": np.array(["at risk", "event"], dtype=object)}


def baseline_of(outcome: SurvivalOutcome, eta: Array, horizon: float) -> BaselineHazard:
    """Breslow's baseline hazard for these values of the linear predictor, on an even grid and at the horizon."""
    times = np.union1d(np.linspace(0, outcome.time.max(), _GRID), [horizon])
    hazard = outcome.at(outcome.cumulative_hazard(eta.clip(-50, 50)), times, 0.0)
    return BaselineHazard(horizon, times, hazard)
