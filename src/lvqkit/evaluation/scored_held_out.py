"""What the held-out predictions share whose outcome is modelled by one linear predictor."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import Estimate, Replicates
from lvqkit.evaluation.held_out import HeldOut, KindOfPredictions, KindOfTruth
from lvqkit.evaluation.measure import Measure
from lvqkit.outcomes.concordance import n_comparable, weighted_concordance
from lvqkit.outcomes.scored import ScoredOutcome

_NOTICEABLE = 0.3  # of the calibration slope's distance from 1

CONCORDANCE = Measure("concordance", "concordance", "0.5 is chance, 1 perfect", chance=0.5)
SLOPE = Measure("calibration_slope", "calibration slope", "below 1 if they are too extreme")


def concordance_draws(outcome: ScoredOutcome, score: Array, replicates: Replicates) -> Array:
    """The share of comparable pairs that a score puts in the outcome's order, in each replicate. A tie counts as half.

    A made-up row that ties with all others keeps a perfect value from looking certain. NaN if no pair is comparable.
    """
    is_estimate = replicates.weights.shape[1] == 1
    weights = replicates.weights if is_estimate else replicates.weights.astype(np.float32)  # twice as fast
    concordant, comparable = weighted_concordance(*outcome.pair_order, score, weights)
    pseudo = replicates.pseudo_counts
    made_up = (pseudo.true_positives + pseudo.true_negatives) / 4 * replicates.weights.sum(axis=0)
    return (concordant + made_up / 2) / (comparable + made_up)


def share_draws(is_right: Array, replicates: Replicates) -> Array:
    """The share of the rows in a mask, in each replicate. Made-up rows keep 0 and 1 from looking certain."""
    right, wrong, _, _ = replicates.pseudo_counts
    return (is_right @ replicates.weights + right) / (replicates.weights.sum(axis=0) + right + wrong)


@dataclass(frozen=True)
class ScoredHeldOut(HeldOut[KindOfTruth, KindOfPredictions]):
    """The first measure is Harrell's concordance. Scores of different folds cannot be compared, but answers can."""

    useful = (0.63, 0.55)  # about that of a score which orders 70% of the pairs across the median

    @abstractmethod
    def score_of(self, predictions: KindOfPredictions) -> Array:
        """A number for each row that rises with its predicted outcome, and is about linear in the model's score."""

    @abstractmethod
    def rows_of(self, predictions: KindOfPredictions, batch: int) -> Any:
        """What the measures after the first are computed from, for one batch of the bootstrap's replicates."""

    @property
    def outcome(self) -> ScoredOutcome:
        assert isinstance(self.truth.outcome, ScoredOutcome)
        return self.truth.outcome

    @cached_property
    def draws(self) -> dict[str, Array]:
        """Each measure's estimate and replicates, averaged over the divisions into folds."""
        batches = range(len(self.truth.bootstrap.batches))
        each = [np.hstack([self._batch(predictions, batch) for batch in batches]) for predictions in self.divisions]
        return dict(zip((measure.name for measure in self.measures), np.mean(each, axis=0), strict=True))

    def _batch(self, predictions: KindOfPredictions, batch: int) -> Array:
        """Each measure in one batch of replicates, measures x replicates."""
        rows = self.rows_of(predictions, batch)
        with np.errstate(invalid="ignore", divide="ignore"):
            first = concordance_draws(self.outcome, self.score_of(predictions), self.truth.bootstrap.batches[batch])
            return np.array([first, *(measure.compute(rows) for measure in self.measures[1:])])

    @property
    def n_pairs(self) -> float:
        """The number of pairs of rows whose order is known."""
        return n_comparable(*self.outcome.pair_order)

    def regressions(self) -> list[tuple[ScoredOutcome, Array]]:
        """The outcome, and its mean score."""
        return [(self.outcome, np.mean([self.score_of(predictions) for predictions in self.divisions], axis=0))]

    def linear_scores(self, predictions: KindOfPredictions) -> Array:
        """A column of zeros for the constant, and the score."""
        return np.c_[np.zeros(len(self.truth)), self.score_of(predictions)]


def wald(fits: list[tuple[Array, Array]]) -> Estimate | None:
    """One coefficient with Wald's interval, as the mean of several fits' values and errors; None if not finite."""
    value, error = np.mean(fits, axis=0)[:, 0].tolist()
    return Estimate(value, value - 1.96 * error, value + 1.96 * error) if np.isfinite(value + error) else None


def is_off(estimate: Estimate | None, right: float, noticeable: float = _NOTICEABLE) -> bool:
    """Whether an estimate differs from its right value both clearly and noticeably."""
    return (
        estimate is not None and not estimate.low <= right <= estimate.high and abs(estimate.value - right) > noticeable
    )
