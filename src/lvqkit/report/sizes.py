"""The held-out concordance against the number of features, as a figure and a table."""

from functools import partial
from itertools import pairwise

from matplotlib.axes import Axes

from lvqkit.evaluation.comparison import Comparison
from lvqkit.plots.base import BLUE
from lvqkit.report.figure import Chart, figure_of, legend_below
from lvqkit.report.numbers import difference, in_brief
from lvqkit.report.paper_tables import PaperTable
from lvqkit.study.result import Analysis

_FEW_FEATURES = 20


def size_chart(analysis: Analysis) -> Chart:
    """The chart of the held-out concordance against the number of features."""
    caption = "Where the curve is flat, more features add nothing. The lines are 95% intervals."
    is_plain = len(analysis.ranking) <= _FEW_FEATURES  # its table says it all
    draw = partial(_draw_size_curve, analysis)
    return Chart("panel-size", "How many features are needed?", caption, draw, True, is_on_request=is_plain)


def _draw_size_curve(analysis: Analysis, ax: Axes) -> None:
    """Draw the concordance of each size of panel with its interval, on a log axis, and ring the study's own model."""
    sizes = list(analysis.size_curve)
    estimates = [held_out.concordance for held_out in analysis.size_curve.values()]
    ax.vlines(sizes, [one.low for one in estimates], [one.high for one in estimates], color=BLUE, alpha=0.4, lw=1.2)
    handles = ax.plot(sizes, [one.value for one in estimates], marker="o", ms=3, lw=1.2, color=BLUE)
    chosen = len(analysis.short_list)
    handles += ax.plot(chosen, analysis.held_out.concordance.value, "o", color="black", mfc="none", ms=9, mew=1.2)
    ax.set(xscale="log", xlabel="Number of features", ylabel=f"Held-out {analysis.held_out.measure.label}")
    # A label needs room on the logarithmic axis.
    labelled = [size for size, after in pairwise(sizes) if after / size > sizes[-1] ** 0.06]
    ax.set_xticks([*labelled, sizes[-1]], [f"{size:,}" for size in [*labelled, sizes[-1]]])
    ax.minorticks_off()
    figure_of(ax).set_figheight(2.4)
    legend_below(ax, handles, ["A panel of that size", f"This model, of {chosen:,}"])


def size_table(analysis: Analysis) -> PaperTable:
    """A table of the concordance of each size of panel, and of its difference from that of all features."""
    measure = analysis.held_out.measure
    rows = []
    for size, held_out in analysis.size_curve.items():
        concordance = in_brief(held_out.concordance, measure)
        if held_out is analysis.with_all:
            rows.append([f"All {analysis.n_variables():,}", concordance, ""])
        else:
            rows.append([f"{size:,}", concordance, difference(Comparison(held_out, analysis.with_all).lead)])
    caption = "Each fold chose its own panels. Take the smallest size from which the score is level."
    return PaperTable("sizes", "Score against size", caption, ["Features", measure.title, "Beside all features"], rows)
