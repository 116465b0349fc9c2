"""Short hashes, by which a model knows its training rows and their subjects again without holding them."""

import hashlib
from collections.abc import Iterable, Iterator

import numpy as np

from lvqkit._base.arrays import Array

_ROUNDED_COLUMNS = 16  # only a row's first columns are hashed in their rounded forms
_DECIMALS = range(5)  # the numbers of decimal places that a value may have been rounded to
_DIGITS = range(2, 7)  # and of significant digits
_NAME_BITS = 10  # beyond those that tell the subjects apart: so few that a list of all possible names gives none away


def fingerprints(rows: Array) -> Array:
    """A hash of each row. It is taken in single precision, so that it survives a spreadsheet."""
    with np.errstate(over="ignore"):
        # Equal values must have equal bits: NaN has many forms, and adding 0.0 turns −0.0 into 0.0.
        canonical = np.ascontiguousarray(np.where(np.isnan(rows), -np.inf, rows + 0.0), dtype="<f4")
    return np.array([_hash(row) for row in canonical], dtype=np.int64)


def rounded_fingerprints(rows: Array) -> Array:
    """The sorted hashes of the rows as a program may have rounded them, where they still tell a row from the others."""
    first_columns = rows[:, :_ROUNDED_COLUMNS]
    forms = [first_columns]
    for form in _roundings(first_columns):
        if not any(np.array_equal(form, earlier, equal_nan=True) for earlier in (first_columns, forms[-1])):
            forms.append(form)
    telling = []
    for form in forms:
        hashes, counts = np.unique(fingerprints(form), return_counts=True)
        telling.append(hashes[counts == 1])
    return np.unique(np.concatenate(telling))


def seen_rows(rows: Array, exact: Array, rounded: Array | None) -> Array:
    """A mask of the rows that match a training row's `exact` or `rounded` hash; of none, if chance explains them.

    The number to expect by chance is the larger of two estimates: from how often the training rows equal each other,
    and from how often these rows match once one of their values has been changed.
    """

    def matches(candidates: Array) -> Array:
        is_exact = np.isin(fingerprints(candidates), exact)
        if rounded is None:
            return is_exact
        return is_exact | np.isin(fingerprints(candidates[:, :_ROUNDED_COLUMNS]), rounded)

    is_seen = matches(rows)
    if not is_seen.any():
        return is_seen
    repeats = np.unique(exact, return_counts=True)[1]
    n_equal_pairs = (repeats * (repeats - 1)).sum()  # each pair in both orders
    if rows.shape[1] < 3:  # so few values can agree even if no two training rows do
        n_equal_pairs += 2
    expected_by_repeats = len(rows) * -np.expm1(-n_equal_pairs / max(len(exact) - 1, 1))
    decoy_counts = [matches(decoys).sum() for decoys in _near_misses(rows)]
    expected_by_decoys = np.mean(decoy_counts or [0])
    if _is_beyond_chance(int(is_seen.sum()), max(expected_by_repeats, expected_by_decoys)):
        return is_seen
    return np.zeros_like(is_seen)


def name_prints(names: Iterable[str]) -> Array:
    """The sorted short hashes of the distinct names."""
    distinct = set(names)
    return np.sort([_name_print(name, len(distinct)) for name in distinct])


def seen_names(spellings: list[set[str]], prints: Array) -> Array:
    """For each subject, whether one of its spellings was among the training rows'; for none, if chance explains it."""
    known = set(prints.tolist())
    is_seen = np.array([any(_name_print(name, len(prints)) in known for name in names) for names in spellings])
    expected = sum(map(len, spellings)) / 2**_NAME_BITS
    return is_seen if _is_beyond_chance(int(is_seen.sum()) - 1, expected) else np.zeros_like(is_seen)


def _hash(content: bytes | Array) -> int:
    """A BLAKE2b hash of 40 bits."""
    buffer = content if isinstance(content, bytes) else content.data
    return int.from_bytes(hashlib.blake2b(buffer, digest_size=5).digest())


def _name_print(name: str, n_subjects: int) -> int:
    n_bits = n_subjects.bit_length() + _NAME_BITS
    return _hash(name.encode(errors="replace")) % 2**n_bits


def _is_beyond_chance(count: int, expected: float) -> bool:
    """Whether a Poisson count is over four standard deviations above its mean."""
    return bool(count > expected + 4 * np.sqrt(expected))


def _roundings(X: Array) -> Iterator[Array]:
    """X rounded to each number of decimal places and of significant digits, in three ways.

    Programs differ in where they take a half: to the even digit, away from zero, or as its binary form lies.
    """
    with np.errstate(all="ignore"):
        exponents = np.floor(np.log10(np.where(X == 0, 1.0, np.abs(X))))
        fixed_decimals = [np.full(X.shape, count) for count in _DECIMALS]
        significant_decimals = [count - 1 - exponents for count in _DIGITS]
        for decimals in fixed_decimals + significant_decimals:
            factor = 10.0**decimals
            for scaled in (X * factor, X * factor * (1 + 1e-13), X.astype(np.longdouble) * factor):
                yield np.round(scaled).astype(float) / factor


def _near_misses(rows: Array) -> Iterator[Array]:
    """Decoys: the rows with their finest column at a neighbouring value. They meet a training row only by chance."""
    n_distinct = [len(np.unique(values[~np.isnan(values)])) for values in rows[:, :_ROUNDED_COLUMNS].T]
    finest = int(np.argmax(n_distinct))
    values, ranks = np.unique(rows[:, finest], return_inverse=True)
    steps = (-2, -1, 1, 2) if len(values) > 2 else range(1, len(values))
    for step in steps:
        decoys = rows.copy()
        decoys[:, finest] = values[(ranks + step) % len(values)]
        yield decoys
