"""Rows that are exact copies of others. One on each side of a split would flatter the score."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Exclusion, Guess, Message
from lvqkit.tables.checks.base import evenly_spaced
from lvqkit.tables.samples.subjects import INDEPENDENT
from lvqkit.tables.table import Origin

_MOST_COLUMNS = 200  # that are left out in turn
_FEWEST_PATTERNS = 12  # different rows; fewer are the levels of a design, unless their measurements all differ
_FEWEST_SUBJECTS = 4


def copies_of(X: Array, y: Array | None, are_independent: bool) -> tuple[Array, Array]:
    """The indices of the rows that repeat an earlier one, and of those earlier ones.

    There are none if the user says that the rows are independent, or if such agreement is natural in this table.
    Rows without any value are no copies, nor are rows with different labels.
    """
    if are_independent:
        return np.arange(0), np.arange(0)
    suspects = _with_repeated_hash(X)
    suspects = suspects[~np.isnan(X[suspects]).all(axis=1)]
    cells = np.nan_to_num(X[suspects] + 0.0, nan=np.inf)
    if y is not None:
        cells = np.c_[cells, np.unique(y[suspects], return_inverse=True)[1]]
    as_bytes = np.ascontiguousarray(cells).view(np.dtype((np.void, cells.itemsize * cells.shape[1]))).ravel()
    _, first_with_pattern, pattern_of = np.unique(as_bytes, return_index=True, return_inverse=True)
    first_alike = first_with_pattern[pattern_of]
    later = np.flatnonzero(first_alike != np.arange(len(suspects)))
    copies = suspects[later]
    originals = suspects[first_alike[later]]
    if len(copies) and _is_natural(np.delete(X, copies, axis=0), len(np.unique(originals))):
        return copies[:0], originals[:0]
    return copies, originals


def _is_natural(distinct: Array, n_repeated: int) -> bool:
    """Whether so many rows could be repeated by chance, given the distinct rows.

    Where rows agree by chance, about as many more agree in all columns but one. Copies have no such near misses.
    """
    if len(distinct) < _FEWEST_PATTERNS:
        ordered = np.sort(distinct, axis=0)
        is_measured = (np.diff(ordered, axis=0) > 0).all(axis=0) & (ordered % 1 > 0).any(axis=0)
        return len(distinct) < _FEWEST_SUBJECTS or bool(is_measured.sum() < 2)
    multipliers = np.random.default_rng(0).integers(2**63, size=distinct.shape[1], dtype=np.uint64) * 2 + 1
    parts = _mixed(_bits(distinct)) * multipliers
    totals = parts.sum(axis=1)
    n_patterns = len(np.unique(totals))
    tried = evenly_spaced(distinct.shape[1], _MOST_COLUMNS)
    near_misses = sum(n_patterns - len(np.unique(totals - parts[:, i])) for i in tried)
    return near_misses * distinct.shape[1] / len(tried) >= n_repeated / 2


def _with_repeated_hash(X: Array) -> Array:
    """The rows whose hash another row has too. Most differ in their first few columns, and are then set aside."""
    suspects = np.arange(len(X))
    hashes = np.zeros(len(X), dtype=np.uint64)
    for i, column in enumerate(X.T, 1):
        hashes = _mixed(hashes) + _bits(column[suspects])
        is_power_of_two = i & (i - 1) == 0
        if is_power_of_two or i == X.shape[1]:
            ordered = np.sort(hashes)
            repeated = np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])
            suspects = suspects[repeated]
            hashes = hashes[repeated]
            if not len(suspects):
                break
    return suspects


def _bits(values: Array) -> Array:
    """The bits of each value as an integer. Adding 0.0 turns −0 into 0, and all NaNs become one value."""
    return np.nan_to_num(values.astype(float) + 0.0, nan=np.inf).view(np.uint64)


def _mixed(hashes: Array) -> Array:
    """Scramble the bits of each hash."""
    hashes = (hashes ^ (hashes >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return hashes ^ (hashes >> np.uint64(29))


def copies_guess(copies: Array, originals: Array, origin: Origin) -> Message:
    """The message that these rows were left out."""
    text = "Copies count once: left out {rows}, such as {second}, which repeats {first}."
    rows = Exclusion(len(copies), "as copies of other rows")
    first = origin.place(originals[0])
    second = origin.place(copies[0])
    return Guess("copies", text, answers=[INDEPENDENT], rows=rows, first=first, second=second)
