"""Held-out risks of an event by a horizon, judged as McLernon et al. (2023) advise."""

from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.response import RISK_GROUPS, BaselineHazard, time_in_words
from lvqkit.evaluation.bootstrap import Estimate, Replicates, as_plain
from lvqkit.evaluation.class_measures import SENSITIVITY, SPECIFICITY, OneVsRest, auc
from lvqkit.evaluation.held_out import Predictions, Truth
from lvqkit.evaluation.measure import Estimates, Measure, Reported
from lvqkit.evaluation.scored_held_out import CONCORDANCE, SLOPE, ScoredHeldOut, is_off, wald
from lvqkit.outcomes.survival import SurvivalOutcome

_NOTICEABLE_RATIO = 1.25  # of observed to expected events, or its inverse
_THRESHOLDS = 20  # of a decision curve
_EVENTS_A_GROUP = 12  # of a calibration curve


@dataclass(frozen=True)
class RiskPredictions(Predictions):
    """Each row's risk of the event by the horizon, and whether that puts it in the high-risk group."""

    risk: Array
    is_high: Array

    @property
    def log_hazard(self) -> Array:
        """log(−log(1 − risk)): the linear predictor, up to a constant."""
        return np.log(-np.log1p(-self.risk.clip(1e-12, 1 - 1e-12)))


@dataclass(frozen=True, kw_only=True)
class SurvivalTruth(Truth):
    """The follow-up of some rows, and the time by which risks are judged."""

    outcome: SurvivalOutcome
    horizon: float
    unit: str | None = None

    @property
    def by_when(self) -> str:
        """The horizon in words."""
        return time_in_words(self.horizon, self.unit)

    def judge(self, predictions: RiskPredictions) -> "SurvivalHeldOut":
        """Set risks for these rows beside their follow-up."""
        return SurvivalHeldOut(self, predictions)

    @property
    def settings(self) -> dict[str, Any]:
        """The seed and the horizon, for a cohort's JSON."""
        return super().settings | {"horizon": self.horizon}

    @cached_property
    def is_case(self) -> Array:
        """A mask of the rows that had the event by the horizon."""
        return self.outcome.event & (self.outcome.time <= self.horizon)

    @cached_property
    def is_control(self) -> Array:
        """A mask of the rows that are known to be free of the event at the horizon.

        They are those followed beyond it or, if all follow-up ends at the horizon, those that are censored there.
        """
        is_beyond = self.outcome.time > self.horizon
        return is_beyond if is_beyond.any() else ~self.outcome.event & (self.outcome.time == self.horizon)

    @cached_property
    def censoring_weights(self) -> list[Array]:
        """For each batch of replicates, the rows' weights over their chance of not being censored sooner.

        With G the Kaplan-Meier curve of censoring, a case gets 1/G(its time), a control 1/G(horizon), and a row that
        is censored before the horizon 0 (Graf et al. 1999).
        """
        ends_later = np.where(self.is_control, np.inf, self.outcome.time)
        outcome = SurvivalOutcome(self.outcome.event, ends_later)
        times = np.minimum(ends_later, self.horizon)
        is_known = (self.is_case | self.is_control)[:, None]
        batches = []
        for replicates in self.bootstrap.batches:
            uncensored = outcome.at(outcome.kaplan_meier(replicates.weights, of_censoring=True), times, 1.0)
            weights = np.zeros(uncensored.shape)
            batches.append(np.divide(replicates.weights, uncensored, out=weights, where=is_known & (uncensored > 0)))
        return batches


class RiskRows(NamedTuple):
    """Some rows' follow-up and risks, under a batch of B bootstrap replicates."""

    truth: SurvivalTruth
    risk: Array
    replicates: Replicates
    censoring_weights: Array  # rows x B


def _at_horizon(rows: RiskRows, is_called: Array) -> OneVsRest:
    """The events by the horizon against those still free of it, weighted for censoring."""
    truth = rows.truth
    is_known = truth.is_case | truth.is_control
    replicates = rows.replicates._replace(weights=rows.censoring_weights[is_known])
    return OneVsRest.of(truth.is_case[is_known], rows.risk[is_known], is_called[is_known], replicates)


def auc_at_horizon(rows: RiskRows) -> Array:
    """The AUC of the events by the horizon against those still free, weighted for censoring (Uno et al. 2007)."""
    return auc(_at_horizon(rows, rows.truth.is_case))


def brier_score(rows: RiskRows) -> Array:
    """The mean of (event by the horizon − risk)², weighted for censoring, in each replicate. NaN if none gets there."""
    if not rows.truth.is_control.any() and not rows.truth.outcome.event.all():
        return np.full(rows.censoring_weights.shape[1], np.nan)
    squared_errors = (rows.truth.is_case - rows.risk) ** 2
    return squared_errors @ rows.censoring_weights / rows.replicates.weights.sum(axis=0)


AUC = Measure("auc", "AUC at the horizon", "of events by then against the rest", auc_at_horizon, chance=0.5)
BRIER = Measure("brier", "Brier score", "0 is perfect", brier_score)
MEASURES = (CONCORDANCE, AUC, BRIER)

OBSERVED_EXPECTED = Measure("observed_expected", "observed / expected", "1 if the risks are right on average")


@dataclass(frozen=True)
class SurvivalHeldOut(ScoredHeldOut[SurvivalTruth, RiskPredictions]):
    """All measures are of the risks by the horizon."""

    measures = MEASURES
    truth_columns = ("time", "event")

    def score_of(self, predictions: RiskPredictions) -> Array:
        """The log cumulative hazard by the horizon."""
        return predictions.log_hazard

    def rows_of(self, predictions: RiskPredictions, batch: int) -> RiskRows:
        """The risks, with one batch of replicates and its weights for censoring."""
        truth = self.truth
        return RiskRows(truth, predictions.risk, truth.bootstrap.batches[batch], truth.censoring_weights[batch])

    @cached_property
    def calibration(self) -> Estimates:
        """The ratio of observed to expected events by the horizon, and the calibration slope; None without events."""
        if not self.truth.is_case.any():
            return dict.fromkeys((OBSERVED_EXPECTED.name, SLOPE.name))
        return {OBSERVED_EXPECTED.name: self._observed_expected(), SLOPE.name: self._calibration_slope()}

    def _observed_expected(self) -> Estimate | None:
        """The Kaplan-Meier risk by the horizon over the mean predicted risk, with its bootstrap interval."""
        truth = self.truth
        if truth.horizon > truth.outcome.time.max():
            return None
        risk = np.mean([predictions.risk for predictions in self.divisions], axis=0)
        ratios = [
            truth.outcome.risk_by(truth.horizon, weights) / (risk @ weights / weights.sum(axis=0))
            for weights, _, _ in truth.bootstrap.batches
        ]
        return truth.bootstrap.estimate(np.concatenate(ratios))

    def _calibration_slope(self) -> Estimate | None:
        """The Cox coefficient of log(−log(1 − risk)) up to the horizon, with Wald's interval; None if not finite."""
        outcome = self.truth.outcome.until(self.truth.horizon)
        return wald([outcome.estimates(predictions.log_hazard[:, None]) for predictions in self.divisions])

    def calibration_figures(self) -> dict[str, Any]:
        """The ratio of observed to expected events and the calibration slope, with their intervals, for the JSON."""
        return as_plain(self.calibration)

    def figures(self) -> dict[str, Any]:
        """All measures with their intervals, and the horizon that they are for."""
        return super().figures() | as_plain(self.at_cutoff) | {"horizon": self.truth.horizon}

    def stored_estimates(self, figures: dict[str, Any]) -> Estimates:
        """Another study's estimates; for another horizon, only its concordance."""
        estimates = super().stored_estimates(figures)
        if figures["horizon"] == self.truth.horizon:
            return estimates
        return estimates | dict.fromkeys((AUC.name, BRIER.name))

    @property
    def prediction_error(self) -> float:
        """The Brier score at the horizon."""
        return float(self.draws[BRIER.name][0])

    @property
    def is_miscalibrated(self) -> bool:
        """Whether the ratio of observed to expected events, or the slope, is clearly and noticeably other than 1."""
        ratio = self.calibration[OBSERVED_EXPECTED.name]
        if ratio and not ratio.low <= 1 <= ratio.high and not 1 / _NOTICEABLE_RATIO < ratio.value < _NOTICEABLE_RATIO:
            return True
        return is_off(self.calibration[SLOPE.name], 1)

    @property
    def heading(self) -> str:
        """The words above the list of measures, with the horizon and the number of events."""
        return f"For the event by {self.truth.by_when} ({self.truth.outcome.n_informative:,} events in all)"

    @property
    def reported(self) -> list[Reported]:
        """The measures of discrimination and of calibration that exist, with their estimates."""
        of_calibration = ((measure, self.calibration[measure.name]) for measure in (OBSERVED_EXPECTED, SLOPE))
        return super().reported + [Reported(measure, estimate) for measure, estimate in of_calibration if estimate]

    def observed_risk(self, is_member: Array) -> Estimate | None:
        """The Kaplan-Meier risk by the horizon of the rows in a mask; None if none is followed that far."""
        truth = self.truth
        outcome = truth.outcome.take(is_member)
        if not len(outcome) or (outcome.time.max() < truth.horizon and not outcome.event[outcome.time.argmax()]):
            return None
        return Estimate(*outcome.risk_with_interval(truth.horizon))

    @property
    def risk_groups(self) -> dict[str, Array]:
        """A mask of the rows in each risk group, by its name, in the first division into folds."""
        return dict(zip(RISK_GROUPS, (~self.predictions.is_high, self.predictions.is_high), strict=True))

    @cached_property
    def at_cutoff(self) -> Estimates:
        """The share of the events by the horizon that are in the high-risk group, and of the rest in the low one.

        Rows are weighted for censoring, as in `auc_at_horizon`.
        """
        batches = range(len(self.truth.bootstrap.batches))
        split = [[_at_horizon(self.rows_of(one, batch), one.is_high) for batch in batches] for one in self.divisions]
        estimates = {}
        for measure in (SENSITIVITY, SPECIFICITY):
            with np.errstate(invalid="ignore", divide="ignore"):
                draws = [np.hstack([measure.compute(rows) for rows in division]) for division in split]
            estimates[measure.name] = self.truth.bootstrap.estimate(np.mean(draws, axis=0))
        return estimates

    @cached_property
    def group_comparison(self) -> tuple[Estimate | None, float | None]:
        """The hazard ratio of the high-risk group against the low one, and the log-rank p; within centres."""
        is_high = self.predictions.is_high[:, None] * 1.0
        clusters = self.truth.clusters
        log_ratio = wald([self.truth.outcome.estimates(is_high, clusters)])
        contributions, (variance,) = self.truth.outcome.scores(is_high, is_high[:, :0], clusters)
        p_value = float(2 * special.ndtr(-abs(contributions.sum()) / np.sqrt(variance))) if variance > 1e-9 else None
        return log_ratio and Estimate(*np.exp(astuple(log_ratio)).tolist()), p_value

    def calibration_curve(self) -> list[tuple[float, Estimate]]:
        """For up to ten groups of rows, by their risk: the mean predicted risk, and the observed one."""
        risk = self.predictions.risk
        n_groups = int(np.clip(self.truth.is_case.sum() // _EVENTS_A_GROUP, 2, 10))
        edges = np.quantile(risk, np.linspace(0, 1, n_groups + 1)[1:-1])
        group_of = np.searchsorted(edges, risk)
        groups = (group_of == group for group in np.unique(group_of))
        return [(float(risk[rows].mean()), observed) for rows in groups if (observed := self.observed_risk(rows))]

    @cached_property
    def decision_curve(self) -> tuple[Array, list[Estimate | None], Array]:
        """Some thresholds t of risk, the model's net benefit at each, and that of acting on all (Vickers et al. 2008).

        The net benefit is P(risk ≥ t) (F − (1 − F) t / (1 − t)), with F the Kaplan-Meier risk among those rows.
        """
        truth = self.truth
        outcome = truth.outcome.until(truth.horizon)
        overall = float(outcome.risk_by(truth.horizon, np.ones((len(truth), 1)))[0])
        thresholds = np.linspace(1, _THRESHOLDS, _THRESHOLDS) / _THRESHOLDS * min(0.95, 3 * max(overall, 0.01))
        benefits = []
        for threshold in thresholds:
            acts = self.predictions.risk >= threshold
            part = outcome.take(acts)
            draws = []
            for weights, _, _ in truth.bootstrap.batches:
                observed = part.risk_by(truth.horizon, weights[acts])
                share = weights[acts].sum(axis=0) / weights.sum(axis=0)
                draws.append(share * (observed - (1 - observed) * threshold / (1 - threshold)))
            benefits.append(truth.bootstrap.estimate(np.concatenate(draws)))
        return thresholds, benefits, overall - (1 - overall) * thresholds / (1 - thresholds)

    def context(self, model: Model | None) -> dict[str, Any]:
        """The horizon, the events, the follow-up, the risk groups and the decision curve, for the JSON."""
        outcome = self.truth.outcome
        groups = {}
        for name, rows in self.risk_groups.items():
            counts = {"n": int(rows.sum()), "n_events": int(outcome.event[rows].sum())}
            groups[name] = counts | as_plain({"observed_risk": self.observed_risk(rows)})
        thresholds, benefits, _ = self.decision_curve
        response = None if model is None else model.response
        cutoff = replace(response, horizon=self.truth.horizon).cutoff if isinstance(response, BaselineHazard) else None
        return {
            "horizon": self.truth.horizon,
            "n_events": outcome.n_informative,
            "median_follow_up": outcome.median_follow_up,
            "cutoff": cutoff,
            "risk_groups": groups,
            "decision_curve": [
                {"threshold": threshold, **as_plain({"net_benefit": benefit})}
                for threshold, benefit in zip(thresholds.tolist(), benefits, strict=True)
            ],
        }

    def columns(self) -> dict[str, list[Any]]:
        """Each row's time and event (1 or 0), its risk by the horizon and its risk group, for `held_out.csv`."""
        return {
            "time": self.truth.outcome.time.tolist(),
            "event": self.truth.outcome.event.astype(int).tolist(),
            "risk": self.predictions.risk.tolist(),
            "risk_group": [RISK_GROUPS[int(is_high)] for is_high in self.predictions.is_high],
        }

    def rival_columns(self, name: str, in_full: bool) -> dict[str, list[Any]]:
        """The risks by the horizon, as the column risk_by_NAME."""
        return {f"risk_by_{name}": self.predictions.risk.tolist()}
