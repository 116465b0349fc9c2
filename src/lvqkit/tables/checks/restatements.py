"""Columns that only restate an amount or a grade: in another unit, on another scale, or cut into bands."""

import math
from collections.abc import Iterator
from itertools import compress

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Question, quoted
from lvqkit.core.preprocessing.base import centred
from lvqkit.tables.checks.association import centred_ranks
from lvqkit.tables.checks.base import NARROW, Column, Samples

_FEWEST_ROWS = 20
_SAME = 0.99  # a correlation
_BASES = (2, math.e, 10)  # the amounts may be logarithms to any of these
_MOST_BANDS = 10
_FEWEST_OUTSIDE = 8  # rows beside the largest band; a few extreme ones would lie apart by chance


def outcome_again(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about columns that follow an ordered or a continuous outcome exactly."""
    heights = samples.heights
    if heights is None or len(heights) < _FEWEST_ROWS:
        return
    free = [column for column in columns if not column.is_vouched_for]
    copies = correlated([column for column in free if not column.is_text], heights, _SAME)
    # Among an assay's thousands, only a text or a column of few values can be a band.
    bands = [column for column in free if len(set(column.values[: 3 * _MOST_BANDS].tolist())) <= 2 * _MOST_BANDS]
    text = "Is {name} computed from the outcome? It follows it almost exactly."
    remedy = "If so, {pass} {@drop}; if it is measured on its own, {@keep}."
    for column in dict.fromkeys([*copies, *(column for column in bands if _are_bands(column.values, heights))]):
        answers = column.answers("drop", "keep")
        yield Question("giveaway", text, remedy, columns=[column.name], answers=answers, name=quoted(column.name))


def correlated(columns: list[Column], amounts: Array, least: float) -> list[Column]:
    """The columns whose correlation with some amounts, their logarithms, powers or ranks is above `least` in size."""
    if len(amounts) < _FEWEST_ROWS or not np.ptp(amounts):
        return []
    above_zero = amounts if amounts.min() > 0 else amounts - amounts.min() + np.diff(np.unique(amounts)).min()
    powers = np.power(_BASES, (amounts - amounts.max())[:, None])
    forms = centred(np.c_[amounts, np.log(above_zero), np.sqrt(above_zero), centred_ranks(amounts)])
    forms = np.c_[forms, centred(powers)] if np.ptp(amounts) < _MOST_BANDS else forms
    forms /= np.linalg.norm(forms, axis=0) + 1e-300
    found: list[Column] = []
    for first in range(0, len(columns), NARROW):
        batch = columns[first : first + NARROW]
        values = centred(np.array([column.values for column in batch]).T)
        is_close = np.abs(forms.T @ values) > least * np.linalg.norm(values, axis=0)
        is_spread = np.count_nonzero(values != np.median(values, axis=0), axis=0) >= _FEWEST_OUTSIDE
        found += compress(batch, is_close.any(axis=0) & is_spread)
    return found


def _are_bands(values: Array, heights: Array) -> bool:
    """Whether a column has a few levels, and the outcome's ranges in no two of them overlap."""
    known = ~np.isnan(values)
    levels, codes, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    if not 1 < len(levels) <= _MOST_BANDS or known.sum() - sizes.max() < _FEWEST_OUTSIDE:
        return False
    by_level = [heights[known][codes == code] for code in range(len(levels))]
    lows = np.sort([part.min() for part in by_level])
    highs = np.sort([part.max() for part in by_level])
    return bool((lows[1:] > highs[:-1]).all())
