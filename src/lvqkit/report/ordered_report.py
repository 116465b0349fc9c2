"""How a report presents ordered levels: their thresholds, and its words for them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from sklearn.metrics import roc_curve

from lvqkit._base.notes import counted
from lvqkit.evaluation.class_measures import AUC
from lvqkit.evaluation.effects import ODDS_RATIO
from lvqkit.evaluation.ordered_held_out import OrderedHeldOut
from lvqkit.plots.base import class_style, wrapped
from lvqkit.report.class_charts import draw_confusion
from lvqkit.report.class_markers import marker_charts
from lvqkit.report.effects import Effect
from lvqkit.report.figure import Chart, legend_below, unit_square
from lvqkit.report.numbers import in_brief, rounded
from lvqkit.report.paper_tables import PaperTable
from lvqkit.report.scored_report import ScoredPresentation
from lvqkit.study.ordered import Grading
from lvqkit.study.result import Analysis, Result

_FEW = 10  # rows of a level
_MOST_CURVES = 7
_MOST_CENTRES = 6  # with a column of their own


class OrderedPresentation(ScoredPresentation):
    """The report of a grading."""

    template = "ordered.html"
    effect = Effect(
        ODDS_RATIO, "odds ratio", "An odds ratio of 2 means twice the odds of a higher level, for one step."
    )
    test_name = "a test of trend"
    target_name = "the levels' ranks"
    prototype_words = "the means of the levels"
    response_name = "its thresholds"
    recalibrated = "probabilities"
    centre_caveat = "the probabilities may not suit a new site."
    without_concordance = (
        "The cohort has only one level, so only some figures exist.",
        "Add samples of the other levels.",
    )
    if_reversed = (
        "The model is reliably wrong on this cohort: its levels may be reversed.",
        "Check how the cohort's levels are coded, and run this again.",
    )

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        assert isinstance(result.held_out, OrderedHeldOut)
        self.held_out = result.held_out
        self.outcome = result.held_out.truth.outcome

    @property
    def direction_of(self) -> str:
        return Grading.ends[1]

    @property
    def thresholds(self) -> dict[str, str]:
        """For each level that has rows on both sides, the AUC of that level or a higher one, in words."""
        return {label: in_brief(estimate, AUC) for label, estimate in self.held_out.by_threshold.items() if estimate}

    def too_few(self) -> str | None:
        """Words on the smallest level, if it has fewer than ten rows."""
        label, size = min(self.outcome.sizes.items(), key=lambda item: item[1])
        return f"the level “{label}” has only {counted(size, 'sample')}" if size < _FEW else None

    def tables(self) -> Iterator[PaperTable]:
        """The table of the thresholds, also at each of a few centres, and that of the prototypes."""
        held_out = self.held_out
        centres = held_out.by_centre if len(held_out.by_centre) <= _MOST_CENTRES else {}
        rows = []
        for k, (label, estimate) in enumerate(held_out.by_threshold.items(), 1):
            counts = ((self.outcome.indices >= k).sum(), (self.outcome.indices < k).sum())
            estimates = [estimate, held_out.by_step[label], *(one.by_threshold[label] for one in centres.values())]
            rows.append([f"{label} or higher", *(f"{n:,}" for n in counts), *(in_brief(one, AUC) for one in estimates)])
        header = [
            "Threshold",
            "Reach it",
            "Do not",
            "AUC",
            "Against the level below",
            *(f"AUC at {name}" for name in centres),
        ]
        caption = (
            "The AUC sets all who reach a level against all who do not. Neighbouring levels are harder to tell apart."
        )
        yield PaperTable("thresholds", "By threshold", caption, header, rows)
        yield from self.prototype_table()

    def centre_columns(self) -> tuple[dict[str, str], str]:
        """The headings of the calibration intercept and slope in the table of centres, by their keys; and a caption."""
        caption = "Where the probabilities mean what they say, the calibration intercept is 0 and the slope is 1."
        return {"calibration_intercept": "Intercept", "calibration_slope": "Slope"}, caption

    def performance_charts(self, name: str, rivals: dict[str, Any]) -> Iterator[Chart]:
        """The ROC curve of each threshold, and the table of true against predicted levels."""
        held_out = self.held_out
        if 0 < len(self.thresholds) <= _MOST_CURVES:
            caption = "Each curve is for a level or a higher one, against the lower ones. Guessing gives the diagonal."
            yield Chart("roc", "ROC curves", caption, partial(_rocs, held_out), is_for_paper=True)
        caption = "The diagonal counts the right levels; the shade is the share of the true level."
        draw = partial(draw_confusion, self.outcome.labels, self.outcome.indices, held_out.predictions.calls, "level")
        yield Chart("confusion", "Right and wrong answers", caption, draw, is_for_paper=True)

    def marker_charts(self, analysis: Analysis) -> Iterator[Chart]:
        """The values of the model's leading features by level, and the forest plot of their odds ratios."""
        yield from marker_charts(analysis, self.outcome)
        yield from super().marker_charts(analysis)

    def formula_link(self, analysis: Analysis) -> str:
        """The probability of each threshold."""
        pairs = zip(self.outcome.labels[1:], analysis.estimator.model_.response.thresholds, strict=True)
        thresholds = ", ".join(f"{threshold:z.2f} for “{label}”" for label, threshold in pairs)
        return f"The probability of a level or a higher one is 1 / (1 + exp(t − sum)), where t is {thresholds}."

    def link_methods(self) -> Iterator[str]:
        """Sentences on the order and on the proportional odds."""
        yield f"The levels were ordered as {' < '.join(self.outcome.sizes)}."
        yield (
            "Their probabilities came from a proportional odds model [odds] of that score alone, fitted to the scores "
            "of an inner cross-validation."
        )

    def definitions(self) -> Iterator[str]:
        """A sentence on the measures for ordered levels."""
        yield (
            "We give the concordance over all pairs of different levels, the AUC of each threshold, and how often the "
            "most probable level was right."
        )

    def effect_methods(self, analysis: Analysis) -> Iterator[str]:
        """A sentence on the odds ratios."""
        errors = "Wald intervals" if analysis.table.groups is None else "intervals that allow for the subjects"
        yield f"Odds ratios are from proportional odds models of the complete rows, with {errors}."


def _rocs(held_out: OrderedHeldOut, ax: Axes) -> None:
    """Draw the ROC curve of each threshold that has rows on both sides."""
    stacked = held_out.stacked
    handles = []
    labels = []
    for k, (label, estimate) in enumerate(held_out.by_threshold.items(), 1):
        if estimate:
            points = roc_curve(stacked.truth.outcome.indices >= k, stacked.predictions.at_least(k))[:2]
            handles += ax.plot(*points, markevery=0.2, markersize=4, lw=1.2, **class_style(k))
            name = f"{wrapped([label], 26)[0]} or higher"
            labels.append(f"{name}: AUC {rounded(estimate.value, AUC)}" if held_out.truth.centres is None else name)
    unit_square(ax, "False alarms (1 − specificity)", "Sensitivity")
    legend_below(ax, handles, labels)
