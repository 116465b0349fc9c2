"""What the tasks share whose outcome is modelled by one linear predictor."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note
from lvqkit.averaging.average import Average, weighing_folds
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.averaging.projection import stand_ins_of
from lvqkit.core.model import Model
from lvqkit.core.reference import few_rows_held
from lvqkit.core.relevance import prototype_shares
from lvqkit.core.response import Response
from lvqkit.evaluation.held_out import HeldOut, Predictions
from lvqkit.evaluation.markers import Associations, Markers
from lvqkit.evaluation.ridge import ridge_predictors
from lvqkit.outcomes.concordance import column_concordances
from lvqkit.outcomes.scored import ScoredOutcome
from lvqkit.parallel.threads import row_threads
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.checks import scored_design
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places
from lvqkit.resampling.sample import Sample
from lvqkit.selection.panel.selector import check_panel_size
from lvqkit.selection.score_test import ScoreTest, select_by_score
from lvqkit.selection.summary import Selection, panel_selection
from lvqkit.study.averaged import AveragedFit, fit_averaged
from lvqkit.study.preparation import Prepared
from lvqkit.study.task import Check, Fit, Task
from lvqkit.tables.table import Table
from lvqkit.tuning.scored import ScoredLVQ, linked

_FOLDS = 5
_CLEAR = 1.96  # a score statistic, from which a feature gets a direction


@dataclass(frozen=True)
class ScoredTask(Task):
    """The model is always the averaged one, and features are tested by their score statistics."""

    # What a feature is highest in if it falls with the linear predictor, and if it rises with it.
    ends: ClassVar[tuple[str, str]]
    fewest_for_slope: ClassVar[int] = 25  # informative rows, from which a recalibration refits the slope too

    @property
    @abstractmethod
    def estimator(self) -> ScoredLVQ:
        """The unfitted estimator that the plan stands for."""

    @abstractmethod
    def response_of(self, outcome: Any, eta: Array) -> Response:
        """The response that suits these values of a linear predictor, whose median is 0, and their rows' outcome."""

    @abstractmethod
    def predictions_of(self, response: Any, eta: Array) -> Predictions:
        """What a response makes of these values of the linear predictor."""

    @property
    def checks(self) -> tuple[Check, ...]:
        """The checks of the covariates, the centres and the panel."""
        return self._covariates, self._centres, _panel_size

    def _covariates(self, plan: Plan, table: Table) -> Iterator[Message]:
        """Ask if the outcome can be read off the covariates."""
        return scored_design.covariates(table, replace(self, plan=plan).sample(table))

    def _centres(self, plan: Plan, table: Table) -> Iterator[Message]:
        """Ask if a centre cannot be left out."""
        return scored_design.centres(plan, table, replace(self, plan=plan).sample(table))

    def predict(self, model: Model, X: Array) -> Predictions:
        """What a model's response makes of these rows."""
        return self.predictions_of(model.response, model.linear_predictor(X))

    def predict_from(self, outcome: Any, trained: Array, eta: Array) -> Predictions:
        """The predictions for a linear predictor, by a response fitted to its `trained` values and their outcome."""
        median = np.median(trained)
        return self.predictions_of(self.response_of(outcome, trained - median), eta - median)

    def markers(self, X: Array, truth: Any, associations: Associations, are_logarithms: Array) -> Markers:
        """Each feature's own concordance. With centres, it counts only the pairs of rows from one centre."""
        names = [] if truth.centres is None else np.unique(truth.centres).tolist()
        parts = [truth.centres == name for name in names] or [np.arange(len(X))]
        outcome: ScoredOutcome = truth.outcome
        counts = [column_concordances(*outcome.take(rows).pair_order, X[rows]) for rows in parts]
        concordant, comparable = np.stack(counts, axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            by_centre = dict(zip(names, concordant / comparable, strict=False))
            return Markers(X, associations, concordant.sum(axis=0) / comparable.sum(axis=0), by_centre, {})

    def at_site(self, predictor: Predictor) -> Self:
        """The task with what a new response needs to know of a model that is being recalibrated."""
        return self

    def cohort_doubts(self, held_out: HeldOut) -> Iterator[Message]:
        """A note on a cohort that the model still orders, but for which its predictions are off."""
        if held_out.beats_chance and held_out.is_miscalibrated:
            text = "The model still puts the rows in order, but its predictions are off on this cohort."
            yield Note("miscalibrated", text, "Run {@recalibrate} to set them for this site.")

    def fit(self, prepared: Prepared, in_full: bool = False) -> Fit:
        """Average the ridge regressions and project them. An automatic panel is the short list's significant part."""
        train = prepared.for_model
        with row_threads():
            average = Average.fit(train, weighing_folds(train, _FOLDS, self.plan.seed), prepared.is_ranked)
        fit = fit_averaged(self, average, prepared)
        if self.plan.panel != "auto":
            return fit
        is_significant = self._tested(prepared).support
        order = fit.projection.path.order
        members = order[(fit.support & is_significant)[order]]
        if not len(members):
            members = order[is_significant[order]][:1]
        return fit_averaged(self, average, prepared, self._panel(average, members, in_full))

    def link(self, score: LinearScore, train: Sample) -> ScoredLVQ:
        """The fitted estimator of a linear score."""
        return linked(self.estimator, score)

    def select(self, fit: Fit, prepared: Prepared, n_jobs: int | None) -> Selection:
        """A fixed panel with its stand-ins or, without one, the test of each feature against noise."""
        assert isinstance(fit, AveragedFit)
        if self.plan.panel is None:
            return self._tested(prepared)
        average = fit.projection.average
        return self._panel(average, np.flatnonzero(fit.used & average.varies), in_full=True)

    def selected(self, prepared: Prepared) -> Array:
        """A mask of the plan's panel in these rows or, without a panel, of the features that stand above noise."""
        return self._tested(prepared).support if self.plan.panel is None else self.fit(prepared).support

    def _tested(self, prepared: Prepared) -> Selection:
        """The selection by the max-T test of the features' score statistics."""
        with row_threads():
            return select_by_score(prepared.for_selection, prepared.is_included, self.plan.fdr, self.plan.seed)

    def _panel(self, average: Average, members: Array, in_full: bool) -> Selection:
        """The selection of a panel of these features, with their stand-ins if it is wanted `in_full`."""
        stand_ins = stand_ins_of(average, members) if in_full else {}
        return panel_selection(members, average.X.shape[1], stand_ins)

    def relevances(self, model: Model, sample: Sample) -> Array:
        """Each feature's share in separating the model's outer prototypes."""
        return prototype_shares(model)

    def predict_without_features(self, train: Sample, n_rows: int) -> Predictions:
        """The same prediction for so many rows: that of a constant linear predictor."""
        return self.predict_from(train.outcome, np.zeros(len(train.y)), np.zeros(n_rows))

    def predict_by_comparator(self, train: Sample, X: Array) -> Predictions:
        """The predictions of a ridge regression with the outcome's own likelihood."""
        return self.predict_from(train.outcome, *ridge_predictors(train, X, self.plan.seed))

    def associations(self, sample: Sample) -> Associations:
        """Each feature's q-value from its score test and, if that is clear, the ends at which it is high and low."""
        test = ScoreTest(sample)
        falling, rising = self.ends
        signs = np.sign(test.z) * (np.abs(test.z) > _CLEAR)
        highest_in = [{1: [rising], -1: [falling], 0: []}[sign] for sign in signs]
        lowest_in = [{1: [falling], -1: [rising], 0: []}[sign] for sign in signs]
        return Associations(test.p_values, test.q_values, highest_in, lowest_in)


def _panel_size(plan: Plan, table: Table) -> Iterator[Message]:
    """Refuse a panel that this table cannot give, and say what a model of few rows gives away."""
    yield from few_rows_held(len(table.X))
    if plan.panel_size is not None:
        check_panel_size(plan.panel_size, table.X.shape[1], len(Places.of(table, plan).included))
