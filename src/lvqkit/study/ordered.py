"""The task of grading: which level, of several that have an order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special, stats

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Option, counted, listed, quoted
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.core.response import Thresholds
from lvqkit.evaluation.effects import ODDS_RATIO, Regressors, effect_columns
from lvqkit.evaluation.held_out import HeldOut, Truth
from lvqkit.evaluation.markers import Associations, Markers
from lvqkit.evaluation.ordered_held_out import LevelPredictions, OrderedHeldOut, OrderedTruth
from lvqkit.outcomes.ordered import OrderedOutcome
from lvqkit.persistence.predictor import Predictor
from lvqkit.resampling.sample import Sample
from lvqkit.study.class_labels import label_indices, unknown_labels
from lvqkit.study.ranked import RankedTask
from lvqkit.tables.new_rows import NewRows
from lvqkit.tables.samples.quantities import level_places
from lvqkit.tables.table import Table
from lvqkit.tuning.ordered import LVQOrdinal
from lvqkit.tuning.scored import ScoredLVQ

_CHANCE = 0.05  # that any marker is said to turn back, if none does


@dataclass(frozen=True)
class Grading(RankedTask):
    """The model gives each level a probability, beside a ridge regression with proportional odds."""

    outcome = OrderedOutcome
    measures = OrderedHeldOut.measures
    kind_of_truth = OrderedTruth
    comparator = "ordinal"
    comparator_label = "ordinal regression"
    ends = ("lower levels", "higher levels")

    def outcome_of(self, table: Table) -> OrderedOutcome:
        """The table's levels, in their order."""
        places = level_places(table.y, table.schema.order)
        return OrderedOutcome(table.y[np.unique(places, return_index=True)[1]].tolist(), places)

    def intentions(self, table: Table) -> Iterator[str]:
        """A sentence that names the levels in their order, with their sizes."""
        sizes = self.outcome_of(table).sizes
        levels = " < ".join(f"{label} ({counted(size, 'row')})" for label, size in sizes.items())
        yield f"Predict the level of {quoted(str(table.schema.target))}, in the order {levels}."

    @property
    def estimator(self) -> LVQOrdinal:
        return LVQOrdinal(random_state=self.plan.seed)

    def link(self, score: LinearScore, train: Sample) -> ScoredLVQ:
        """The fitted estimator of a linear score, whose settings have the order, so that it can be refitted."""
        fitted = super().link(score, train)
        return fitted.set_params(order=train.outcome.stratum_labels)

    def response_of(self, outcome: OrderedOutcome, eta: Array) -> Thresholds:
        """The thresholds of proportional odds."""
        return Thresholds(outcome.labels, outcome.thresholds(eta))

    def predictions_of(self, response: Thresholds, eta: Array) -> LevelPredictions:
        """The probabilities of the levels."""
        return LevelPredictions(response.probabilities(eta))

    def markers(self, X: Array, truth: OrderedTruth, associations: Associations, are_logarithms: Array) -> Markers:
        """Each feature's concordance, its median at each level, and the test that it turns back."""
        markers = super().markers(X, truth, associations, are_logarithms)
        outcome = truth.outcome
        details = {
            f"median_{label}": observed_median(X[outcome.indices == k]) for k, label in enumerate(outcome.labels)
        }
        return replace(markers, details=details | {"reversal_p_value": _reversal_p_values(X, truth)})

    def effects(self, regressors: Regressors, truth: OrderedTruth, markers: Markers) -> dict[str, Array]:
        """The odds ratios of a higher level, under proportional odds and within centres."""
        clusters = truth.clusters

        def regression(rows: Array, design: Array) -> tuple[Array, Array]:
            subjects = None if truth.groups is None else truth.groups[rows]
            return truth.outcome.take(rows).estimates(design, clusters[rows], subjects)

        return effect_columns(ODDS_RATIO, regressors, regression, is_ratio=True)

    def doubts(self, held_out: HeldOut, markers: Markers, names: list[str], used: Array) -> Iterator[Message]:
        """Warn of a level that the model clearly puts below the one before it, and of markers that turn back."""
        assert isinstance(held_out, OrderedHeldOut)
        labels = list(held_out.truth.outcome.sizes)
        for lower, (higher, step) in zip(labels, held_out.by_step.items(), strict=False):
            if step and step.high < 0.5:
                text = "The levels do not follow this order: the markers put {higher} below {lower} (AUC {auc:.2f})."
                remedy = "Check {@order}, or compare them as unrelated classes with {@outcome}."
                facts: dict[str, Any] = {"higher": quoted(higher), "lower": quoted(lower), "auc": step.value}
                yield Note("levels_out_of_order", text, remedy, answers=[Option("outcome", "classes")], **facts)
        p_values = markers.details["reversal_p_value"]
        if turning := [names[i] for i in np.argsort(p_values) if p_values[i] < _CHANCE / len(names)]:
            text = "These do not follow the order, but peak or dip at a middle level: {names}."
            remedy = "A trend understates them. To see what they tell, compare the levels with {@outcome}."
            answers = [Option("outcome", "classes")]
            yield Note("markers_out_of_order", text, remedy, answers=answers, columns=turning, names=listed(turning))

    def cohort_questions(self, predictor: Predictor, rows: NewRows) -> Iterator[Message]:
        """Ask about a cohort's labels that are none of the model's levels."""
        return unknown_labels(predictor, rows)

    def cohort_truth(self, predictor: Predictor, rows: NewRows) -> tuple[Truth, list[Message]]:
        """A cohort's levels, in the model's order."""
        outcome = OrderedOutcome(predictor.classes.tolist(), label_indices(predictor, rows))
        return self.truth_of_cohort(outcome, rows), []


def _reversal_p_values(X: Array, truth: OrderedTruth) -> Array:
    """For each feature, the p-value that some level's mean rank is above, or below, both a lower and a higher level's.

    Each difference is a z of ranks within centres, at a subject's worth for each row. A peak's statistic is the lesser
    of its two, and Bonferroni's correction is for the middle levels and the two directions.
    """
    outcome = truth.outcome
    ranks = np.full(X.shape, np.nan)
    for cluster in np.unique(truth.clusters):
        rows = truth.clusters == cluster
        ranks[rows] = (stats.rankdata(X[rows], axis=0, nan_policy="omit") - 0.5) / (~np.isnan(X[rows])).sum(
            axis=0
        ).clip(1)
    rows_a_subject = 1 if truth.groups is None else len(X) / len(np.unique(truth.groups))
    counts = outcome.memberships.T @ ~np.isnan(ranks) + 1e-12  # levels x features
    means = outcome.memberships.T @ np.nan_to_num(ranks) / counts
    variances = rows_a_subject / 12 / counts
    z = (means[:, None] - means) / np.sqrt(variances[:, None] + variances)  # levels x levels x features
    peaks = np.zeros(X.shape[1])
    for k in range(1, outcome.n_strata - 1):
        for signed in (z[k], -z[k]):
            peaks = np.maximum(peaks, np.minimum(signed[:k].max(axis=0), signed[k + 1 :].max(axis=0)))
    return np.minimum(2 * max(outcome.n_strata - 2, 1) * special.ndtr(-peaks), 1.0)
