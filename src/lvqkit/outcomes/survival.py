"""A time to an event, which may be censored: its risk sets, and Cox's (1972) partial likelihood."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from lvqkit._base.arrays import Array
from lvqkit.outcomes.scored import ScoredOutcome, Scores

_FEWEST_CENSORED = 10  # rows, for a stratum of their own in the folds
_ENOUGH_EVENTS = 10  # by a horizon
_ROUND_TIMES = {
    "days": (7, 14, 30, 60, 90, 180, 365, 730, 1096, 1826, 3652, 7305),
    "weeks": (1, 2, 4, 8, 12, 26, 52, 104, 156, 260, 520),
    "months": (1, 3, 6, 12, 24, 36, 60, 120, 240),
}
_WIDEST = 50.0  # of a linear predictor, below its greatest value


def _relative(eta: Array) -> Array:
    """A linear predictor less its greatest value, within the range that its exponential can hold."""
    return np.maximum(eta - eta.max(), -_WIDEST)


@dataclass(frozen=True)
class SurvivalOutcome(ScoredOutcome):
    """For each row, its follow-up time and whether that ended in the event.

    A row that is censored at the time of an event is still at risk of it. Tied events are handled as by Efron
    (1977), as in R.
    """

    kind = "survival"
    noun = "the event"
    informative = "events"

    event: Array  # a mask
    time: Array

    def take(self, rows: Array) -> Self:
        return type(self)(self.event[rows], self.time[rows])

    def until(self, horizon: float) -> Self:
        """The same rows, censored at the horizon."""
        return type(self)(self.event & (self.time <= horizon), np.minimum(self.time, horizon))

    @cached_property
    def strata(self) -> Array:
        return self.event.astype(int)

    @property
    def stratum_labels(self) -> list[Any]:
        return ["censored", "event"]

    @cached_property
    def fold_strata(self) -> Array:
        """Whether a row had the event or, if hardly any is censored, whether its time is in the earlier half."""
        if np.count_nonzero(~self.event) >= _FEWEST_CENSORED:
            return self.strata
        ranks = np.argsort(np.argsort(self.time, kind="stable"))
        return (ranks < len(ranks) / 2).astype(int)

    @property
    def n_informative(self) -> int:
        """The number of events."""
        return int(self.event.sum())

    @cached_property
    def times(self) -> Array:
        """The distinct times, rising."""
        return np.unique(self.time)

    @cached_property
    def time_index(self) -> Array:
        """For each row, the index of its time among the distinct ones."""
        return np.searchsorted(self.times, self.time)

    @cached_property
    def n_events(self) -> Array:
        """The number of events at each distinct time."""
        return np.bincount(self.time_index, self.event, len(self.times))

    @cached_property
    def _at_time(self) -> sparse.csr_array:
        """The indicator of each row's time, distinct times x rows."""
        n_rows = len(self.time)
        return sparse.csr_array(
            (np.ones(n_rows), (self.time_index, np.arange(n_rows))), shape=(len(self.times), n_rows)
        )

    def sum_by_time(self, values: Array) -> Array:
        """For each distinct time, the sum of the values (n, or n x k) of the rows whose follow-up ends then."""
        return self._at_time @ values

    def sum_at_risk(self, values: Array) -> Array:
        """For each distinct time, the sum of the values (n, or n x k) of the rows that are still at risk then."""
        return self.sum_by_time(values)[::-1].cumsum(axis=0)[::-1]

    def cumulative_hazard(self, eta: Array) -> Array:
        """Breslow's H(t) = Σ events / Σ exp(η) at risk, at each distinct time. For η = 0, Nelson and Aalen's."""
        return np.cumsum(self.n_events / self.sum_at_risk(np.exp(eta)))

    @cached_property
    def expected_events(self) -> Array:
        """For each row, the Nelson-Aalen cumulative hazard at its own time."""
        return self.cumulative_hazard(np.zeros(len(self.time)))[self.time_index]

    @property
    def targets(self) -> Array:
        """The martingale residual of the model without features, event − H(time): n x 1."""
        return (self.event - self.expected_events)[:, None]

    @property
    def memberships(self) -> Array:
        """The prototypes are the mean of the risk sets at the events' times, and the mean of those with the event."""
        return np.c_[self.expected_events, self.event]

    @cached_property
    def pair_order(self) -> tuple[Array, Array]:
        """The rows' ranks by time, with events before those censored at the same time; and the mask of events."""
        return 2 * self.time_index + ~self.event, self.event

    @cached_property
    def _tie_shares(self) -> Array:
        """For each event, k/d if it is the k-th (from 0) of d events at its time."""
        index = self.time_index[self.event]
        order = np.argsort(index, kind="stable")
        place = np.empty(len(index))
        place[order] = np.arange(len(index)) - np.searchsorted(index[order], index[order])
        return place / self.n_events[index]

    def _efron_sums(self, values: Array) -> Array:
        """For each event, the sum of the values (n x k) at risk, less Efron's share of the events tied with it."""
        index = self.time_index[self.event]
        of_tied = self.sum_by_time(values * self.event[:, None])
        return self.sum_at_risk(values)[index] - self._tie_shares[:, None] * of_tied[index]

    def _expected(self, hazard_ratios: Array, denominators: Array) -> Array:
        """Each row's expected number of events in the partial likelihood, given each event's denominator."""
        index = self.time_index[self.event]
        increments = np.bincount(index, 1 / denominators, len(self.times))
        of_tied = np.bincount(index, self._tie_shares / denominators, len(self.times))
        return hazard_ratios * (np.cumsum(increments)[self.time_index] - self.event * of_tied[self.time_index])

    def loss(self, eta: Array) -> tuple[float, Array]:
        """Minus Cox's log partial likelihood, Σ over events of log Σ exp(η) at risk − η, and its gradient."""
        eta = _relative(eta)
        hazard_ratios = np.exp(eta)
        denominators = self._efron_sums(hazard_ratios[:, None])[:, 0]
        value = np.log(denominators).sum() - eta[self.event].sum()
        return float(value), self._expected(hazard_ratios, denominators) - self.event

    def information(self, X: Array, eta: Array) -> Array:
        """The Hessian of the loss in the coefficients of X: the sum of X's covariances in the events' risk sets."""
        hazard_ratios = np.exp(_relative(eta))
        sums = self._efron_sums(hazard_ratios[:, None] * np.c_[np.ones(len(X)), X])
        means = sums[:, 1:] / sums[:, :1]
        return X.T @ (X * self._expected(hazard_ratios, sums[:, 0])[:, None]) - means.T @ means

    def schoenfeld(self, X: Array, eta: Array) -> Scores:
        """Schoenfeld's residuals under a linear predictor (0 for a censored row), and the sum of their variances.

        A residual is an event's value minus the mean in its risk set, in which each row is weighted by exp(η).
        """
        weight = np.exp(_relative(eta))[:, None]
        at_risk = self.sum_at_risk(weight)
        means = self.sum_at_risk(weight * X) / at_risk
        variances = self.sum_at_risk(weight * X**2) / at_risk - means**2
        return Scores((X - means[self.time_index]) * self.event[:, None], self.n_events @ variances)

    def scores(self, X: Array, covariates: Array, clusters: Array) -> Scores:
        """The log-rank score test of each column, in a Cox model of the covariates that is stratified by cluster."""
        eta = covariates @ self.regression(covariates, clusters)
        parts = self.by_cluster(clusters)

        def stratified(values: Array) -> Scores:
            residuals = np.empty(values.shape)
            variance = np.zeros(values.shape[1])
            for rows, outcome in parts:
                residuals[rows], part = outcome.schoenfeld(values[rows], eta[rows])
                variance += part
            return Scores(residuals, variance)

        if covariates.shape[1]:  # the efficient score: what the covariates' own scores do not explain
            slopes = np.linalg.lstsq(stratified(covariates).contributions, stratified(X).contributions, rcond=1e-8)[0]
            X = X - covariates @ slopes
        return stratified(X)

    def kaplan_meier(self, weights: Array, of_censoring: bool = False) -> Array:
        """The Kaplan-Meier curve at each distinct time, for each column of the rows' weights: times x columns.

        For the curve `of_censoring`, the events at a time are taken to leave before those who are censored then.
        """
        at_risk = self.sum_at_risk(weights)
        leaving = self.sum_by_time(weights * self.event[:, None])
        if of_censoring:
            at_risk = at_risk - leaving
            leaving = self.sum_by_time(weights * ~self.event[:, None])
        hazard = np.divide(leaving, at_risk, out=np.zeros(leaving.shape), where=at_risk > 1e-12)
        return np.cumprod(1 - hazard.clip(max=1.0), axis=0)

    def at(self, curve: Array, time: float | Array, before: float) -> Array:
        """A step curve over the distinct times, read at other times. It is `before` until the first of them."""
        padded = np.concatenate((np.full((1, *curve.shape[1:]), before), curve))
        return padded[np.searchsorted(self.times, time, "right")]

    def risk_by(self, horizon: float, weights: Array) -> Array:
        """The Kaplan-Meier risk of the event by the horizon, for each column of the rows' weights."""
        return 1 - self.at(self.kaplan_meier(weights), horizon, 1.0)

    def risk_with_interval(self, horizon: float) -> tuple[float, float, float]:
        """The Kaplan-Meier risk by the horizon, and its 95% limits by Greenwood's variance on the log-log scale.

        At a risk of 0 or 1 there is no such variance, so the other limit is the binomial one.
        """
        ones = np.ones((len(self.time), 1))
        survival = 1 - float(self.risk_by(horizon, ones)[0])
        if survival == 1:
            return 0.0, 0.0, 1 - 0.025 ** (1 / max(int((self.time >= horizon).sum()), 1))
        if survival <= 0:
            return 1.0, 0.025 ** (1 / self.n_informative), 1.0
        at_risk = self.sum_at_risk(ones[:, 0])[self.times <= horizon]
        events = self.n_events[self.times <= horizon]
        error = np.sqrt(np.sum(events / (at_risk * (at_risk - events)))) / -np.log(survival)
        low, high = 1 - survival ** np.exp(np.array([-1.96, 1.96]) * error)
        return 1 - survival, float(low), float(high)

    @property
    def median_event_time(self) -> float:
        """The median time of the events that were seen."""
        return float(np.median(self.time[self.event]))

    @property
    def median_follow_up(self) -> float | None:
        """The median of the Kaplan-Meier curve of censoring (Schemper and Smith 1996); None if it stays above ½."""
        uncensored = self.kaplan_meier(np.ones((len(self.time), 1)), of_censoring=True)[:, 0]
        return float(self.times[np.argmax(uncensored <= 0.5)]) if uncensored[-1] <= 0.5 else None


def default_horizon(outcome: SurvivalOutcome, unit: str | None = None) -> float:
    """The latest round time to which a quarter of the rows are followed, or the first with some events.

    In a `unit` of "days", "weeks" or "months", whole years and their usual parts are round.
    """
    longest = outcome.time.max()
    decimal = np.outer(10.0 ** np.arange(-3, 10), [1, 2, 3, 5]).ravel()
    candidates = np.array(_ROUND_TIMES.get(unit or "", decimal), dtype=float)
    if not (candidates < longest).any():
        candidates = decimal
    # Half of the events, if they are few, so that the measures have some to go by.
    enough_events = np.sort(outcome.time[outcome.event])[min(_ENOUGH_EVENTS, outcome.n_informative // 2)]
    candidates = candidates[(candidates >= enough_events) & (candidates < longest)]
    if not len(candidates):
        return float(longest)
    are_reached = candidates < np.quantile(outcome.time, 0.75)
    return float(candidates[are_reached][-1] if are_reached.any() else candidates[0])
