"""The held-out score against the number of features, as a figure and a table."""

from functools import partial
from itertools import pairwise

from matplotlib.axes import Axes

from lvqkit.plots.base import BLUE
from lvqkit.report.figure import Chart, figure_of, legend_below
from lvqkit.report.numbers import difference, with_interval
from lvqkit.report.paper_tables import PaperTable
from lvqkit.study.result import Analysis


def size_chart(analysis: Analysis) -> Chart:
    caption = "Where the curve is flat, more features add nothing. The lines are 95% intervals."
    return Chart("panel-size", "How many features are needed?", caption, partial(_draw, analysis), is_for_paper=True)


def _draw(analysis: Analysis, ax: Axes) -> None:
    sizes = list(analysis.score_by_size)
    aucs = [own.auc for own in analysis.score_by_size.values()]
    ax.vlines(sizes, [auc.low for auc in aucs], [auc.high for auc in aucs], color=BLUE, alpha=0.4, lw=1.2)
    handles = ax.plot(sizes, [auc.value for auc in aucs], marker="o", ms=3, lw=1.2, color=BLUE)
    chosen = len(analysis.short_list)
    handles += ax.plot(chosen, analysis.held_out.auc.value, "o", color="black", mfc="none", ms=9, mew=1.2)
    ax.set(xscale="log", xlabel="Number of features", ylabel="Held-out AUC")
    # A label needs room on the logarithmic axis.
    labelled = [size for size, after in pairwise(sizes) if after / size > sizes[-1] ** 0.06]
    ax.set_xticks([*labelled, sizes[-1]], [f"{size:,}" for size in [*labelled, sizes[-1]]])
    ax.minorticks_off()
    figure_of(ax).set_figheight(2.4)
    legend_below(ax, handles, ["A panel of that size", f"This model, of {chosen:,}"])


def size_table(analysis: Analysis) -> PaperTable:
    rows = []
    for size, own in analysis.score_by_size.items():
        if own is analysis.with_all:
            rows.append([f"All {size:,}", with_interval(own.auc, "auc"), ""])
        else:
            rows.append([f"{size:,}", with_interval(own.auc, "auc"), difference(own.auc_beyond(analysis.with_all))])
    caption = (
        "Each fold chose its own panel of each size. The best row is partly luck, so take the smallest size from which "
        "the score is level."
    )
    return PaperTable("sizes", "Score against size", caption, ["Features", "AUC", "Beside all features"], rows)
