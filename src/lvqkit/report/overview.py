"""Figures of the data before any model."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lvqkit._base.arrays import Array
from lvqkit.plots.base import class_style, legend_above, legend_height, rows_size, shorten, wrapped
from lvqkit.report.figure import Chart, figure_of
from lvqkit.tables.overview import Overview
from lvqkit.tables.table import Table

_MOST_COVARIATES = 4
_MOST_LEVELS = 14


def look_charts(table: Table, look: Overview, everything: bool = False) -> Iterator[Chart]:
    """Charts of the principal components, coloured by the outcome, each covariate and the centre.

    The rows' totals and gaps are shown too if they follow the outcome, or if `everything` is asked for.
    """
    colourings: dict[str, Array | None] = {} if look.y is None else {next(iter(look.explained)): look.y.astype(str)}
    for name, indicators in list(table.covariates.by_column().items())[:_MOST_COVARIATES] if table.covariates else []:
        levels = table.covariates and table.covariates.schema.levels.get(name)
        codes = indicators.argmax(axis=1) if indicators.shape[1] > 1 else indicators[:, 0]
        colourings[name] = (np.array(levels)[codes.astype(int)] if levels else codes)[look.rows]
    if table.centres is not None:
        colourings[str(table.schema.centre)] = table.centres[look.rows]
    for i, (name, values) in enumerate((colourings or {"": None}).items()):
        caption = "The rows along the two directions in which the features vary most, found without any labels."
        if name in look.explained:
            caption += " “{}” explains {:.0%} of the first and {:.0%} of the second.".format(
                name, *look.explained[name]
            )
        title = f"Principal components, by {shorten(name)}" if name else "Principal components"
        yield Chart(f"components-{i + 1}", title, caption, partial(_components, look, values))
    warned = {note.code for note in look.findings}
    y = np.full(len(look.rows), "all") if look.y is None else look.y
    if look.totals is not None and (everything or "totals_follow_class" in warned):
        caption = "The sum of each row as it was read. If it is depth or dilution, it should not follow the class."
        yield Chart("totals", "Row totals", caption, partial(_by_level, look.totals, y, "Row total"))
    if look.gaps.any() and (everything or "gaps_follow_class" in warned):
        caption = "The number of missing cells in each row."
        yield Chart("gaps", "Gaps", caption, partial(_by_level, look.gaps, y, "Missing cells"))


def _components(look: Overview, values: Array | None, ax: Axes) -> None:
    """Draw the rows on the first two principal components, coloured by a number or a level of each, if given."""
    first, second = look.components.T
    style: dict[str, Any] = {"s": 16, "alpha": 0.75, "linewidths": 0, "rasterized": len(first) > 1000}
    if values is None:
        ax.scatter(first, second, **style, **class_style(0))
    elif values.dtype.kind == "f":
        ax.figure.colorbar(ax.scatter(first, second, c=values, cmap="viridis", **style), ax=ax)
    else:
        levels = np.unique(values)
        marks = [
            ax.scatter(first[own], second[own], **style, **class_style(c))
            for c, own in enumerate(values == levels[:, None])
        ]
        legend_above(ax, marks[:_MOST_LEVELS], levels[:_MOST_LEVELS].tolist())
        figure_of(ax).set_figheight(3.4 + legend_height(levels[:_MOST_LEVELS].tolist()))
    xlabel, ylabel = (f"Component {i} ({share:.0%} of the variance)" for i, share in enumerate(look.shares, 1))
    ax.set(xlabel=xlabel, ylabel=ylabel, xticks=[], yticks=[])
    ax.spines[["top", "right"]].set_visible(False)


def _by_level(values: Array, y: Array, xlabel: str, ax: Axes) -> None:
    """Draw a horizontal strip of the values for each level of y."""
    labels = np.unique(y)
    for c, label in enumerate(labels):
        _strip(ax, values[y == label], c)
    ax.set_yticks(range(len(labels)), wrapped(labels.tolist(), 24))
    ax.invert_yaxis()
    ax.set(xlabel=xlabel)
    ax.spines[["top", "right"]].set_visible(False)
    figure_of(ax).set_size_inches(rows_size(2 * len(labels)))


def _strip(ax: Axes, values: Array, c: int) -> None:
    """Draw some values as scattered marks in row c, with a bar at their median."""
    spread = c + np.random.default_rng(0).uniform(-0.3, 0.3, len(values))
    ax.vlines(np.median(values), c - 0.36, c + 0.36, color="black", lw=1.4, zorder=3)
    ax.scatter(values, spread, s=9, alpha=0.55, linewidths=0, rasterized=len(values) > 300, **class_style(c))
