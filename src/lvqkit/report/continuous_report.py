"""How a report presents an amount: predicted against observed, and its words for it."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from lvqkit._base.arrays import Array
from lvqkit._base.notes import counted
from lvqkit.core.response import Line
from lvqkit.evaluation.continuous_held_out import ContinuousHeldOut
from lvqkit.evaluation.next_cohort import NextCohort
from lvqkit.plots.base import BLUE, GREY, wrapped
from lvqkit.report.effects import Effect
from lvqkit.report.figure import Chart, figure_of
from lvqkit.report.numbers import interval, number
from lvqkit.report.paper_tables import PaperTable
from lvqkit.report.scored_report import ScoredPresentation
from lvqkit.study.continuous import SLOPE, Regression
from lvqkit.study.result import Analysis, Result

_FEW = 50  # subjects
_MOST_MARKERS = 6
_WIDE_RANGE = 30  # the ratio of the greatest value to the least from which an axis is logarithmic


class ContinuousPresentation(ScoredPresentation):
    """The report of a predicted amount."""

    template = "continuous.html"
    effect = Effect(SLOPE, "slope", "A slope is the change in the mean outcome for one step.", is_ratio=False)
    counts_strata = False
    test_name = "their correlation with the outcome's"
    target_name = "the outcome's normal scores"
    prototype_words = "weighted means of the samples with a low and with a high outcome"
    response_name = "its line, its intervals"
    recalibrated = "predictions and intervals"
    centre_caveat = "the predictions may be too high or too low at a new site."
    without_concordance = (
        "The cohort's outcome is constant, so only some figures exist.",
        "Check which column holds the outcome.",
    )
    if_reversed = (
        "The model is reliably wrong on this cohort: its outcome may have the other sign.",
        "Check how the cohort's outcome is defined, and run this again.",
    )

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        assert isinstance(result.held_out, ContinuousHeldOut)
        self.held_out = result.held_out
        self.amounts = result.held_out.truth.outcome.amounts

    @property
    def direction_of(self) -> str:
        return Regression.ends[1]

    @property
    def is_logarithmic(self) -> bool:
        """Whether the model is linear in the outcome's logarithm."""
        line = None if self.result.model is None else self.result.model.response
        return isinstance(line, Line) and line.shift is not None

    @property
    def spread(self) -> str:
        """Sentences on the outcome's own spread, and on the error of always naming its median."""
        median = float(np.median(self.amounts))
        span = interval(self.amounts.min(), self.amounts.max(), number)
        error = number(np.abs(self.amounts - median).mean())
        return f"The outcome runs from {span}. Always naming its median, {number(median)}, has a mean error of {error}."

    def cohort_in_words(self, cohort: NextCohort) -> str:
        return f"{cohort.n_subjects:,} subjects"

    def too_few(self) -> str | None:
        """Words on the number of subjects, if they are under 50."""
        groups = self.held_out.truth.groups
        count = len(self.amounts if groups is None else np.unique(groups))
        return f"there are only {counted(count, 'subject')}" if count < _FEW else None

    def tables(self) -> Iterator[PaperTable]:
        """The table of the prototypes."""
        return self.prototype_table()

    def centre_columns(self) -> tuple[dict[str, str], str]:
        """The headings of the calibration figures in the table of centres, by their keys; and a caption."""
        caption = "Where the predictions mean what they say, half of them are too high, and the slope is 1."
        return {"share_too_high": "Share too high", "calibration_slope": "Slope"}, caption

    def performance_charts(self, name: str, rivals: dict[str, Any]) -> Iterator[Chart]:
        """The plot of the predicted against the observed amounts."""
        caption = "Each mark is a sample that the model had not seen. On the diagonal, the prediction is right."
        draw = partial(_predicted, self.amounts, self.held_out.predictions.prediction, self.is_logarithmic)
        yield Chart("predicted", "Predicted against observed", caption, draw, is_for_paper=True)

    def marker_charts(self, analysis: Analysis) -> Iterator[Chart]:
        """The outcome against each of the model's leading features, and the forest plot of their slopes."""
        rows = analysis.resolved.overview.rows
        features = analysis.named_first[:_MOST_MARKERS]
        values = analysis.markers.values[np.ix_(rows, features)]
        draw = partial(_markers, values, analysis.names(features), self.amounts[rows])
        yield Chart("markers", "The leading markers", "Each mark is a sample.", draw, is_for_paper=True)
        yield from super().marker_charts(analysis)

    def outcome_variables(self) -> dict[str, Array]:
        """The amounts."""
        return {"Outcome": self.amounts}

    def formula_link(self, analysis: Analysis) -> str:
        """The line, on its scale."""
        line = analysis.estimator.model_.response
        text = f"{line.intercept:.4g} + {line.slope:.4g} x sum"
        if line.shift is not None:
            text = f"exp({text})" + (f" − {line.shift:.4g}" if line.shift else "")
        return f"The prediction is {text}."

    def link_methods(self) -> Iterator[str]:
        """A sentence on the line and its intervals."""
        scale = "The outcome's logarithm" if self.is_logarithmic else "The outcome"
        yield (
            f"{scale} was taken as linear in that score, with the scale chosen by its likelihood. The line and the 95% "
            "prediction intervals came from the residuals of an inner cross-validation."
        )

    def definitions(self) -> Iterator[str]:
        """A sentence on the measures for an amount."""
        yield "We give the concordance over all pairs and, in the outcome's own unit, R² and the mean absolute error."

    def effect_methods(self, analysis: Analysis) -> Iterator[str]:
        """A sentence on the slopes."""
        errors = "t intervals" if analysis.table.groups is None else "intervals that allow for the subjects"
        yield f"Slopes are from linear regressions of the complete rows, with {errors}."


def _marks(ax: Axes, x: Array, y: Array) -> None:
    """Draw a scatter of small marks."""
    ax.scatter(x, y, s=7, color=BLUE, alpha=0.55, linewidths=0, rasterized=len(x) > 500)


def _in_logarithms(axis: Any) -> None:
    """Label a logarithmic axis with plain numbers."""
    axis.set_major_formatter(lambda value, _: number(value))
    axis.set_minor_formatter(NullFormatter())


def _predicted(amounts: Array, predictions: Array, is_logarithmic: bool, ax: Axes) -> None:
    """Draw the observed amounts against their predictions, on equal axes with the diagonal."""
    _marks(ax, predictions, amounts)
    ends = [min(amounts.min(), predictions.min()), max(amounts.max(), predictions.max())]
    ax.plot(ends, ends, color=GREY, lw=0.7, zorder=0)
    if is_logarithmic and 0 < _WIDE_RANGE * ends[0] < ends[1]:
        ax.set(xscale="log", yscale="log")
        _in_logarithms(ax.xaxis)
        _in_logarithms(ax.yaxis)
    ax.set(xlabel="Predicted", ylabel="Observed")


def _markers(X: Array, names: list[str], amounts: Array, whole: Axes) -> None:
    """Draw a small plot of the outcome against each column of X, in the place of the given axes."""
    figure = figure_of(whole)
    whole.remove()
    n_columns = min(2, len(names))
    n_rows = math.ceil(len(names) / n_columns)
    figure.set_figheight(0.4 + 1.25 * n_rows)
    for i, (name, values) in enumerate(zip(wrapped(names, 36 // n_columns), X.T, strict=True)):
        ax = figure.add_subplot(n_rows, n_columns, i + 1)
        _marks(ax, values, amounts)
        if 0 < _WIDE_RANGE * np.fmin.reduce(values) < np.fmax.reduce(values):
            ax.set_xscale("log")
            _in_logarithms(ax.xaxis)
        ax.set_xlabel(name, labelpad=1)
        ax.tick_params(labelsize=7, length=2, pad=1.5)
    figure.supylabel("Outcome", fontsize="medium")
