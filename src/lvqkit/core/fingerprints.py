"""Short hashes, by which a model knows its training rows and their subjects again without holding them."""

import hashlib
from collections.abc import Iterable, Iterator

import numpy as np

from lvqkit._base.arrays import Array

_ROUNDED_COLUMNS = 16
_DECIMALS, _DIGITS = range(5), range(2, 7)
_NAME_BITS = 10  # beyond those that tell the subjects apart: so few that a list of all possible names gives none away


def fingerprints(rows: Array) -> Array:
    """Single precision lets a row through a spreadsheet."""
    with np.errstate(over="ignore"):
        plain = np.ascontiguousarray(np.where(np.isnan(rows), -np.inf, rows + 0.0), dtype="<f4")
    return np.array([_hash(row) for row in plain], dtype=np.int64)


def rounded_fingerprints(rows: Array) -> Array:
    """Of each row as a spreadsheet or a program may have rounded it, if that still tells it from the others."""
    first = rows[:, :_ROUNDED_COLUMNS]
    forms = [first]
    for form in _roundings(first):
        if not any(np.array_equal(form, other, equal_nan=True) for other in (first, forms[-1])):
            forms.append(form)
    found = [np.unique(fingerprints(form), return_counts=True) for form in forms]
    return np.unique(np.concatenate([hashes[counts == 1] for hashes, counts in found]))


def seen_rows(rows: Array, exact: Array, rounded: Array | None) -> Array:
    """A mask of the training rows among these; of none, if so few values could agree that often by chance."""

    def matches(some: Array) -> Array:
        found = np.isin(fingerprints(some), exact)
        return found if rounded is None else found | np.isin(fingerprints(some[:, :_ROUNDED_COLUMNS]), rounded)

    seen = matches(rows)
    if not seen.any():
        return seen
    repeats = np.unique(exact, return_counts=True)[1]
    agreeing = (repeats * (repeats - 1)).sum() + 2 * (rows.shape[1] < 3)
    by_repeats = len(rows) * -np.expm1(-agreeing / max(len(exact) - 1, 1))
    by_neighbours = np.mean([matches(decoys).sum() for decoys in _near_misses(rows)] or [0])
    return seen if _is_beyond_chance(int(seen.sum()), max(by_repeats, by_neighbours)) else np.zeros_like(seen)


def name_prints(names: Iterable[str]) -> Array:
    distinct = set(names)
    return np.sort([_name_print(name, len(distinct)) for name in distinct])


def seen_names(spellings: list[set[str]], prints: Array) -> Array:
    """For each subject, whether one of its spellings was among the training rows'; for none, if chance explains it."""
    known = set(prints.tolist())
    seen = np.array([any(_name_print(name, len(prints)) in known for name in own) for own in spellings])
    by_chance = sum(map(len, spellings)) / 2**_NAME_BITS
    return seen if _is_beyond_chance(int(seen.sum()) - 1, by_chance) else np.zeros_like(seen)


def _hash(content: bytes | Array) -> int:
    return int.from_bytes(
        hashlib.blake2b(content if isinstance(content, bytes) else content.data, digest_size=5).digest()
    )


def _name_print(name: str, n_subjects: int) -> int:
    return _hash(name.encode(errors="replace")) % 2 ** (n_subjects.bit_length() + _NAME_BITS)


def _is_beyond_chance(count: int, expected: float) -> bool:
    return bool(count > expected + 4 * np.sqrt(expected))


def _roundings(X: Array) -> Iterator[Array]:
    """Programs differ in where they take a half: to the even digit, away from zero, or as its binary form lies."""
    with np.errstate(all="ignore"):
        leading = np.floor(np.log10(np.where(X == 0, 1.0, np.abs(X))))
        for decimals in (
            *(np.full(X.shape, count) for count in _DECIMALS),
            *(count - 1 - leading for count in _DIGITS),
        ):
            factor = 10.0**decimals
            for scaled in (X * factor, X * factor * (1 + 1e-13), X.astype(np.longdouble) * factor):
                yield np.round(scaled).astype(float) / factor


def _near_misses(rows: Array) -> Iterator[Array]:
    """The rows with their finest column at a neighbouring value. They meet a training row only by chance."""
    first = rows[:, :_ROUNDED_COLUMNS]
    column = int(np.argmax([len(np.unique(values[~np.isnan(values)])) for values in first.T]))
    values, ranks = np.unique(rows[:, column], return_inverse=True)
    for step in (-2, -1, 1, 2) if len(values) > 2 else range(1, len(values)):
        decoys = rows.copy()
        decoys[:, column] = values[(ranks + step) % len(values)]
        yield decoys
