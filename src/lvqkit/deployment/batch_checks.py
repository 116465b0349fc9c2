"""Columns of new rows that are not what the model learned from: empty, with other levels, or in another unit."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, Question, listed, quoted
from lvqkit.core.preprocessing.base import levelled
from lvqkit.core.reference import magnitudes
from lvqkit.deployment.ranges import coded_cells, raw_ranges
from lvqkit.persistence.predictor import Predictor
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.columns.levels import index_among
from lvqkit.tables.new_rows import NewRows

ALL = "all"
_LEADING = 30  # features, by their weight in the distance
_LEADING_FOR_UNITS = 300  # so that they include those that a study ranks first, by another measure
_FALSE_ALARMS = 0.002  # for each check, that it stops a batch like the training rows
_FEWEST_ROWS = 6  # that can show a unit
_LEAST_FACTOR = 1.8  # beyond every class. Less is a difference between sites
_RARE = 0.1  # of the rows: a level that few have may be new, and not another spelling


def unknown_levels(predictor: Predictor, rows: NewRows) -> Iterator[Message]:
    for name, cells in rows.unseen.items():
        if name in predictor.used_columns and np.count_nonzero(cells) > max(1, _RARE * len(cells)):
            text = "{name} has levels that the model does not know: {unseen}. It learned {known}."
            remedy = "Write them as in training, or {pass} {@missing} for those that mean missing."
            unseen, known = listed(sorted(set(cells.tolist()) - {""})), listed(predictor.schema.levels[name], 20)
            yield Question(
                "unseen_levels",
                text,
                remedy,
                answers=[Option("missing")],
                columns=[name],
                name=quoted(name),
                unseen=unseen,
                known=known,
            )


def empty_columns(predictor: Predictor, rows: NewRows) -> Iterator[Message]:
    """Those that the gaps of the training rows do not explain, as they would for a few rows."""
    active, reference = predictor.model.span.active, predictor.reference
    gaps = np.full(len(active), 0.1)
    if reference is not None:
        sizes = reference.counts.max(axis=1, keepdims=True)
        gaps[active] = ((sizes - reference.counts + 1) / (sizes + 2)).max(axis=0)
    leading = _leading(predictor)
    is_empty = (
        np.isnan(rows.X).all(axis=0)
        & (len(rows.X) >= _FEWEST_ROWS)
        & (gaps ** len(rows.X) < _FALSE_ALARMS / leading.sum())
        & leading
    )
    names = dict.fromkeys(predictor.schema.features[i][0] for i in np.flatnonzero(is_empty))
    if empty := [name for name in names if name not in rows.unseen]:
        text = "No row has a value for {names}, which the model needs."
        remedy = "Fill in the values, or train a model without it ({@drop})."
        yield Question("empty_columns", text, remedy, answers=[Option("drop")], columns=empty, names=listed(empty, 12))


def other_units(predictor: Predictor, X: Array, same_units: Sequence[str]) -> Iterator[Message]:
    columns = [column for column, _ in predictor.schema.features]
    for name in (name for name in same_units if name != ALL and index_among(name, list(set(columns))) < 0):
        text = "The model reads no column {name} for {@same_units}. Its columns are {columns_read}."
        raise InputError(
            Note("no_such_column", text, name=quoted(name), columns_read=listed(dict.fromkeys(columns), 12))
        )
    if ALL in same_units:
        return
    factors = unit_factors(predictor, X)
    vouched = set(map(loose, same_units))
    found = [i for i in np.argsort(-np.abs(np.log(factors))) if factors[i] != 1 and loose(columns[i]) not in vouched]
    if found:
        factor = factors[found[0]]
        text = "Is {first} in the unit of the training table? Its values are about {size} {direction}."
        text += " The same goes for {others}." * (len(found) > 1)
        yield Question(
            "other_unit",
            text,
            "If not, convert it; if so, {pass} {@same_units}"
            + ", or {@same_units=all}." * (len(found) > 3)
            + "." * (len(found) <= 3),
            answers=[Option("same_units", columns[found[0]]), *[Option("same_units", ALL)] * (len(found) > 3)],
            columns=[columns[i] for i in found],
            first=quoted(columns[found[0]]),
            size=f"{float(f'{max(factor, 1 / factor):.2g}'):,g} times",
            direction="as large" if factor > 1 else "smaller",
            others=listed((columns[i] for i in found[1:]), 12),
        )


def unit_factors(predictor: Predictor, X: Array) -> Array:
    """For each column, how many times as large as in training its values are; 1 if some mix of the classes fits."""
    reference, schema = predictor.reference, predictor.schema
    X = np.where(coded_cells(predictor, X), np.nan, X)
    is_checked = _leading(predictor, _LEADING_FOR_UNITS) | [
        column in schema.companions for column, _ in schema.features
    ]
    count, mean, _ = magnitudes(levelled(predictor.model.coordinates.steps, X))
    if reference is None or reference.magnitudes is None:
        return np.where(is_checked & (count >= _FEWEST_ROWS), _factors_by_range(predictor, X), 1.0)
    counts, means, variances = reference.magnitudes
    is_known = counts >= 2
    lowest, highest = np.where(is_known, means, np.inf).min(axis=0), np.where(is_known, means, -np.inf).max(axis=0)
    excess = np.maximum(mean - highest, lowest - mean)
    # The classes' own means are estimates too, and so is a small class's variance.
    squared_errors = (
        (variances + 0.01) * (1 / np.maximum(count, 1) + 1 / np.maximum(counts, 1)) * (1 + 4 / np.maximum(counts, 1))
    )
    nearest = np.where(is_known, np.abs(means - mean), np.inf).argmin(axis=0)
    error = np.sqrt(squared_errors[nearest, np.arange(len(mean))])
    is_shifted = excess > np.maximum(
        np.log(_LEAST_FACTOR), -NormalDist().inv_cdf(_FALSE_ALARMS / is_checked.sum()) * error
    )
    typical = (counts * means).sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return np.exp(
        np.where(is_shifted & is_checked & is_known.any(axis=0) & (count >= _FEWEST_ROWS), mean - typical, 0.0)
    )


def _factors_by_range(predictor: Predictor, X: Array) -> Array:
    """For a model that knows no more than each column's range, if that: most values lie well outside it."""
    schema, standard = predictor.schema, predictor.model.coordinates.standard
    low, high = raw_ranges(predictor)
    if not schema.ranges and not predictor.model.coordinates.steps:
        reach = np.where(standard.scale != 1, 3 * standard.scale, np.nan)
        low, high = standard.mean - reach, standard.mean + reach
    if any(step.is_levelling for step in predictor.model.coordinates.steps):  # a dilution moves all columns
        return np.ones(X.shape[1])
    is_outside = (np.where(low > 0, low / 2, 2 * low - high) > X) | (2 * high - low < X)
    is_shifted = is_outside.sum(axis=0) > (~np.isnan(X)).sum(axis=0) / 2
    return np.where(is_shifted, np.exp(magnitudes(X)[1]) / np.maximum(np.abs(low + high) / 2, 1e-300), 1.0)


def _leading(predictor: Predictor, count: int = _LEADING) -> Array:
    """A mask of the features that count most."""
    relevances = predictor.model.relevances.max(axis=0)
    return (np.argsort(np.argsort(-relevances)) < count) & predictor.model.span.active
