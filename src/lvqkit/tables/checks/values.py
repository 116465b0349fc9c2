"""Columns of numbers that read well and may still surprise."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Option, listed, quoted
from lvqkit.tables.cells.kinds import RECENT_DAYS
from lvqkit.tables.checks.base import NARROW, Column, Role, Samples, ends_of, in_batches

_TOP = 200  # rows that are screened
_FEW = 4  # rows
_GAP = 2  # times the range of the other values
_GAP_IN_AN_ASSAY = 50  # likewise


def odd_values(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Point out columns that never vary, or whose numbers may be dates or codes."""
    numeric = [column for column in columns if not column.is_text]
    low, high = ends_of(numeric)
    if constant := [numeric[i].name for i in np.flatnonzero(low == high)]:
        reason = "the values never vary" if low[low == high].any() else "every value is 0"
        text = "Nothing can be learned from {names}: {reason}."
        yield Note("one_value", text, columns=constant, names=_counted_names(constant), reason=reason)
    # Measurements seldom stay within a tenth of their size.
    is_narrow = (low >= RECENT_DAYS[0]) & (high <= RECENT_DAYS[1]) & (low < high) & (high - low < 4000)
    days = _names_of_whole(numeric, is_narrow) if len(samples.X) >= 10 else []
    if days:
        text = "The numbers in {names} could be dates, as a spreadsheet counts days."
        remedy = "If they are, {pass} {@drop} for each."
        shown = _counted_names(days)
        yield Note("possible_dates", text, remedy, columns=days, answers=[Option("drop")], warning=True, names=shown)
    is_small = (low >= 0) & (high <= 9) & (high - low >= 2)
    # Among an assay's many columns, a few small whole numbers are low counts.
    few = _names_of_whole(numeric, is_small) if len(samples.X) >= 20 and len(numeric) <= NARROW else []
    if few:
        text = "Read as quantities, although they hold only a few whole numbers: {names}."
        remedy = "If they are codes, {pass} {@categorical} for each."
        yield Note("possible_codes", text, remedy, columns=few, answers=[Option("categorical")], names=listed(few))


def lone_values(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Warn of a few values that lie so far from all others that they may be typing errors."""
    numeric = [column for column in columns if not column.is_text]
    lone_rows = {column: _lone_rows(column.values, _GAP) for column in _with_outliers(numeric)}
    lone_rows = {column: rows for column, rows in lone_rows.items() if rows}
    if len(numeric) > NARROW:  # an instrument's values are not typed, and among so many some have a long tail
        assay = [column for column in lone_rows if column.role is Role.FEATURE]
        extreme = [column for column in assay if _lone_rows(column.values, _GAP_IN_AN_ASSAY)]
        for column in assay:
            if column not in extreme or len(extreme) > _FEW:
                del lone_rows[column]
    if not lone_rows:
        return
    (first, rows), *others = lone_rows.items()
    text = "In {name}, {value:g} ({place}) is far from the rest."
    if len(rows) > 1:
        text = "In {name}, {value:g} ({place}) and {more} more are far from the rest."
    remedy = "Correct it if it is a typing error."
    if others:
        remedy += " The same goes for {others}."
    yield Note(
        "lone_value",
        text,
        remedy,
        columns=[column.name for column in lone_rows],
        warning=True,
        name=quoted(first.name),
        value=first.values[rows[0]],
        place=samples.origin.place(rows[0]),
        more=len(rows) - 1,
        others=_counted_names([column.name for column, _ in others]),
    )


def _names_of_whole(columns: list[Column], among: Array) -> list[str]:
    """The names of the columns in the mask `among` that hold no fractions."""
    return [columns[i].name for i in np.flatnonzero(among) if not (columns[i].values % 1 > 0).any()]


def _counted_names(names: Sequence[str]) -> str:
    return f"{len(names):,} columns ({listed(names)})" if len(names) > 2 else listed(names)


def _with_outliers(columns: list[Column]) -> Iterator[Column]:
    """The columns whose first rows, but for a few, fit into one third of the range. That rules most out cheaply."""
    for batch, values in in_batches(columns):
        low = np.fmin.reduce(values, axis=1)
        high = np.fmax.reduce(values, axis=1)
        top = values[:, :_TOP].T
        with np.errstate(over="ignore", invalid="ignore"):
            third = (high - low) / 3
            n_beyond = np.minimum((top > low + third).sum(axis=0), (top < high - third).sum(axis=0))
        is_sparse = (top == 0).mean(axis=0) > 0.2  # such counts have any tail
        yield from compress(batch, (n_beyond <= _FEW) & (third > 0) & ~is_sparse)


def _lone_rows(values: Array, times: float) -> list[int]:
    """The rows of up to four values beyond a gap that is so many times the range of the others.

    An abundance has a long tail upwards, so there the gap must also exceed the range on the scale of logarithms.
    """
    ordered = np.sort(values[~np.isnan(values)])
    with np.errstate(over="ignore", invalid="ignore"):
        for count in range(1, _FEW + 1):
            below = ordered[:-count]
            above = ordered[count:]
            if len(below) < 10:
                break
            if _is_apart(above[0] - ordered[count - 1], above, times):
                return np.flatnonzero(values < above[0]).tolist()
            if _is_apart(ordered[-count] - below[-1], below, times):
                amounts = below[below > 0]
                if below[0] < 0 or ordered[-count] / amounts[-1] > min(amounts[-1] / amounts[0], 100):
                    return np.flatnonzero(values > below[-1]).tolist()
    return []


def _is_apart(gap: float, others: Array, times: float) -> bool:
    """Whether a gap is wide against the range and the interquartile range of the sorted `others`, which must vary."""
    middle_half = others[3 * len(others) // 4] - others[len(others) // 4]
    is_wide = gap > times * (others[-1] - others[0]) and gap > 5 * middle_half
    return bool(is_wide and len(np.unique(others[:: max(1, len(others) // 1000)])) >= 10)
