"""How a report presents a prognosis: its risk groups, its curves, and its words for them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lvqkit._base.arrays import Array
from lvqkit._base.notes import counted
from lvqkit.evaluation.next_cohort import NextCohort
from lvqkit.evaluation.scored_held_out import SLOPE
from lvqkit.evaluation.survival_held_out import OBSERVED_EXPECTED, SurvivalHeldOut
from lvqkit.plots.base import BLUE, GREY, ORANGE
from lvqkit.report.effects import Effect
from lvqkit.report.figure import Chart, draw_decision_curve, figure_of, unit_square
from lvqkit.report.numbers import number, p_in_words, percent, with_interval
from lvqkit.report.paper_tables import PaperTable
from lvqkit.report.scored_report import ScoredPresentation
from lvqkit.study.result import Analysis, Result
from lvqkit.study.survival import HAZARD_RATIO, Survival

_FEW = 50  # events
_STYLES: dict[str, dict[str, Any]] = {"low": {"color": BLUE, "ls": "-"}, "high": {"color": ORANGE, "ls": "--"}}


class SurvivalPresentation(ScoredPresentation):
    """The report of a prognosis."""

    template = "survival.html"
    effect = Effect(
        HAZARD_RATIO, "hazard ratio", "A hazard ratio of 2 means twice the rate of the event, for one step."
    )
    test_name = "the log-rank score test"
    target_name = "the martingale residuals"
    prototype_words = "the mean of the subjects with the event and the mean of those at risk"
    response_name = "its baseline hazard"
    recalibrated = "risks"
    centre_caveat = "the risks may be too high or too low at a new site."
    without_concordance = (
        "The cohort has too few events to put its subjects in order.",
        "Check which status is the event, or follow the cohort for longer.",
    )
    if_reversed = (
        "The model is reliably wrong on this cohort: its high risks have the later events.",
        "Check the cohort's times and how its markers are coded, and run this again.",
    )

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        assert isinstance(result.held_out, SurvivalHeldOut)
        self.held_out = result.held_out
        self.truth = result.held_out.truth

    @property
    def direction_of(self) -> str:
        return Survival.ends[1]

    @property
    def follow_up(self) -> str:
        """A sentence on the events and the length of the follow-up."""
        outcome = self.truth.outcome
        median = outcome.median_follow_up
        length = f"up to {self._time(outcome.time.max())}" if median is None else f"a median of {self._time(median)}"
        events = counted(outcome.n_informative, "event")
        by_horizon = f"{self.truth.is_case.sum():,} of them by {self.truth.by_when}"
        if self.truth.unit is None:
            length += " (in the table's unit of time)"
        return f"The follow-up lasted {length} and had {events}, {by_horizon}."

    def _time(self, time: float) -> str:
        """A length of time to three digits, with its unit if that is known."""
        return f"{number(time)} {self.truth.unit or ''}".strip()

    @property
    def group_risks(self) -> dict[str, str]:
        """For each risk group that is followed to the horizon, its observed risk in words."""
        risks = {name: self.held_out.observed_risk(rows) for name, rows in self.held_out.risk_groups.items()}
        return {name: with_interval(risk, "{:.0%}".format) for name, risk in risks.items() if risk}

    @property
    def cutoff_sentence(self) -> str:
        """The sensitivity and the specificity of the high-risk group at the horizon; empty if one is unknown."""
        found, cleared = (with_interval(one, "{:.0%}".format) for one in self.held_out.at_cutoff.values())
        if not found or not cleared:
            return ""
        test = f"As a test for the event by {self.truth.by_when}"
        return f"{test}, the high-risk group has a sensitivity of {found} and a specificity of {cleared}."

    def cohort_in_words(self, cohort: NextCohort) -> str:
        return f"{cohort.n_subjects:,} subjects and {cohort.sizes[cohort.limiting]:,} events"

    def too_few(self) -> str | None:
        """Words on the number of events, if they are under 50."""
        n_events = self.truth.outcome.n_informative
        return (
            f"there {'is' if n_events == 1 else 'are'} only {counted(n_events, 'event')}" if n_events < _FEW else None
        )

    def tables(self) -> Iterator[PaperTable]:
        """The table of the risk groups, and that of the prototypes."""
        rows = []
        for name, is_member in self.held_out.risk_groups.items():
            predicted = percent(self.held_out.predictions.risk[is_member].mean()) if is_member.any() else ""
            counts = (is_member.sum(), self.truth.outcome.event[is_member].sum())
            observed = self.group_risks.get(name, "none followed that far")
            rows.append([f"{name.capitalize()} risk", *(f"{count:,}" for count in counts), predicted, observed])
        caption = f"Risks are of the event by {self.truth.by_when}. The groups are split at the training median."
        ratio, p_value = self.held_out.group_comparison
        if ratio:
            caption += f" Their hazard ratio is {with_interval(ratio, number)}, with a log-rank {p_in_words(p_value)}."
        if overall := self.held_out.observed_risk(np.ones(len(self.truth), dtype=bool)):
            brier = overall.value * (1 - overall.value)
            caption += f" In all the risk is {overall.value:.0%}, which alone has a Brier score of {brier:.2f}."
        header = ["Group", "Subjects", "Events, at any time", "Predicted risk", "Observed risk"]
        yield PaperTable("risk-groups", "The risk groups", caption, header, rows)
        yield from self.prototype_table()

    def centre_columns(self) -> tuple[dict[str, str], str]:
        """The headings of the calibration figures in the table of centres, by their keys; and a caption."""
        caption = (
            "Where the risks mean what they say, both the ratio of observed to expected events and the slope are 1."
        )
        return {OBSERVED_EXPECTED.name: "Observed / expected", SLOPE.name: "Slope"}, caption

    def performance_charts(self, name: str, rivals: dict[str, Any]) -> Iterator[Chart]:
        """The Kaplan-Meier curves and, if there are events by the horizon, the calibration and the decision curve."""
        chart = partial(Chart, is_for_paper=True)
        held_out = self.held_out
        caption = "Of the held-out risk groups. The dotted line is the horizon."
        yield chart("kaplan-meier", "Kaplan-Meier curves", caption, partial(_kaplan_meier, held_out))
        if not self.truth.is_case.any():
            return
        caption = "On the diagonal, of those who are given 30%, 30% have the event. Each point is a group of subjects."
        yield chart("calibration", "Calibration", caption, partial(_calibration, held_out))
        caption = "Events foreseen less weighted false alarms. The model helps where its curve is the highest."
        yield chart("decision-curve", "Decision curve", caption, partial(_decision_curve, held_out, name))

    def outcome_variables(self) -> dict[str, Array]:
        """The follow-up time."""
        return {"Time to event or last contact": self.truth.outcome.time}

    def formula_link(self, analysis: Analysis) -> str:
        """The risk by the horizon, and its groups."""
        free = 1 - analysis.estimator.model_.response.cutoff
        return f"The risk by {self.truth.by_when} is 1 − {free:.4f}^exp(sum); above a sum of 0, it is high."

    def link_methods(self) -> Iterator[str]:
        """Sentences on the Cox model of the score, and on the risk groups."""
        yield (
            "Risks came from a Cox model [cox] of that score alone, with Breslow's baseline, fitted to the scores of "
            "an inner cross-validation. The risk groups were split at the training samples' median."
        )

    def definitions(self) -> Iterator[str]:
        """Sentences on the follow-up, and on the measures for a censored time."""
        yield f"{self.follow_up} That median is the reverse Kaplan-Meier one."
        yield (
            f"We give Harrell's concordance and, at {self.truth.by_when}, the AUC and the Brier score with inverse "
            "probability of censoring weights, the ratio of observed to expected events, the calibration slope and the "
            "net benefit [survival]."
        )

    def effect_methods(self, analysis: Analysis) -> Iterator[str]:
        """Sentences on the hazard ratios, and on the test that they hold over time."""
        strata = "" if analysis.plan.centre is None else ", stratified by centre,"
        yield (
            f"Hazard ratios are from Cox models of the complete rows{strata} with Efron's handling of ties and Wald "
            "intervals. Proportional hazards were checked by comparing each ratio before and after the median time of "
            "the events."
        )


def _kaplan_meier(held_out: SurvivalHeldOut, whole: Axes) -> None:
    """Draw each risk group's Kaplan-Meier curve, and below it the numbers at risk, in the place of the given axes."""
    truth = held_out.truth
    figure = figure_of(whole)
    whole.remove()
    ax, counts = figure.subplots(2, sharex=True, height_ratios=[6, 1])
    longest = truth.outcome.time.max()
    ticks = [tick for tick in MaxNLocator(5).tick_values(0, longest) if 0 <= tick <= longest]
    groups = {name: truth.outcome.take(rows) for name, rows in held_out.risk_groups.items() if rows.any()}
    for row, (name, outcome) in enumerate(groups.items()):
        curve = outcome.kaplan_meier(np.ones((len(outcome), 1)))[:, 0]
        ax.step(np.r_[0, outcome.times], np.r_[1, curve], where="post", lw=1.4, label=f"{name} risk", **_STYLES[name])
        for tick in ticks:
            counts.text(tick, row, f"{(outcome.time >= tick).sum():,}", ha="center", va="center", fontsize=7)
    ax.axvline(truth.horizon, color=GREY, ls=":", lw=0.9)
    ax.set(ylabel="Free of the event", ylim=(0, 1.02), xlim=(-0.07 * longest, 1.05 * longest))
    ax.set_xlabel(f"Time ({truth.unit})" if truth.unit else "Time")
    ax.set_xticks(ticks, [number(tick) for tick in ticks])
    ax.tick_params(labelbottom=True)
    ax.yaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
    ax.legend(loc="best")
    counts.set_title("Number at risk", fontsize=7, loc="left", pad=2)
    counts.set_yticks(range(len(groups)), list(groups), fontsize=7)
    counts.set_ylim(len(groups) - 0.5, -0.5)
    counts.tick_params(length=0, labelbottom=False)
    counts.spines[:].set_visible(False)


def _calibration(held_out: SurvivalHeldOut, ax: Axes) -> None:
    """Draw the observed risk of groups of subjects, with its interval, against their mean predicted one."""
    points = held_out.calibration_curve()
    predicted = [risk for risk, _ in points]
    highs = [observed.high for _, observed in points]
    ax.vlines(predicted, [observed.low for _, observed in points], highs, color=BLUE, lw=0.8)
    ax.plot(predicted, [observed.value for _, observed in points], "s", color=BLUE, ms=4)
    unit_square(ax, "Predicted risk", "Observed risk")
    top = min(1.02, 1.15 * max(0.01, *predicted, *highs, 0.01))
    ax.set(xlim=(-0.02 * top, top), ylim=(-0.02 * top, top))


def _decision_curve(held_out: SurvivalHeldOut, name: str, ax: Axes) -> None:
    """Draw the net benefit of acting on the model, on all and on none, against the risk at which one would act."""
    thresholds, benefits, of_all = held_out.decision_curve
    of_model = np.array([np.nan if benefit is None else benefit.value for benefit in benefits])
    draw_decision_curve(ax, name, thresholds, of_model, of_all, max(of_all[0], of_model[0], 0.01))
