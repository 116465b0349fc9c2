"""Each marker's effect on the outcome, per a stated step, alone and adjusted for the clinical columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from lvqkit._base.arrays import Array
from lvqkit.tables.schema import Schema

# Given a mask of the rows and their design, the coefficients and their standard errors.
Regression = Callable[[Array, Array], tuple[Array, Array]]
ODDS_RATIO = "odds_ratio"
MOST_FEATURES = 300  # whose effects are estimated
ADJUSTED = "adjusted_"
JOINT = "joint_"
_MOST_JOINT = 12  # variables
_ROWS_A_TERM = 4
_SKEWED = 1.0
_Z = float(stats.norm.ppf(0.975))


@dataclass(frozen=True)
class Term:
    """One column of a table as it enters a regression: a category has a regressor for each level but one."""

    features: list[int]  # that stand for its regressors
    values: Array  # rows x regressors, with NaN for a gap
    steps: list[str]  # what a unit of each regressor is, in words


class Regressors(NamedTuple):
    """A table's inputs in the data's units, and which of them are to be regressed on."""

    X: Array
    schema: Schema
    features: Array  # whose effects are wanted, the leading one first
    adjusters: Array  # the clinical features and the covariates
    fold_of: Array  # the fold in which each row was held out
    used: Array  # the features of the model


def effect_columns(name: str, regressors: Regressors, regression: Regression, is_ratio: bool) -> dict[str, Array]:
    """The columns NAME, NAME_low, NAME_high and `per` for all inputs, each from the rows without a gap.

    If there are adjusters, adjusted_NAME holds them fixed. For the features of a small model, joint_NAME also holds
    its others fixed. Features that are not wanted, and a category's reference level, are NaN. The intervals are
    Wald's. A ratio is the coefficient's exponential.
    """
    X, schema, features, adjusters, _, used = regressors
    terms = dict(_terms(X, schema, np.r_[features, adjusters, used].astype(int)))
    wanted, adjusting, in_model = (
        [*dict.fromkeys(schema.features[i][0] for i in part)] for part in (features, adjusters, used)
    )
    # For each prefix: the variables to estimate, and those to hold fixed.
    models: dict[str, tuple[list[str], list[str]]] = {"": (wanted, [])}
    if adjusting:
        models[ADJUSTED] = (wanted, adjusting)
    if 1 < len(in_model) <= _MOST_JOINT:
        models[JOINT] = ([column for column in wanted if column in in_model], [*dict.fromkeys([*in_model, *adjusting])])
    steps = np.full(X.shape[1], "", dtype=object)
    columns: dict[str, Array] = {}
    for prefix, (estimated, others) in models.items():
        estimates = np.full((3, X.shape[1]), np.nan)
        for column in estimated:
            term = terms[column]
            steps[term.features] = term.steps
            design = np.hstack([term.values, *(terms[other].values for other in others if other != column)])
            rows = ~np.isnan(design).any(axis=1)
            if term.features and rows.sum() > _ROWS_A_TERM * design.shape[1]:
                coefficients, errors = (part[: len(term.features)] for part in regression(rows, design[rows]))
                estimates[:, term.features] = coefficients + np.outer([0, -_Z, _Z], errors)
        with np.errstate(over="ignore"):
            values = np.exp(estimates) if is_ratio else estimates
        columns |= {prefix + name + end: row for end, row in zip(("", "_low", "_high"), values, strict=True)}
        columns.setdefault("per", steps)
    return columns


def _terms(X: Array, schema: Schema, features: Array) -> Iterator[tuple[str, Term]]:
    """The name and the term of each of the table's columns that holds one of these features."""
    places: dict[str, list[int]] = {schema.features[i][0]: [] for i in features}
    for i, (column, _) in enumerate(schema.features):
        if column in places:
            places[column].append(i)
    for column, indices in places.items():
        if column in schema.levels:
            yield column, _category_term(X, schema, column, indices)
        else:
            yield column, _number_term(X[:, indices[0]], indices[0])


def _category_term(X: Array, schema: Schema, column: str, indices: list[int]) -> Term:
    """A category's levels against its reference: the level without an indicator, or else the most common one."""
    levels = {i: schema.features[i][1] for i in indices}
    without_indicator = [level for level in schema.levels[column] if level not in levels.values()]
    if without_indicator:
        reference = without_indicator[0]
    else:
        reference = str(levels.pop(indices[int(np.nansum(X[:, indices], axis=0).argmax())]))
    steps = [f"{level or '(blank)'} against {reference or '(blank)'}" for level in levels.values()]
    return Term(list(levels), X[:, list(levels)], steps)


def _number_term(values: Array, index: int) -> Term:
    """A number's step: its higher of two values, a doubling if it is above zero and skewed, or else its deviation."""
    observed = values[~np.isnan(values)]
    distinct = np.unique(observed)
    if len(distinct) < 2:
        return Term([], np.zeros((len(values), 0)), [])
    if len(distinct) == 2:
        low, high = distinct
        return Term([index], (values[:, None] - low) / (high - low), [f"{high:g} against {low:g}"])
    if distinct[0] > 0 and stats.skew(observed) > _SKEWED:
        return Term([index], np.log2(values[:, None]), ["doubling"])
    deviation = float(observed.std(ddof=1))
    return Term([index], values[:, None] / deviation, [f"SD of {deviation:.4g}"])
