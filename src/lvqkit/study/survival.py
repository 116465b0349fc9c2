"""The task of a prognosis: who will have the event, and how soon."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Option, Question, counted, listed, quoted
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.core.response import BaselineHazard, time_in_words
from lvqkit.estimators.state import with_fields
from lvqkit.evaluation.effects import Regressors, effect_columns
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.evaluation.markers import Markers
from lvqkit.evaluation.survival_held_out import RiskPredictions, SurvivalHeldOut, SurvivalTruth
from lvqkit.outcomes.survival import SurvivalOutcome
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.checks import survival_design
from lvqkit.plan.checks.status import level_named, status_findings
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import sample_of
from lvqkit.resampling.sample import Sample
from lvqkit.study.scored import ScoredTask
from lvqkit.study.task import Check
from lvqkit.tables.columns.levels import index_among
from lvqkit.tables.columns.times import unit_of
from lvqkit.tables.new_rows import NewRows
from lvqkit.tables.table import Table
from lvqkit.tuning.scored import ScoredLVQ
from lvqkit.tuning.survival import LVQSurvival, baseline_of

HAZARD_RATIO = "hazard_ratio"
_TESTED_OVER_TIME = 30  # leading features
_CHANCE = 0.01  # that any marker's effect is said to change, if none does
_NOTICEABLE_CHANGE = 1.25  # the ratio of two hazard ratios
_OTHER_UNIT = 2  # times the study's longest follow-up, for a cohort's median one


@dataclass(frozen=True)
class Survival(ScoredTask):
    """The model gives the risk of the event by a horizon, beside a ridge Cox regression."""

    outcome = SurvivalOutcome
    measures = SurvivalHeldOut.measures
    comparator = "cox"
    comparator_label = "Cox regression"
    ends = ("late or no event", "early event")

    @property
    def outcome_checks(self) -> tuple[Check, ...]:
        """That there is a status with a time, enough events, and a horizon that suits them."""
        return survival_design.status_and_time, survival_design.enough_events, survival_design.horizon

    @property
    def unit(self) -> str | None:
        """The unit of the times, if their column's name gives it."""
        return unit_of(str(self.plan.time))

    @property
    def horizon(self) -> float:
        assert self.plan.horizon is not None
        return float(self.plan.horizon)

    def sample(self, table: Table) -> Sample:
        """A table's raw rows, with their events and times."""
        return sample_of(table, survival_design.outcome_of(self.plan, table))

    def completed(self, table: Table) -> Plan:
        """The plan with the event's level as the table spells it."""
        if self.plan.positive is None or not table.schema.statuses:
            return self.plan
        return replace(self.plan, positive=level_named(self.plan.positive, table.schema.statuses, "positive"))

    def facts(self, table: Table) -> dict[str, Any]:
        """The numbers of censored rows and of events, the event's level and the horizon, for the JSON."""
        is_known = table.schema.statuses and self.plan.positive is not None
        sizes = survival_design.outcome_of(self.plan, table).sizes if is_known else {}
        return {
            "classes": sizes,
            "positive": self.plan.positive,
            "n_events": sizes.get("event"),
            "horizon": self.plan.horizon,
        }

    def intentions(self, table: Table) -> Iterator[str]:
        """A sentence that names the event, with its count, and the time."""
        if n_events := self.facts(table)["n_events"]:
            event = f"{quoted(str(self.plan.positive))} in {quoted(str(table.schema.target))}"
            time = quoted(str(table.schema.time))
            yield f"Predict the time, {time}, until the event: {event} ({counted(n_events, 'event')})."

    def link_intentions(self) -> Iterator[str]:
        """A sentence on the horizon, once there is one."""
        if self.plan.horizon is not None:
            yield f"Give each subject's risk of the event by {time_in_words(self.horizon, self.unit)}."

    @property
    def estimator(self) -> LVQSurvival:
        return LVQSurvival(horizon=self.horizon, random_state=self.plan.seed)

    def link(self, score: LinearScore, train: Sample) -> ScoredLVQ:
        """The fitted estimator of a linear score, which knows the unit of its times."""
        fitted = super().link(score, train)
        assert isinstance(fitted.model_.response, BaselineHazard)
        baseline = replace(fitted.model_.response, unit=self.unit)
        return with_fields(fitted, model_=replace(fitted.model_, response=baseline))

    def response_of(self, outcome: SurvivalOutcome, eta: Array) -> BaselineHazard:
        """Breslow's baseline hazard."""
        return replace(baseline_of(outcome, eta, self.horizon), unit=self.unit)

    def predictions_of(self, response: BaselineHazard, eta: Array) -> RiskPredictions:
        """The risks by the plan's horizon or, if it has none, by the model's own."""
        return RiskPredictions(response.risk(eta, self.plan.horizon), eta > 0)

    def truth(self, sample: Sample, centres: Array | None, covariates: Array | None) -> SurvivalTruth:
        """The follow-up of a study's rows."""
        assert isinstance(sample.outcome, SurvivalOutcome)
        truth = self._truth(sample.outcome, self.horizon, self.unit)
        return replace(truth, are_folds=True, centres=centres, covariates=covariates)

    def _truth(self, outcome: SurvivalOutcome, horizon: float, unit: str | None) -> SurvivalTruth:
        """The follow-up of independent rows."""
        shares = np.bincount(outcome.strata, minlength=2) / len(outcome)
        return SurvivalTruth(
            outcome=outcome,
            shares=shares,
            groups=None,
            seed=self.plan.seed,
            are_folds=False,
            horizon=horizon,
            unit=unit,
        )

    def effects(self, regressors: Regressors, truth: SurvivalTruth, markers: Markers) -> dict[str, Array]:
        """The hazard ratios and, for the first features, those before and after the median time of the events.

        With centres, each has a baseline hazard of its own. `change_p_value` is from Wald's test that the two agree.
        """
        outcome = truth.outcome
        centres = truth.clusters

        def cox(period: SurvivalOutcome, rows: Array, design: Array) -> tuple[Array, Array]:
            return period.take(rows).estimates(design, centres[rows])

        columns = effect_columns(HAZARD_RATIO, regressors, partial(cox, outcome), is_ratio=True)
        middle = outcome.median_event_time
        periods = (outcome.until(middle), replace(outcome, event=outcome.event & (outcome.time > middle)))
        first = regressors._replace(
            features=regressors.features[:_TESTED_OVER_TIME], adjusters=np.arange(0), used=np.arange(0)
        )
        early, late = (effect_columns("log", first, partial(cox, period), is_ratio=False) for period in periods)
        error = np.hypot(early["log_high"] - early["log"], late["log_high"] - late["log"]) / 1.96
        return columns | {
            "early_hazard_ratio": np.exp(early["log"]),
            "late_hazard_ratio": np.exp(late["log"]),
            "change_p_value": 2 * special.ndtr(-np.abs(early["log"] - late["log"]) / error),
        }

    def doubts(self, held_out: HeldOut, markers: Markers, names: list[str], used: Array) -> Iterator[Message]:
        """Warn of markers whose hazard ratio changes clearly and noticeably over time, and of a censored level."""
        assert isinstance(held_out.truth, SurvivalTruth)
        early = markers.details["early_hazard_ratio"]
        late = markers.details["late_hazard_ratio"]
        level = _CHANCE / np.clip(len(used), 1, _TESTED_OVER_TIME)
        is_clear = markers.details["change_p_value"] < level
        changes = is_clear & (np.abs(np.log(early / late)) > np.log(_NOTICEABLE_CHANGE))
        if features := [i for i in used if changes[i]]:
            text = (
                "The effect changes over time for {names}. The hazard ratio of {first} is {early:.2f} until {middle}, "
            )
            text += "and {late:.2f} after that."
            remedy = "The model takes one ratio for the whole follow-up: see the calibration at your horizon."
            names = [names[i] for i in features]
            middle = time_in_words(float(f"{held_out.truth.outcome.median_event_time:.3g}"), self.unit)
            facts: dict[str, Any] = {"first": quoted(names[0]), "early": early[features[0]], "late": late[features[0]]}
            yield Note("changing_effect", text, remedy, columns=names, names=listed(names), middle=middle, **facts)
        if self.plan.censored:
            text = "Rows with the status {levels} count as censored. If that is a competing event, such as another "
            text += "cause of death, the risks are for a world without it, and so are too high."
            yield Note("competing_event", text, levels=listed(self.plan.censored))

    def rival_plan(self, predictor: Predictor) -> Plan:
        """The plan by which another model is scored beside this one: on the same status, time and horizon."""
        plan = self.plan
        time = predictor.schema.time if plan.time is None else plan.time
        horizon = plan.horizon or _baseline(predictor).horizon
        return replace(super().rival_plan(predictor), time=time, horizon=horizon)

    def cohort_questions(self, predictor: Predictor, rows: NewRows) -> Iterator[Message]:
        """Ask about a cohort's status, its subjects, the unit of its times and the horizon."""
        if rows.time is None:
            yield survival_design.no_time()
            return
        event, findings = self._cohort_event(predictor, rows)
        yield from (finding for finding in findings if finding.is_question)
        yield from survival_design.one_row_a_subject(rows.groups, rows.subject_column)
        baseline = _baseline(predictor)
        horizon = self.plan.horizon or baseline.horizon
        if unit_questions := list(self._other_unit(baseline, rows)):
            yield from unit_questions
        elif horizon > baseline.times[-1]:
            text = "The horizon of {horizon:g} is beyond the follow-up that the model learned from, {longest:g}."
            answers = [Option("horizon")]
            yield Question(
                "late_horizon",
                text,
                "Give an earlier {@horizon}.",
                answers=answers,
                horizon=horizon,
                longest=baseline.times[-1],
            )
        else:
            findings = list(survival_design.reachable_horizon(_cohort_outcome(rows, event), horizon))
            yield from (finding for finding in findings if finding.is_question)

    def _other_unit(self, baseline: BaselineHazard, rows: NewRows) -> Iterator[Message]:
        """Ask about times whose name gives another unit than the model's, or that are far longer than its own."""
        assert rows.time is not None
        name = quoted(str(rows.time_column))
        unit = unit_of(rows.time_column)
        median = float(np.median(rows.time))
        if unit and baseline.unit and unit != baseline.unit:
            text = "{name} is in {unit}, and the model's times are in {own}."
            yield Question(
                "other_unit", text, "Convert the column, and rename it.", name=name, unit=unit, own=baseline.unit
            )
        elif self.plan.horizon is None and median > _OTHER_UNIT * baseline.times[-1]:
            text = (
                "Is {name} in the model's unit? Its median is {median:g}, and the study's longest time was {longest:g}."
            )
            remedy = "If not, convert it; if so, {pass} {@horizon}."
            answers = [Option("horizon", baseline.horizon)]
            yield Question(
                "other_unit", text, remedy, answers=answers, name=name, median=median, longest=baseline.times[-1]
            )

    def _cohort_event(self, predictor: Predictor, rows: NewRows) -> tuple[str | None, list[Message]]:
        """The level of a cohort's status that is the event, with any guess or question about it.

        The study's own coding holds in a column of the same name that has no other levels.
        """
        assert rows.time is not None
        statuses = _statuses(rows)
        levels = np.unique(statuses).tolist()
        schema = predictor.schema
        is_alike = index_among(str(rows.target_column), [str(schema.target)]) == 0
        is_alike &= all(index_among(level, schema.statuses) >= 0 for level in levels)
        if is_alike and predictor.provenance and self.plan.positive is None:
            index = index_among(predictor.provenance.settings["positive"], levels)
            return (levels[index] if index >= 0 else None), []
        name = str(rows.target_column)
        findings = list(status_findings(statuses, rows.time, name, self.plan.positive, self.plan.censored))
        if self.plan.positive is not None:
            return level_named(self.plan.positive, levels, "positive"), findings
        return next((finding.values["value"] for finding in findings if finding.is_guess), None), findings

    def cohort_truth(self, predictor: Predictor, rows: NewRows) -> tuple[SurvivalTruth, list[Message]]:
        """A cohort's follow-up, to be judged by the horizon that was asked for, or else by the model's own."""
        event, findings = self._cohort_event(predictor, rows)
        baseline = _baseline(predictor)
        outcome = _cohort_outcome(rows, event)
        horizon = self.plan.horizon or baseline.horizon
        findings += (finding for finding in survival_design.reachable_horizon(outcome, horizon) if finding.is_warning)
        return self._truth(outcome, horizon, baseline.unit), findings

    def at_site(self, predictor: Predictor) -> "Survival":
        """The task with the horizon and the unit of a model that is being recalibrated."""
        return self.with_options(horizon=self.plan.horizon or _baseline(predictor).horizon, time=predictor.schema.time)


def _baseline(predictor: Predictor) -> BaselineHazard:
    """A finished model's baseline hazard."""
    assert isinstance(predictor.model.response, BaselineHazard)
    return predictor.model.response


def _statuses(rows: NewRows) -> Array:
    """The status of each row of a cohort, as text."""
    assert rows.labels is not None
    return np.array(rows.labels.names)[rows.labels.codes]


def _cohort_outcome(rows: NewRows, event: str | None) -> SurvivalOutcome:
    """A cohort's follow-up, given the level that is the event."""
    assert rows.time is not None
    return SurvivalOutcome(_statuses(rows) == event, rows.time)
