"""Numbers that may stand for a missing value, such as -999."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Option, Question, listed
from lvqkit.tables.checks.base import NARROW, Column, Role, Samples, ends_of
from lvqkit.tables.options import Reading

_WHOLE = [int(digit * length) for digit in "6789" for length in (3, 4, 5, 6)] + [77, 88, 99, 997, 998, 9997, 9998]
_FRACTIONAL = [999.9, 9999.9, 999.99, 9999.99]
CODES = [*_WHOLE, *_FRACTIONAL, 9, *(-code for code in (*_WHOLE, *_FRACTIONAL, 1, 7, 8, 9, 9.9, 99.9, 99.99))]
_AS_STORED = {float(stored(code)): code for code in CODES for stored in (np.float64, np.float32)}
_SAMPLED = 2_000_000  # cells
IF_MISSING = "If it means missing, {pass} {@missing}; if it is a value, {@not_missing}."


def is_code(values: Array) -> Array:
    """A mask of the values that are plainly codes: those of three digits or more, and those of -9 or less."""
    return np.isin(values, [stored for stored in _AS_STORED if stored > 100 or stored <= -9])


def is_code_beyond(values: Array, low: Array | float, high: Array | float) -> Array:
    """A mask of the codes that lie well outside the range that a model was trained on."""
    is_outside = (values < np.where(low >= 0, 0, 2 * low - high)) | (values > 1.5 * high - 0.5 * low)
    return is_code(values) & is_outside


def missing_codes(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about each code that stands out from the values of its columns."""
    numeric = [column for column in columns if column.numbers is not None]
    stored = [value for value, code in _AS_STORED.items() if not is_answered(code, samples.options)]
    # Among the many counts of an assay, some are a 99 by chance.
    assay = [column for column in numeric if column.role is Role.FEATURE]
    candidates = dict.fromkeys(numeric, stored)
    if len(assay) > NARROW:
        candidates = {column: stored for column in numeric if column.role is not Role.FEATURE}
        candidates |= _unusual_ends(assay, stored)
    columns_with = defaultdict(list)
    for column, codes in candidates.items():
        for code in np.unique(column.values[np.isin(column.values, codes)]).tolist():
            if _is_doubtful(code, column, samples):
                columns_with[code].append(column.name)
    for code, names in columns_with.items():
        names = list(dict.fromkeys(names))
        spelled = _AS_STORED[code]
        is_elsewhere = abs(code) < 100 and any(code in other.values for other in numeric if other.name not in names)
        missing = Option("missing", f"{names[0]}={spelled}" if is_elsewhere else spelled)
        text = "Is {code} in {names} a code for a missing value?"
        answers = [missing, Option("not_missing", spelled)]
        yield Question(
            "missing_code", text, IF_MISSING, columns=names, answers=answers, code=spelled, names=listed(names)
        )


def _is_doubtful(code: float, column: Column, samples: Samples) -> bool:
    """Whether a code stands out from its column or, in a model's input, from the training range."""
    if column.role is not Role.INPUT:
        return _stands_out(code, column.values)
    # A row to be predicted gets no call for it, which needs no question.
    is_scored = samples.y is not None and column.trained_range is not None
    return is_scored and bool(is_code_beyond(np.array(code), *column.trained_range or ()))


def _unusual_ends(assay: list[Column], stored: list[float]) -> dict[Column, list[float]]:
    """The columns whose least or greatest value is a code that is commoner than its neighbours, with all such codes."""
    ends = ends_of(assay).T
    step = math.ceil(len(assay) * len(assay[0].values) / _SAMPLED)
    cells = np.concatenate([column.values for column in assay[::step]])
    codes = [code for code in stored if code in ends and not _is_ordinary(code, cells)]
    return {assay[i]: codes for i in np.flatnonzero(np.isin(ends, codes).any(axis=1))}


def _is_ordinary(code: float, cells: Array) -> bool:
    """Whether the values around a code are about as common as it is."""
    near = cells[(cells >= code - 2) & (cells <= code + 2)]
    return bool(len(near) and np.count_nonzero(near == code) <= len(near) / 2)


def is_answered(code: object, reading: Reading) -> bool:
    """Whether the user has said that this code is a value."""
    return str(code).lower() in {text.strip().lower().removesuffix(".0") for text in reading.not_missing}


def _stands_out(code: float, column: Array) -> bool:
    """Whether a code is far from a column's other values, negative among amounts, or much too common."""
    count = np.count_nonzero(column == code)
    others = column[(column != code) & ~np.isnan(column)]
    if len(others) < 10:
        return False
    levels, sizes = np.unique(others, return_counts=True)
    gap = np.abs(levels - code).min()
    least_gap = (2 if count > 1 else 3) * np.ptp(levels)
    if 0 < least_gap < gap and (count > 1 or abs(code) > 9):
        return True
    if code < 0 <= levels[0]:  # no amount is negative, but a scale may run from -1
        return bool(code < -1 or (count > 2 and len(levels) > 10 and (levels[0] > 0 or (levels % 1 > 0).any())))
    # Within the range of a skewed column, a code is still far commoner than its neighbours.
    nearest = sizes[np.argsort(np.abs(levels - code))[:10]]
    return bool(abs(code) > 100 and len(levels) > 10 and count >= max(4, 0.02 * len(column), 4 * int(nearest.max())))
