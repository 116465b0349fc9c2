"""Held-out probabilities of ordered levels, and what they come to."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import quoted
from lvqkit.core.model import Model
from lvqkit.evaluation.bootstrap import Replicates, as_plain
from lvqkit.evaluation.calibration import calibration_intercept, is_miscalibrated, log_odds
from lvqkit.evaluation.class_contrasts import contrast_auc
from lvqkit.evaluation.held_out import Predictions, Truth
from lvqkit.evaluation.measure import Estimates, Measure
from lvqkit.evaluation.scored_held_out import CONCORDANCE, SLOPE, ScoredHeldOut, share_draws, wald
from lvqkit.outcomes.ordered import OrderedOutcome


@dataclass(frozen=True)
class LevelPredictions(Predictions):
    """The probability of each level."""

    probabilities: Array  # rows x levels

    @property
    def calls(self) -> Array:
        """The index of each row's most probable level."""
        return self.probabilities.argmax(axis=1)

    def at_least(self, level: int) -> Array:
        """Each row's probability of this level or a higher one."""
        return self.probabilities[:, level:].sum(axis=1)

    @property
    def mean_level(self) -> Array:
        """The expected index of each row's level."""
        return self.probabilities @ np.arange(self.probabilities.shape[1])


@dataclass(frozen=True, kw_only=True)
class OrderedTruth(Truth):
    """The true levels of some rows."""

    outcome: OrderedOutcome

    def judge(self, predictions: LevelPredictions) -> "OrderedHeldOut":
        """Set probabilities for these rows beside their true levels."""
        return OrderedHeldOut(self, predictions)


class Misses(NamedTuple):
    """By how many levels each row's call is off, under a batch of B bootstrap replicates."""

    distances: Array
    replicates: Replicates


def exact(rows: Misses) -> Array:
    """The share of the rows that get their own level, in each replicate."""
    return share_draws(rows.distances == 0, rows.replicates)


def within_one(rows: Misses) -> Array:
    """The share of the rows that get their own level or its neighbour, in each replicate."""
    return share_draws(rows.distances <= 1, rows.replicates)


MEASURES = (
    CONCORDANCE,
    Measure("accuracy", "right level", "of the calls", exact, is_share=True),
    Measure("within_one", "within one level", "of the calls", within_one, is_share=True),
)


@dataclass(frozen=True)
class OrderedHeldOut(ScoredHeldOut[OrderedTruth, LevelPredictions]):
    """The concordance counts all pairs of different levels, and each threshold has an AUC of its own."""

    measures = MEASURES
    useful = (0.66, 0.56)

    def score_of(self, predictions: LevelPredictions) -> Array:
        """The expected index of the level."""
        return predictions.mean_level

    def rows_of(self, predictions: LevelPredictions, batch: int) -> Misses:
        """The calls' distances from the truth, with one batch of weights."""
        distances = np.abs(predictions.calls - self.truth.outcome.indices)
        return Misses(distances, self.truth.bootstrap.batches[batch])

    @cached_property
    def by_threshold(self) -> Estimates:
        """For each level but the lowest, by its label: the AUC of that level or a higher one against the lower ones."""
        labels = self.truth.outcome.labels
        return {
            str(labels[k]): contrast_auc(
                self, range(k, len(labels)), range(k), partial(LevelPredictions.at_least, level=k)
            )
            for k in range(1, len(labels))
        }

    @cached_property
    def by_step(self) -> Estimates:
        """For each level but the lowest, by its label: its AUC against the level just below."""
        labels = self.truth.outcome.labels
        return {str(labels[k]): contrast_auc(self, [k], [k - 1], self.score_of) for k in range(1, len(labels))}

    @property
    def breakdowns(self) -> dict[str, Estimates]:
        """The AUC of each threshold."""
        thresholds = {f"{quoted(label)} or higher": estimate for label, estimate in self.by_threshold.items()}
        return {"The AUC of each threshold": thresholds}

    @property
    def limiting_stratum(self) -> str:
        """The second largest level, since a rare one need not be common for the concordance's sake."""
        sizes = self.truth.outcome.sizes
        return sorted(sizes, key=lambda label: sizes[label])[-2]

    @cached_property
    def middle(self) -> int:
        """The index of the level from which on the share of the rows is nearest to one half."""
        below = np.cumsum(list(self.truth.outcome.sizes.values()))[:-1]
        return int(np.abs(below - len(self.truth) / 2).argmin()) + 1

    @property
    def _at_middle(self) -> tuple[Array, Array, Array]:
        """The log-odds of the middle threshold, whether each row reaches it, and equal weights."""
        reaches = self.truth.outcome.indices >= self.middle
        return log_odds(self.predictions.at_least(self.middle)), reaches, np.full(len(reaches), 1 / len(reaches))

    def calibration_figures(self) -> dict[str, float | None]:
        """The calibration intercept at the middle threshold, and the slope of its log-odds under proportional odds."""
        if not self.outcome.n_informative:
            return dict.fromkeys(("calibration_intercept", SLOPE.name))
        slope = wald([self.outcome.estimates(log_odds(one.at_least(self.middle))[:, None]) for one in self.divisions])
        return {
            "calibration_intercept": calibration_intercept(*self._at_middle),
            SLOPE.name: slope.value if slope else None,
        }

    @property
    def prediction_error(self) -> float:
        """The ranked probability score: the mean of Σ_k (P(level ≤ k) − [level ≤ k])²."""
        cumulative = self.predictions.probabilities.cumsum(axis=1)
        is_at_most = self.truth.outcome.indices[:, None] <= np.arange(cumulative.shape[1])
        return float(((cumulative - is_at_most) ** 2).sum(axis=1).mean())

    @property
    def is_miscalibrated(self) -> bool:
        """Whether the intercept or the slope at the middle threshold is off by over 0.3 and two standard errors."""
        return bool(self.outcome.n_informative) and is_miscalibrated(*self._at_middle)

    def figures(self) -> dict[str, Any]:
        """All measures with their intervals, and the AUC of each threshold."""
        thresholds = [{"at_least": label, **as_plain({"auc": one})} for label, one in self.by_threshold.items()]
        return super().figures() | {"by_threshold": thresholds}

    def context(self, model: Model | None) -> dict[str, Any]:
        """The levels in their order, for the JSON."""
        return {"order": list(self.truth.outcome.sizes)}

    def columns(self) -> dict[str, list[Any]]:
        """Each row's true level, its most probable one and its probability of each, for `held_out.csv`."""
        columns = {
            "truth": self._labelled(self.truth.outcome.indices),
            "prediction": self._labelled(self.predictions.calls),
        }
        return columns | self._probability_columns("probability")

    def rival_columns(self, name: str, in_full: bool) -> dict[str, list[Any]]:
        """The calls as the column class_by_NAME and, if `in_full`, each level's probabilities as NAME_LEVEL."""
        columns = {f"class_by_{name}": self._labelled(self.predictions.calls)}
        return columns | self._probability_columns(name) if in_full else columns

    def _labelled(self, indices: Array) -> list[Any]:
        """The labels of some levels' indices."""
        return [self.truth.outcome.labels[index] for index in indices]

    def _probability_columns(self, prefix: str) -> dict[str, list[Any]]:
        """Each level's probabilities, under the name PREFIX_LEVEL."""
        by_level = zip(self.truth.outcome.labels, self.predictions.probabilities.T, strict=True)
        return {f"{prefix}_{label}": probabilities.tolist() for label, probabilities in by_level}
