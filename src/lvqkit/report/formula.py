"""The model as a table of points, from which a reader can compute it by hand."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.report.numbers import number
from lvqkit.report.paper_tables import PaperTable
from lvqkit.report.presentations import presentation_of
from lvqkit.study.result import Analysis

_MOST_VARIABLES = 30
_MOST_SCORES = 4
_MOST_KNOTS = 6
_CLOSE_ENOUGH = 0.04  # points
_TOO_FAR = 0.5  # points, for a sum


class Term(NamedTuple):
    """One variable's points at some of its values, and what a reader gets from them for each training row."""

    values: list[str]
    points: Array  # values x scores
    of_rows: Array  # rows x scores


def formula(analysis: Analysis) -> tuple[list[PaperTable], str]:
    """The table of points, if the model has one; and else the reason.

    The model is linear in each column after that column's own scale. So its score is a constant plus a function of
    each variable, which is listed at a few values.
    """
    kind = presentation_of(analysis)
    schema = analysis.estimator.schema_
    X = analysis.table.inputs[np.ix_(analysis.resolved.overview.rows, analysis.inputs)]
    places: dict[str, list[int]] = {}
    for i, (column, _) in enumerate(schema.features):
        places.setdefault(column, []).append(i)
    base = observed_median(X)
    scores = kind.scores(analysis, np.vstack([base, X]))
    elsewhere = "Share model.lvq or its calculator in its place."
    if not analysis.is_averaged or any(step.is_levelling for step in analysis.steps):
        return [], f"This model is no sum of points for each marker, so it has no printed formula. {elsewhere}"
    if len(places) > _MOST_VARIABLES or len(scores) > _MOST_SCORES:
        return [], f"This model's formula is too long to print. {elsewhere}"
    constants, *exact = np.array(list(scores.values())).T
    terms = {column: _term(analysis, X, base, own) for column, own in places.items()}
    errors = np.abs(constants.round(2) + sum(term.of_rows for term in terms.values()) - exact).max(axis=1)
    error = float(np.quantile(errors[~np.isnan(errors)], 0.95)) if not np.isnan(errors).all() else np.inf
    if error > _TOO_FAR:
        return [], f"A short table of points would not reproduce this model well. {elsewhere}"
    rows = [["Constant", *(f"{constant:z.2f}" for constant in constants)]]
    rows += [[schema.names.get(column, column), *_cells(term)] for column, term in terms.items()]
    caption = (
        "Add the constant and each marker's points, interpolating between values; beyond them, use the calculator."
    )
    caption += f" {kind.formula_link(analysis)}"
    caption += f" For 95% of the samples, the sum is within {max(error, 0.01):.2f} of the model's."
    return [PaperTable("formula", "The formula", caption, ["Marker", *(f"Value: {name}" for name in scores)], rows)], ""


def _term(analysis: Analysis, X: Array, base: Array, places: list[int]) -> Term:
    """The points of the variable whose features have these places, with all others at their `base` values."""

    def points_at(values: Array) -> Array:
        rows = np.tile(base, (len(values) + 1, 1))
        rows[1:, places] = values
        at_base, *scores = np.array(list(presentation_of(analysis).scores(analysis, rows).values())).T
        return (np.array(scores) - at_base).round(2)

    schema = analysis.estimator.schema_
    column, _ = schema.features[places[0]]
    if column in schema.levels:
        levels = schema.levels[column]
        indicators = np.array([[level == schema.features[i][1] for i in places] for level in levels], dtype=float)
        of_rows = np.where(np.isnan(X[:, places[:1]]), np.nan, points_at(X[:, places]))
        return Term([level or "(blank)" for level in levels], points_at(indicators), of_rows)
    values = X[:, places[0]]
    grid = np.unique(
        [float(f"{value:.3g}") for value in np.nanquantile(values, np.linspace(0, 1, 41), method="nearest")]
    )
    points = points_at(grid[:, None])
    knots = _knots(grid, points)
    of_rows = np.array([np.interp(values, grid[knots], own) for own in points[knots].T]).T
    return Term([number(value) for value in grid[knots]], points[knots], of_rows)


def _knots(grid: Array, points: Array) -> list[int]:
    """Up to six indices: of the grid's ends, and of the values at which a broken line is furthest off."""
    knots = sorted({0, len(grid) - 1})
    while len(knots) < _MOST_KNOTS:
        errors = np.max([np.abs(np.interp(grid, grid[knots], own[knots]) - own) for own in points.T], axis=0)
        if errors.max() < _CLOSE_ENOUGH:
            break
        knots = sorted([*knots, int(errors.argmax())])
    return knots


def _cells(term: Term) -> Iterator[str]:
    """For each score, a variable's values with their points."""
    for points in term.points.T:
        yield "; ".join(f"{value}: {own:z.2f}" for value, own in zip(term.values, points, strict=True))
