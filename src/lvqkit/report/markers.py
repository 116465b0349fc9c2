"""The values of the leading markers, class by class."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from lvqkit._base.arrays import Array
from lvqkit.plan.roles import Places
from lvqkit.plan.steps import steps_of
from lvqkit.plots.base import name_rows, number, shorten_all
from lvqkit.report.figure import Chart
from lvqkit.report.overview import strip
from lvqkit.study.result import Analysis

_MOST_MARKERS, _MOST_CLASSES = 6, 10
_WIDE_RANGE = 30  # the ratio of the greatest value to the least from which an axis is logarithmic


def marker_charts(analysis: Analysis) -> Iterator[Chart]:
    if len(analysis.held_out.truth.labels) <= _MOST_CLASSES:
        is_levelled = any(
            step.is_levelling for step in steps_of(analysis.plan, Places.of(analysis.table, analysis.plan))
        )
        caption = "Each mark is a row, and the bar is the median. A wide range is drawn on a logarithmic axis."
        caption += " The values are normalised." * is_levelled
        caption += " They are not adjusted for the covariates." * bool(analysis.with_covariates)
        shown, truth, rows = (
            analysis.short_list[:_MOST_MARKERS],
            analysis.held_out.truth,
            analysis.resolved.overview.rows,
        )
        names = shorten_all([analysis.table.feature_names[i] for i in shown], 28)
        draw = partial(_markers, analysis.markers.values[np.ix_(rows, shown)], names, truth.y[rows], truth.labels)
        yield Chart("markers", "The leading markers", caption, draw)


def _markers(X: Array, names: list[str], y: Array, labels: list[object], whole: Axes) -> None:
    figure, n_columns = whole.figure, min(2, len(names))
    assert isinstance(figure, Figure)
    whole.remove()
    n_rows = -(-len(names) // n_columns)
    figure.set_size_inches(5.6, n_rows * (0.65 + 0.3 * len(labels)))
    for i, (name, values) in enumerate(zip(names, X.T, strict=True)):
        ax = figure.add_subplot(n_rows, n_columns, i + 1)
        for c in range(len(labels)):
            strip(ax, values[y == c], c, c)
        name_rows(ax, shorten_all(labels, 14) if i % n_columns == 0 else [" " * (c + 1) for c in range(len(labels))])
        ax.tick_params(labelleft=i % n_columns == 0, labelsize=8.5)
        if 0 < _WIDE_RANGE * np.nanmin(values) < np.nanmax(values):
            ax.set_xscale("log")
            ax.xaxis.set(major_locator=LogLocator(numticks=4), minor_formatter=NullFormatter())
        else:
            ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
        ax.set_title(name, fontsize=9.5, loc="left")
        ax.spines[["top", "right"]].set_visible(False)
