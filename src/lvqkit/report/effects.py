"""The markers' effects, crude and adjusted: their columns in a table, and their forest plot."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import Estimate
from lvqkit.evaluation.effects import ADJUSTED, JOINT
from lvqkit.plots.base import BLUE, GREY, ORANGE, wrapped
from lvqkit.report.figure import Chart, figure_of, legend_below
from lvqkit.report.numbers import number, with_interval
from lvqkit.study.result import Analysis
from lvqkit.study.summary import feature_columns, records

_MOST_DRAWN = 15  # features
_MOST_LEVELS = 20
# For each prefix of an effect's columns: its word, its colour and its mark, and what it means.
_SERIES = {
    "": ("Unadjusted", BLUE, "s", ""),
    ADJUSTED: ("Adjusted", ORANGE, "^", "“Adjusted” holds the clinical columns and the covariates fixed."),
    JOINT: ("Multivariable", "black", "o", "“Multivariable” holds the model's other variables fixed."),
}


def with_their_levels(analysis: Analysis, features: Array) -> Array:
    """These features, with all indicators of a category together at the place of its first."""
    variables = dict.fromkeys(analysis.variable_of[features].tolist())
    return np.concatenate(
        [np.arange(0), *(np.flatnonzero(analysis.variable_of == one)[:_MOST_LEVELS] for one in variables)]
    )


def variable_names(analysis: Analysis, features: Array) -> list[str]:
    """For each of these features, the name by which a reader knows its column."""
    schema = analysis.table.schema
    return [schema.names.get(schema.features[i][0], schema.features[i][0]) for i in features]


@dataclass(frozen=True)
class Effect:
    """A kind of effect size."""

    name: str  # its column in `features.csv`
    label: str
    meaning: str  # a sentence
    is_ratio: bool = True

    def estimate(self, row: dict[str, Any], prefix: str = "") -> Estimate | None:
        """The crude or the adjusted estimate in a row of `features.csv`; None if it has none."""
        parts = [row.get(prefix + self.name + end, np.nan) for end in ("", "_low", "_high")]
        return Estimate(*parts) if np.isfinite(parts).all() else None

    def columns(self, rows: list[dict[str, Any]]) -> tuple[dict[str, list[str]], list[str]]:
        """The columns of the table of markers for these rows of `features.csv`, and sentences for its caption."""
        columns = {"Per": [row["per"] for row in rows]}
        sentences = [self.meaning]
        for prefix, (word, _, _, sentence) in self._series(rows[0]).items():
            columns[f"{self.label.capitalize()}, {word.lower()}"] = [self._cell(row, prefix) for row in rows]
            sentences += filter(None, [sentence])
        return columns, sentences

    def _series(self, row: dict[str, Any]) -> dict[str, tuple[str, str, str, str]]:
        """Those of the `_SERIES` that a row of `features.csv` has."""
        return {prefix: series for prefix, series in _SERIES.items() if prefix + self.name in row}

    def _cell(self, row: dict[str, Any], prefix: str) -> str:
        """A row's estimate with its interval, or why it has none. A joint one is only for the model's features."""
        cell = with_interval(self.estimate(row, prefix), number, "–" if self.is_ratio else " to ")
        is_expected = row["per"] and (prefix != JOINT or row["relevance"] > 0)
        return cell or ("too few to tell" if is_expected else "")

    def charts(self, analysis: Analysis) -> Iterator[Chart]:
        """The forest plot of the model's leading features, if any has an estimate."""
        features = with_their_levels(analysis, analysis.short_list[:_MOST_DRAWN])
        rows = records(
            {name: column[analysis.ranking[features] - 1] for name, column in feature_columns(analysis).items()}
        )
        rows = [row | {"name": name} for row, name in zip(rows, variable_names(analysis, features), strict=True)]
        if rows := [row for row in rows if self.estimate(row)]:
            caption = "For one step of each marker, with 95% intervals."
            name = self.name.replace("_", "-") + "s"
            yield Chart(name, self.label.capitalize() + "s", caption, partial(self._forest, rows), is_for_paper=True)

    def _forest(self, rows: list[dict[str, Any]], ax: Axes) -> None:
        """Draw each row's crude estimate and any adjusted one, as marks with their intervals."""
        series = self._series(rows[0])
        handles = []
        for k, (prefix, (_, colour, marker, _)) in enumerate(series.items()):
            shift = 0.25 * (k - (len(series) - 1) / 2)
            estimates = {i + shift: one for i, row in enumerate(rows) if (one := self.estimate(row, prefix))}
            places = list(estimates)
            lows = [one.low for one in estimates.values()]
            ax.hlines(places, lows, [one.high for one in estimates.values()], color=colour, lw=1)
            handles += ax.plot([one.value for one in estimates.values()], places, marker, color=colour, ms=3.5)
        ax.axvline(float(self.is_ratio), color=GREY, ls="--", lw=0.8, zorder=0)
        names = wrapped([row["name"] for row in rows], 24)
        steps = [wrapped([row["per"]], 30)[0] for row in rows]  # one by one, since they need not differ
        labels = [f"{name}\n({step})" for name, step in zip(names, steps, strict=True)]
        ax.set_yticks(range(len(rows)), labels, fontsize=7)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        ax.set(xlabel=self.label.capitalize(), ylim=(len(rows) - 0.4, -0.6))
        self._label_axis(ax)
        n_lines = max(label.count("\n") for label in labels) + 1
        figure_of(ax).set_figheight(0.6 + len(rows) * (0.07 + 0.12 * n_lines))
        if len(series) > 1:
            legend_below(ax, handles, [word for word, *_ in series.values()], 3)

    def _label_axis(self, ax: Axes) -> None:
        """Put ratios on a logarithmic axis, with a few round ticks."""
        if self.is_ratio:
            ax.set_xscale("log")
            low, high = ax.get_xlim()
            ax.xaxis.set_major_locator(LogLocator(2, numticks=6) if high / low > 5 else MaxNLocator(4))
            ax.xaxis.set_minor_locator(NullLocator())
        else:
            ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.xaxis.set_major_formatter(lambda value, _: number(value))
