"""The values of the leading markers, class by class."""

import math
from collections.abc import Iterator
from functools import partial
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from lvqkit._base.arrays import Array
from lvqkit.outcomes.base import Outcome
from lvqkit.plots.base import class_style, number, wrapped
from lvqkit.report.figure import Chart, figure_of, legend_below
from lvqkit.study.result import Analysis

_A_FIGURE = 6  # markers
_MOST_OF_A_PANEL = 24
_MOST_CLASSES = 10
_WIDE_RANGE = 30  # the ratio of the greatest value to the least from which an axis is logarithmic
_FEW_VALUES = 7
_MANY_ZEROS = 0.15


def marker_charts(analysis: Analysis, outcome: Outcome) -> Iterator[Chart]:
    """Charts of the values of the leading features by class, six to a chart; none for over ten classes."""
    table = analysis.table
    rows = analysis.resolved.overview.rows
    if outcome.n_strata > _MOST_CLASSES:
        return
    features = analysis.named_first[: _MOST_OF_A_PANEL if analysis.panel else _A_FIGURE]
    caption = "Marks are samples, lines medians, and bars the shares of a few values."
    if any(step.is_levelling for step in analysis.steps):
        caption += " The values are normalised."
    if analysis.with_covariates:
        caption += " They are not adjusted for the covariates."
    for page, first in enumerate(range(0, len(features), _A_FIGURE)):
        shown = features[first : first + _A_FIGURE]
        cells = np.ix_(rows, shown)
        values = np.where(table.X[cells] == 0, 0.0, analysis.markers.values[cells])  # a filled zero is no measurement
        draw = partial(_markers, values, analysis.names(shown), outcome.strata[rows], outcome.stratum_labels)
        name, title = (f"markers-{page + 1}", "Further markers") if page else ("markers", "The leading markers")
        yield Chart(name, title, caption, draw, is_for_paper=True)


def _markers(X: Array, names: list[str], y: Array, labels: list[object], whole: Axes) -> None:
    """Draw a small plot of each column of X by class, in the place of the given axes. Long class names get letters."""
    figure = figure_of(whole)
    n_columns = min(2, len(names)) if len(labels) <= 4 else 1
    whole.remove()
    titles = wrapped(names, 36 // n_columns)
    n_rows = math.ceil(len(names) / n_columns)
    figure.set_figheight(n_rows * (1.05 + 0.13 * max(title.count("\n") for title in titles)) + 0.4 * (n_rows == 1))
    fit = max(len(str(label)) for label in labels) * len(labels) * n_columns <= 36
    ticks = [str(label) for label in labels] if fit else list(ascii_uppercase[: len(labels)])
    for i, (title, values) in enumerate(zip(titles, X.T, strict=True)):
        ax = figure.add_subplot(n_rows, n_columns, i + 1)
        by_class = [values[(y == c) & ~np.isnan(values)] for c in range(len(labels))]
        below = (
            _shares(ax, by_class) if len(np.unique(np.concatenate(by_class))) <= _FEW_VALUES else _strips(ax, by_class)
        )
        ax.set_xticks(range(len(ticks)), map("".join, zip(ticks, below, strict=True)))
        ax.set_xlim(-0.55, len(ticks) - 0.45)
        ax.tick_params(labelsize=7, length=2, pad=1.5)
        ax.set_title(title, fontsize=8, loc="left", pad=3)
        if any(below):
            ax.set_xlabel("and the share at zero", fontsize=7, labelpad=1)
            figure.set_figheight(figure.get_figheight() + 0.25 / n_columns)
    if not fit:
        marks = [Line2D([], [], ls="", ms=4, **class_style(c)) for c in range(len(labels))]
        legend_below(ax, marks, [f"{tick}: {name}" for tick, name in zip(ticks, wrapped(labels, 44), strict=True)])


def _shares(ax: Axes, by_class: list[Array]) -> list[str]:
    """Draw a bar for each distinct value in each class, as wide as its share. Returns an empty note for each class."""
    levels = np.unique(np.concatenate(by_class))
    for c, values in enumerate(by_class):
        widths = 0.95 * (values[:, None] == levels).sum(axis=0) / max(len(values), 1)
        ax.barh(range(len(levels)), widths, 0.7, c - widths / 2, color=class_style(c)["color"])
    ax.set_yticks(range(len(levels)), [number(level) for level in levels])
    return [""] * len(by_class)


def _strips(ax: Axes, by_class: list[Array]) -> list[str]:
    """Draw each class's values as scattered marks with their median, on a log axis if their range is wide.

    Many zeros are not drawn, though they count for the median. Returns the note to write under each class: then its
    share at zero, and else nothing.
    """
    everything = np.concatenate(by_class)
    hides_zeros = everything.min() == 0 and (everything == 0).mean() > _MANY_ZEROS
    rng = np.random.default_rng(0)
    for c, values in enumerate(by_class):
        shown = values[values != 0] if hides_zeros else values
        marks: dict[str, Any] = {"s": 6, "alpha": 0.5, "linewidths": 0, "rasterized": len(shown) > 300}
        ax.scatter(c + rng.uniform(-0.3, 0.3, len(shown)), shown, **marks, **class_style(c))
        if len(values) and (np.median(values) or not hides_zeros):
            ax.hlines(np.median(values), c - 0.4, c + 0.4, color="black", lw=1.2)
    everything = everything[everything != 0] if hides_zeros else everything
    if 0 < _WIDE_RANGE * everything.min() < everything.max():
        ax.set_yscale("log")
        ax.yaxis.set(major_locator=LogLocator(numticks=4), minor_formatter=NullFormatter())
    else:
        ax.yaxis.set_major_locator(MaxNLocator(3))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    shares_at_zero = [np.count_nonzero(values == 0) / max(len(values), 1) for values in by_class]
    return [f"\n{share:.0%}" if hides_zeros else "" for share in shares_at_zero]
