"""Columns of new rows that are not what the model learned from: empty, with other levels, or in another unit."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, Question, listed, quoted
from lvqkit.core.preprocessing.base import levelled
from lvqkit.core.reference import magnitudes
from lvqkit.deployment.ranges import coded_cells, raw_ranges, well_outside
from lvqkit.persistence.predictor import Predictor
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.columns.levels import index_among
from lvqkit.tables.new_rows import NewRows

ALL = "all"  # as a value of `same_units`
_LEADING = 30  # features, by their weight in the distance
_LEADING_FOR_UNITS = 300  # so that they include those that a study ranks first, by another measure
_FALSE_ALARMS = 0.002  # for each check, that it stops a batch like the training rows
_FEWEST_ROWS = 6  # that can show a unit
_LEAST_FACTOR = 1.8  # beyond every class. Less is a difference between sites
_RARE = 0.1  # of the rows: a level that few have may be new, and not another spelling


def unknown_levels(predictor: Predictor, rows: NewRows) -> Iterator[Message]:
    """Ask about each category in which more than a few rows have a level that the model does not know."""
    for name, cells in rows.unseen.items():
        if name in predictor.used_columns and np.count_nonzero(cells) > max(1, _RARE * len(cells)):
            text = "{name} has levels that the model does not know: {unseen}. It learned {known}."
            remedy = "Write them as in training, or {pass} {@missing} for those that mean missing."
            unseen = listed(sorted(set(cells.tolist()) - {""}))
            known = listed(predictor.schema.levels[name], 20)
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
    """Ask about leading columns that are empty in all n rows, unless their gaps in training explain that.

    With a gap rate g, that has the chance gⁿ. The rate is the largest in any class, by Laplace's rule of succession.
    """
    active = predictor.model.span.active
    reference = predictor.reference
    gap_rates = np.full(len(active), 0.1)
    if reference is not None:
        sizes = reference.counts.max(axis=1, keepdims=True)
        gap_rates[active] = ((sizes - reference.counts + 1) / (sizes + 2)).max(axis=0)
    n_rows = len(rows.X)
    is_leading = _leading(predictor)
    is_unlikely = gap_rates**n_rows < _FALSE_ALARMS / is_leading.sum()
    is_empty = np.isnan(rows.X).all(axis=0) & (n_rows >= _FEWEST_ROWS) & is_unlikely & is_leading
    names = dict.fromkeys(predictor.schema.features[i][0] for i in np.flatnonzero(is_empty))
    empty = [name for name in names if name not in rows.unseen]
    if empty:
        text = "No row has a value for {names}, which the model needs."
        remedy = "Fill in the values, or train a model without it ({@drop})."
        yield Question("empty_columns", text, remedy, answers=[Option("drop")], columns=empty, names=listed(empty, 12))


def other_units(predictor: Predictor, X: Array, same_units: Sequence[str]) -> Iterator[Message]:
    """Ask about the columns that seem to be in another unit, but for those of which the user has said they are not."""
    columns = [column for column, _ in predictor.schema.features]
    for name in same_units:
        if name != ALL and index_among(name, list(set(columns))) < 0:
            text = "The model reads no column {name} for {@same_units}. Its columns are {columns_read}."
            columns_read = listed(dict.fromkeys(columns), 12)
            raise InputError(Note("no_such_column", text, name=quoted(name), columns_read=columns_read))
    if ALL in same_units:
        return
    factors = unit_factors(predictor, X)
    vouched = set(map(loose, same_units))
    largest_first = np.argsort(-np.abs(np.log(factors)))
    suspects = [i for i in largest_first if factors[i] != 1 and loose(columns[i]) not in vouched]
    if suspects:
        yield _unit_question([columns[i] for i in suspects], factors[suspects[0]])


def _unit_question(columns: list[str], factor: float) -> Message:
    """The question about these columns' units. The first is `factor` times as large as in training."""
    text = "Is {first} in the unit of the training table? Its values are about {size} {direction}."
    if len(columns) > 1:
        text += " The same goes for {others}."
    remedy = "If not, convert it; if so, {pass} {@same_units}"
    answers = [Option("same_units", columns[0])]
    if len(columns) > 3:
        remedy += ", or {@same_units=all}"
        answers.append(Option("same_units", ALL))
    rounded_ratio = float(f"{max(factor, 1 / factor):.2g}")
    return Question(
        "other_unit",
        text,
        remedy + ".",
        answers=answers,
        columns=columns,
        first=quoted(columns[0]),
        size=f"{rounded_ratio:,g} times",
        direction="as large" if factor > 1 else "smaller",
        others=listed(columns[1:], 12),
    )


def unit_factors(predictor: Predictor, X: Array) -> Array:
    """For each column, how many times as large as in training its values are; 1 if some mix of the classes fits.

    A unit shifts the mean of log |x|. A column counts as shifted if that mean lies beyond those of all training classes
    by more than log `_LEAST_FACTOR`, and by a one-sided z test with Bonferroni's correction for the columns checked.
    """
    reference = predictor.reference
    schema = predictor.schema
    X = np.where(coded_cells(predictor, X), np.nan, X)
    is_companion = [column in schema.companions for column, _ in schema.features]
    is_checked = _leading(predictor, _LEADING_FOR_UNITS) | is_companion
    count, mean, _ = magnitudes(levelled(predictor.model.coordinates.steps, X))
    can_tell = is_checked & (count >= _FEWEST_ROWS)
    if reference is None or reference.magnitudes is None:
        return np.where(can_tell, _factors_by_range(predictor, X), 1.0)

    class_counts, class_means, class_variances = reference.magnitudes  # each is classes x columns
    is_known = class_counts >= 2
    lowest = np.where(is_known, class_means, np.inf).min(axis=0)
    highest = np.where(is_known, class_means, -np.inf).max(axis=0)
    excess = np.maximum(mean - highest, lowest - mean)

    # The classes' own means are estimates too, and so is a small class's variance.
    sizes = np.maximum(class_counts, 1)
    squared_errors = (class_variances + 0.01) * (1 / np.maximum(count, 1) + 1 / sizes) * (1 + 4 / sizes)
    nearest_class = np.where(is_known, np.abs(class_means - mean), np.inf).argmin(axis=0)
    standard_error = np.sqrt(squared_errors[nearest_class, np.arange(len(mean))])
    critical_z = -NormalDist().inv_cdf(_FALSE_ALARMS / is_checked.sum())
    is_shifted = excess > np.maximum(np.log(_LEAST_FACTOR), critical_z * standard_error)

    training_mean = (class_counts * class_means).sum(axis=0) / np.maximum(class_counts.sum(axis=0), 1)
    log_factors = np.where(is_shifted & can_tell & is_known.any(axis=0), mean - training_mean, 0.0)
    return np.exp(log_factors)


def _factors_by_range(predictor: Predictor, X: Array) -> Array:
    """The unit factors for a model that knows at most each column's range: most values must lie well outside it."""
    coordinates = predictor.model.coordinates
    if any(step.is_levelling for step in coordinates.steps):  # a dilution moves all columns
        return np.ones(X.shape[1])
    low, high = raw_ranges(predictor)
    if not predictor.schema.ranges and not coordinates.steps:
        standard = coordinates.standard
        reach = np.where(standard.scale != 1, 3 * standard.scale, np.nan)
        low = standard.mean - reach
        high = standard.mean + reach
    n_observed = (~np.isnan(X)).sum(axis=0)
    is_shifted = well_outside(X, low, high).sum(axis=0) > n_observed / 2
    _, mean_log, _ = magnitudes(X)
    mid_range = np.maximum(np.abs(low + high) / 2, 1e-300)
    return np.where(is_shifted, np.exp(mean_log) / mid_range, 1.0)


def _leading(predictor: Predictor, count: int = _LEADING) -> Array:
    """A mask of the features in use that are among the `count` most relevant."""
    relevances = predictor.model.relevances.max(axis=0)
    ranks = np.argsort(np.argsort(-relevances))
    return (ranks < count) & predictor.model.span.active
