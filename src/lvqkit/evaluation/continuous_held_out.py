"""Held-out predictions of an amount, and what they come to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.response import Line
from lvqkit.evaluation.bootstrap import Replicates, as_plain
from lvqkit.evaluation.held_out import Predictions, Truth
from lvqkit.evaluation.measure import Estimates, Measure
from lvqkit.evaluation.scored_held_out import CONCORDANCE, SLOPE, ScoredHeldOut, is_off, share_draws
from lvqkit.outcomes.continuous import ContinuousOutcome

_FEWEST_COVERED = 0.9


@dataclass(frozen=True)
class AmountPredictions(Predictions):
    """Each row's predicted amount and its 95% limits, in the outcome's unit."""

    prediction: Array
    low: Array
    high: Array


@dataclass(frozen=True, kw_only=True)
class ContinuousTruth(Truth):
    """The true amounts of some rows."""

    outcome: ContinuousOutcome

    def judge(self, predictions: AmountPredictions) -> "ContinuousHeldOut":
        """Set predictions for these rows beside their true amounts."""
        return ContinuousHeldOut(self, predictions)


class AmountRows(NamedTuple):
    """Some rows' amounts and predictions, under a batch of B bootstrap replicates."""

    amounts: Array
    predictions: AmountPredictions
    replicates: Replicates
    shares: Array  # their weights, rows x B, with a sum of 1 in each

    @property
    def errors(self) -> Array:
        return self.predictions.prediction - self.amounts


def r_squared(rows: AmountRows) -> Array:
    """1 − the mean squared error / the outcome's variance, in each replicate. NaN for a constant outcome."""
    centred = rows.amounts - rows.amounts.mean()
    variance = centred**2 @ rows.shares - (centred @ rows.shares) ** 2
    return 1 - rows.errors**2 @ rows.shares / (variance if np.ptp(rows.amounts) else np.nan)


def mean_absolute_error(rows: AmountRows) -> Array:
    """The mean of |prediction − amount|, in each replicate."""
    return np.abs(rows.errors) @ rows.shares


def coverage(rows: AmountRows) -> Array:
    """The share of the amounts that lie within their intervals, in each replicate."""
    return share_draws(
        (rows.predictions.low <= rows.amounts) & (rows.amounts <= rows.predictions.high), rows.replicates
    )


R2 = Measure("r2", "R²", "the share of the variance that is predicted", r_squared, chance=0.0)
MAE = Measure("mae", "mean error", "in the outcome's unit", mean_absolute_error, has_unit=True)
COVERAGE = Measure("coverage", "share within the interval", "should be 95%", coverage, is_share=True)
MEASURES = (CONCORDANCE, R2, MAE, COVERAGE)


@dataclass(frozen=True)
class ContinuousHeldOut(ScoredHeldOut[ContinuousTruth, AmountPredictions]):
    """All measures are in the outcome's own unit, whatever scale the model is linear on."""

    measures = MEASURES

    def score_of(self, predictions: AmountPredictions) -> Array:
        """The prediction."""
        return predictions.prediction

    def rows_of(self, predictions: AmountPredictions, batch: int) -> AmountRows:
        """The amounts and the predictions, with one batch of weights."""
        replicates = self.truth.bootstrap.batches[batch]
        shares = replicates.weights / replicates.weights.sum(axis=0)
        return AmountRows(self.truth.outcome.amounts, predictions, replicates, shares)

    @cached_property
    def calibration(self) -> Estimates:
        """The share of the predictions that are too high, and the slope of the amounts on the predictions."""
        amounts = self.truth.outcome.amounts
        predicted = self.predictions.prediction - self.predictions.prediction.mean()
        too_high = []
        slopes = []
        for batch in range(len(self.truth.bootstrap.batches)):
            rows = self.rows_of(self.predictions, batch)
            too_high.append((np.sign(rows.errors) + 1) / 2 @ rows.shares)
            mean = predicted @ rows.shares
            covariance = (predicted * amounts) @ rows.shares - mean * (amounts @ rows.shares)
            variance = predicted**2 @ rows.shares - mean**2
            slopes.append(covariance / np.where(np.ptp(predicted) > 0, variance, np.nan))
        draws = {"share_too_high": too_high, SLOPE.name: slopes}
        return {name: self.truth.bootstrap.estimate(np.concatenate(parts)) for name, parts in draws.items()}

    def calibration_figures(self) -> dict[str, Any]:
        """The share of the predictions that are too high and the calibration slope, with intervals, for the JSON."""
        return as_plain(self.calibration)

    @property
    def prediction_error(self) -> float:
        """The mean absolute error."""
        return float(self.draws[MAE.name][0])

    @property
    def is_miscalibrated(self) -> bool:
        """Whether most predictions are too high or too low, their slope is off, or their intervals hold too few."""
        covered = self.estimates[COVERAGE.name]
        is_shifted = is_off(self.calibration["share_too_high"], 0.5, 0.15)
        return is_shifted or is_off(self.calibration[SLOPE.name], 1) or bool(covered and covered.high < _FEWEST_COVERED)

    def context(self, model: Model | None) -> dict[str, Any]:
        """The scale on which the model is linear, for the JSON."""
        line = None if model is None else model.response
        if not isinstance(line, Line):
            return {"outcome_scale": None}
        return {"outcome_scale": "linear" if line.shift is None else "log"}

    def columns(self) -> dict[str, list[Any]]:
        """Each row's true amount, its prediction and the limits of that, for `held_out.csv`."""
        predictions = self.predictions
        return {
            "truth": self.truth.outcome.amounts.tolist(),
            "prediction": predictions.prediction.tolist(),
            "prediction_low": predictions.low.tolist(),
            "prediction_high": predictions.high.tolist(),
        }

    def rival_columns(self, name: str, in_full: bool) -> dict[str, list[Any]]:
        """The predictions, as the column prediction_by_NAME."""
        return {f"prediction_by_{name}": self.predictions.prediction.tolist()}
