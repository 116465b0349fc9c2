"""The task of predicting an amount."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import stats

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, quoted
from lvqkit.core.response import Line
from lvqkit.evaluation.continuous_held_out import R2, AmountPredictions, ContinuousHeldOut, ContinuousTruth
from lvqkit.evaluation.effects import Regressors, effect_columns
from lvqkit.evaluation.held_out import HeldOut, Truth
from lvqkit.evaluation.markers import Markers
from lvqkit.outcomes.continuous import ContinuousOutcome
from lvqkit.outcomes.scored import sandwich
from lvqkit.persistence.predictor import Predictor
from lvqkit.study.ranked import RankedTask
from lvqkit.tables.new_rows import NewRows
from lvqkit.tables.table import Table
from lvqkit.tuning.continuous import LVQRegressor, line_of

SLOPE = "slope"
_NEARLY_EXACT = 0.98  # a held-out R²
_OTHER_UNIT = 3.0  # times the predictions, or a third of them


@dataclass(frozen=True)
class Regression(RankedTask):
    """The model predicts the amount with an interval, beside a ridge linear regression."""

    outcome = ContinuousOutcome
    measures = ContinuousHeldOut.measures
    kind_of_truth = ContinuousTruth
    comparator = "linear"
    comparator_label = "linear regression"
    ends = ("low outcomes", "high outcomes")
    fewest_for_slope = 0

    def outcome_of(self, table: Table) -> ContinuousOutcome:
        """The table's amounts."""
        return ContinuousOutcome.of(table.y)

    def intentions(self, table: Table) -> Iterator[str]:
        """A sentence that names the amount and its range."""
        yield f"Predict the amount in {quoted(str(table.schema.target))}, from {table.y.min():g} to {table.y.max():g}."

    @property
    def estimator(self) -> LVQRegressor:
        return LVQRegressor(random_state=self.plan.seed)

    def response_of(self, outcome: ContinuousOutcome, eta: Array) -> Line:
        """The line to the amounts, on the scale that suits them."""
        return line_of(outcome, eta, outcome.amounts)

    def predictions_of(self, response: Line, eta: Array) -> AmountPredictions:
        """The predictions with their limits."""
        return AmountPredictions(*response.values(eta))

    def effects(self, regressors: Regressors, truth: ContinuousTruth, markers: Markers) -> dict[str, Array]:
        """The slopes by least squares, in the outcome's unit and within centres."""
        clusters = truth.clusters

        def regression(rows: Array, design: Array) -> tuple[Array, Array]:
            intercepts = clusters[rows, None] == np.unique(clusters[rows])
            subjects = None if truth.groups is None else truth.groups[rows]
            return least_squares(np.c_[design, intercepts], truth.outcome.amounts[rows], subjects)

        return effect_columns(SLOPE, regressors, regression, is_ratio=False)

    def doubts(self, held_out: HeldOut, markers: Markers, names: list[str], used: Array) -> Iterator[Message]:
        """Warn of features that together give the outcome almost exactly, as the items of a sum do."""
        explained = held_out.estimates[R2.name]
        if explained and explained.value > _NEARLY_EXACT:
            text = "Together, the features give the outcome almost exactly (R² {value:.3f})."
            remedy = "If it is computed from some of them, as a total is from its items, {@drop} those."
            yield Note("computed_outcome", text, remedy, value=explained.value)

    def cohort_questions(self, predictor: Predictor, rows: NewRows) -> Iterator[Message]:
        """None: amounts need no matching."""
        yield from ()

    def cohort_truth(self, predictor: Predictor, rows: NewRows) -> tuple[Truth, list[Message]]:
        """A cohort's amounts, halved where those of the model's study were."""
        line = predictor.model.response
        assert isinstance(line, Line) and rows.amounts is not None
        return self.truth_of_cohort(ContinuousOutcome(rows.amounts, line.split), rows), []

    def cohort_doubts(self, held_out: HeldOut) -> Iterator[Message]:
        """Notes on amounts that are several times the predictions or a fraction of them, or are otherwise off."""
        assert isinstance(held_out, ContinuousHeldOut)
        predicted = np.abs(held_out.predictions.prediction).mean()
        typical = np.abs(held_out.truth.outcome.amounts).mean() / max(predicted, 1e-300)
        if typical and not 1 / _OTHER_UNIT < typical < _OTHER_UNIT and held_out.is_miscalibrated:
            text = "The cohort's outcomes are about {factor:.2g} times the predictions. Are they in the study's unit?"
            yield Note("outcome_unit", text, "If not, convert them: only the concordance holds.", factor=typical)
        yield from super().cohort_doubts(held_out)


def least_squares(X: Array, y: Array, subjects: Array | None) -> tuple[Array, Array]:
    """The coefficients of y on X, and standard errors that give Student's interval when multiplied by 1.96.

    With the rows' `subjects`, they are the sandwich ones. They are NaN if the columns depend on each other.
    """
    coefficients, _, rank, _ = np.linalg.lstsq(X, y)
    freedom = len(y) - rank if subjects is None else len(np.unique(subjects)) - 1
    if rank < X.shape[1] or freedom < 1:
        return np.full(X.shape[1], np.nan), np.full(X.shape[1], np.nan)
    residuals = y - X @ coefficients
    inverse = np.linalg.inv(X.T @ X)
    if subjects is None:
        covariance = inverse * (residuals @ residuals) / freedom
    else:
        covariance = sandwich(inverse, X * residuals[:, None], subjects)
    return coefficients, np.sqrt(np.abs(np.diag(covariance))) * stats.t.ppf(0.975, freedom) / stats.norm.ppf(0.975)
