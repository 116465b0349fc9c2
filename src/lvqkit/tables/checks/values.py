"""Warnings about tables that read well but would mislead."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Note, Option, counted, listed, quoted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.kinds import RECENT_DAYS
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.checks.label_leaks import giveaway_notes
from lvqkit.tables.checks.many_classes import many_classes

_TOP, _FEW = 200, 4  # rows
MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999, 99999)
_CODES = (*MISSING_CODES, -99999, -9999.9, -999.9, -99.9, -9.9, 999.9, 9999.9, -9999.99, -999.99, -99.99, 999.99)
_CODE_AS_STORED = {float(stored(code)): code for code in _CODES for stored in (np.float64, np.float32)}
_ONCE = ("look_alikes", "repeated_subjects", "repeated_stems")
_IF_MISSING = "If it means missing, pass {option}."


def once_each(notes: Sequence[str]) -> list[str]:
    """A note that was made for column after column is said for the first, with the count of all."""
    kept: dict[str | int, list[Any]] = defaultdict(list)
    for place, note in enumerate(notes):
        kept[note.code if isinstance(note, Note) and note.code in _ONCE else place].append(note)
    return [_for_all(alike) if len(alike) > 1 else alike[0] for alike in kept.values()]


def _for_all(alike: Sequence[Note]) -> Note:
    first, names = alike[0], list(dict.fromkeys(name for note in alike for name in note.columns))
    if len(names) == 1:
        return first
    text = first.text + " This holds for {n_columns:,} columns: {all_names}."
    facts = first.facts | {"n_columns": len(names), "all_names": listed(names)}
    return Note(first.code, text, first.remedy, columns=names, warning=first.is_warning, **facts)


def look_alikes(levels: Iterable[str], name: str, are_labels: bool = False) -> Iterator[Note]:
    alike = defaultdict(list)
    for level in levels:
        alike[loose(level).replace("_", "").removesuffix(".")].append(level)
    if groups := [group for group in alike.values() if len(group) > 1]:
        yield Note(
            "look_alikes",
            "In {where}, {levels} differ only in case, spacing or a full stop, and are kept apart."
            + " So do {others}." * (len(groups) > 1),
            "If they mean the same, correct the file.",
            columns=[name],
            warning=True,
            where="the labels of " * are_labels + quoted(name),
            levels=listed(groups[0]),
            others="; ".join(map(listed, groups[1:4])) + f"; and {len(groups) - 4} more sets" * (len(groups) > 4),
        )


def coded_labels(labels: Sequence[str], target: str) -> Iterator[Note]:
    for code in (label for label in labels if label in map(str, MISSING_CODES) and 2 < len(labels) <= 50):
        text, option = "The label {code} is read as a class.", Option("missing", int(code))
        yield Note("coded_label", text, _IF_MISSING, columns=[target], warning=True, code=code, option=option)


def duplicate_rows(X: Array, body: Grid) -> Iterator[Note]:
    """Rows without any value are no copies."""
    suspects = _with_repeated_hash(X)
    suspects = suspects[~np.isnan(X[suspects]).all(axis=1)]
    cells = np.ascontiguousarray(np.nan_to_num(X[suspects] + 0.0, nan=np.inf))
    as_bytes = cells.view(np.dtype((np.void, cells.itemsize * X.shape[1]))).ravel()
    _, firsts, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    copies = np.flatnonzero(firsts[which] != np.arange(len(suspects)))
    if not len(copies):
        return
    by_chance = _is_chance(len(copies), X)
    yield Note(
        "duplicate_rows",
        "There are duplicate rows: the features of {rows} repeat an earlier row's, as in rows {first} and {second}.",
        "Features with so few values explain that."
        if by_chance
        else "If they are copies, held-out scores will be too good: remove them.",
        warning=not by_chance,
        rows=counted(len(copies), "row"),
        first=body.row_name(suspects[firsts[which[copies[0]]]]),
        second=body.row_name(suspects[copies[0]]),
    )


def _with_repeated_hash(X: Array) -> Array:
    suspects, hashes = np.arange(len(X)), np.zeros(len(X), dtype=np.uint64)
    for i, column in enumerate(X.T, 1):
        hashes = (hashes ^ (hashes >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
        hashes += np.nan_to_num(column[suspects].astype(float) + 0.0, nan=np.inf).view(np.uint64)
        if i & (i - 1) == 0 or i == X.shape[1]:
            ordered = np.sort(hashes)
            repeated = np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])
            suspects, hashes = suspects[repeated], hashes[repeated]
            if not len(suspects):
                break
    return suspects


def _is_chance(n_copies: int, X: Array) -> bool:
    """Whether nearly as many rows agree once each column is shuffled on its own."""
    if X.shape[1] > _TOP:
        return False
    shuffled = np.random.default_rng(0).permuted(X, axis=0)
    suspects = shuffled[_with_repeated_hash(shuffled)]
    by_chance = len(suspects) - len(np.unique(np.nan_to_num(suspects, nan=np.inf), axis=0))
    return by_chance >= 5 and n_copies <= by_chance + 3 * by_chance**0.5


def odd_values(
    columns: Sequence[Array] | Array, names: Sequence[str], low: Array, high: Array, body: Grid
) -> Iterator[Note]:
    """Notes on numbers that may be codes or slips."""
    if not names:
        return
    top = (columns[:, :_TOP] if isinstance(columns, np.ndarray) else np.array([one[:_TOP] for one in columns])).T
    coded = dict(_far_codes(columns, low, high))
    for code in dict.fromkeys(coded.values()):
        found = [names[i] for i in coded if coded[i] == code]
        text = "In {name}, {code} is far from the rest."
        facts = {"code": code, "option": Option("missing", code), "name": _some(found)}
        yield Note("missing_code", text, _IF_MISSING, columns=found, warning=True, **facts)
    if constant := [names[i] for i in np.flatnonzero(low == high).tolist()]:
        text = "Nothing can be learned from {names}: " + (
            "every value is 0." if not low[low == high].any() else "the values never vary."
        )
        yield Note("one_value", text, columns=constant, names=_some(constant))
    # Measurements seldom stay within a tenth of their size.
    narrow = np.flatnonzero((low >= RECENT_DAYS[0]) & (high <= RECENT_DAYS[1]) & (low < high) & (high - low < 4000))
    if len(top) >= 10 and (days := [names[i] for i in narrow.tolist() if not (columns[i] % 1 > 0).any()]):
        text = "The numbers in {names} could be dates, as a spreadsheet counts days."
        yield Note(
            "possible_dates", text, "If they are, pass {@drop} for each.", columns=days, warning=True, names=_some(days)
        )
    if lone := [(i, rows) for i, rows in _lone_values(columns, top, low, high) if i not in coded]:
        (i, rows), others = lone[0], _some([names[i] for i, _ in lone[1:]])
        yield Note(
            "lone_value",
            "{cells} so far from the rest that a linear scale drowns them.",
            "Correct what is a slip; {@scale=auto} limits its pull." + " The same goes for {others}." * bool(others),
            columns=[names[i] for i, _ in lone],
            warning=True,
            cells="; ".join(f"{body.where(row, names[i])}: {columns[i][row]:g}" for row in rows)
            + (" is" if len(rows) == 1 else " are"),
            others=others,
        )
    in_range = np.flatnonzero((low >= 0) & (high <= 9) & (high - low >= 2))
    small = in_range[~(top[:, in_range] % 1 > 0).any(axis=0)].tolist()
    if len(top) >= 20 and (few := [names[i] for i in small if not (columns[i] % 1 > 0).any()]):
        text = "Read as quantities, although they hold only a few whole numbers: {names}."
        remedy = "If they are codes, pass {@categorical} for each."
        yield Note("possible_codes", text, remedy, columns=few, names=listed(few))


def _some(names: Sequence[str]) -> str:
    return f"{len(names):,} columns ({listed(names)})" if len(names) > 2 else listed(names)


def _far_codes(columns: Sequence[Array] | Array, low: Array, high: Array) -> Iterator[tuple[int, float]]:
    stored = list(_CODE_AS_STORED)
    for i in np.flatnonzero(np.isin(low, stored) | np.isin(high, stored)).tolist():
        for code in sorted({low[i], high[i]}.intersection(stored)):
            others = columns[i][(columns[i] != code) & ~np.isnan(columns[i])]
            factor = 2 if np.count_nonzero(columns[i] == code) > 1 else 3
            if len(others) >= 10 and 0 < factor * np.ptp(others) < np.abs(others - code).min():
                yield i, _CODE_AS_STORED[code]


def _lone_values(
    columns: Sequence[Array] | Array, top: Array, low: Array, high: Array
) -> Iterator[tuple[int, list[int]]]:
    """The column and rows of a few values, beside which all others fit into a tenth of the column's range.

    Several count only across a wide gap, since the tail of any skewed column has some.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        tenth = (high - low) / 10
    for sign, edge in ((1, low + tenth), (-1, high - tenth)):
        # The top rows rule out most columns cheaply.
        for i in np.flatnonzero(((top > edge if sign > 0 else top < edge).sum(axis=0) <= _FEW) & (tenth > 0)).tolist():
            beyond = (values := sign * columns[i]) > sign * edge[i]
            if not 0 < beyond.sum() <= _FEW or len(np.unique(values[~beyond][:1000])) < 10:
                continue
            least, most = np.nanmin(values), np.nanmax(values[~beyond])
            if beyond.sum() == 1 or values[beyond].min() - least > 5 * (most - least):
                yield i, np.flatnonzero(beyond).tolist()


def giveaways(columns: Sequence[Array] | Array, names: Sequence[str], y: Array) -> Iterator[Note]:
    """What the columns tell of the labels: that some give them away, or that another is the class."""
    yield from many_classes(columns, names, y)
    yield from giveaway_notes(columns, names, y)
