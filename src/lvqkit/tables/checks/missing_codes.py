"""Numbers that may stand for a missing value, such as -999."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Option, Question, listed, quoted
from lvqkit.tables.options import Reading

_WHOLE = [int(digit * length) for digit in "6789" for length in (3, 4, 5, 6)] + [77, 88, 99, 997, 998, 9997, 9998]
_FRACTIONAL = [999.9, 9999.9, 999.99, 9999.99]
CODES = [*_WHOLE, *_FRACTIONAL, 9, *(-code for code in (*_WHOLE, *_FRACTIONAL, 1, 7, 8, 9, 9.9, 99.9, 99.99))]
_AS_STORED = {float(stored(code)): code for code in CODES for stored in (np.float64, np.float32)}
_NARROW = 100  # columns; among more, some count is a 99 by chance
_SAMPLED = 2_000_000  # cells
_NO_LABEL = re.compile(r"(?i)unknown|not (known|done|available|recorded)|pending|unbekannt")
ANSWERS = "If it means missing, pass {missing}; if it is a value, {value}."


def is_code(values: Array) -> Array:
    """Of three digits or more, or negative."""
    return np.isin(values, [stored for stored in _AS_STORED if stored > 100 or stored <= -9])


def coded_cells(
    columns: Sequence[Array] | Array, names: Sequence[str], ends: Array, reading: Reading
) -> Iterator[Question]:
    """`ends` are each column's least and greatest value."""
    stored = [one for one, code in _AS_STORED.items() if not is_answered(code, reading)]
    suspects: Sequence[int] = range(len(names))
    if len(names) > _NARROW:
        some = np.concatenate([columns[i] for i in range(0, len(names), -(-len(names) * len(columns[0]) // _SAMPLED))])
        stored = [code for code in stored if code in ends and not _is_ordinary(code, some)]
        suspects = np.flatnonzero(np.isin(ends, stored).any(axis=0)).tolist()
    found = defaultdict(list)
    for i in suspects:
        for code in np.unique(columns[i][np.isin(columns[i], stored)]).tolist():
            if _stands_out(code, columns[i]):
                found[code].append(i)
    for code, places in found.items():
        shown = [names[i] for i in places]
        text = "Is {code} in {names} a code for a missing value?"
        is_elsewhere = abs(code) < 100 and sum(code in column for column in columns) > len(places)
        missing = f"{shown[0]}={_AS_STORED[code]}" if is_elsewhere else _AS_STORED[code]
        options = {
            "missing": Option("missing", missing, bool(is_elsewhere)),
            "value": Option("not_missing", _AS_STORED[code]),
        }
        yield Question(
            "missing_code",
            text,
            ANSWERS,
            columns=shown,
            warning=False,
            code=_AS_STORED[code],
            names=listed(shown),
            **options,
        )


def _is_ordinary(code: float, cells: Array) -> bool:
    """Whether the values around it are about as common."""
    near = cells[np.abs(cells - code) <= 2]
    return bool(len(near) and np.count_nonzero(near == code) <= len(near) / 2)


def is_answered(code: object, reading: Reading) -> bool:
    return str(code).lower() in {text.strip().lower().removesuffix(".0") for text in reading.not_missing}


def _stands_out(code: float, column: Array) -> bool:
    count = np.count_nonzero(column == code)
    others = column[(column != code) & ~np.isnan(column)]
    if len(others) < 10:
        return False
    levels, sizes = np.unique(others, return_counts=True)
    gap, spread = np.abs(levels - code).min(), np.ptp(levels)
    if 0 < (2 if count > 1 else 3) * spread < gap and (count > 1 or abs(code) > 9):
        return True
    if code < 0 <= levels[0]:  # no amount is negative, but a scale may run from -1
        return bool(code < -1 or (count > 2 and len(levels) > 10 and (levels[0] > 0 or (levels % 1 > 0).any())))
    # Within the range of a skewed column, a code is still far commoner than its neighbours.
    nearest = sizes[np.argsort(np.abs(levels - code))[:10]]
    return bool(abs(code) > 100 and len(levels) > 10 and count >= max(4, 0.02 * len(column), 4 * int(nearest.max())))


def coded_labels(labels: Sequence[str], target: str, reading: Reading) -> Iterator[Question]:
    if not 2 < len(labels) <= 50:
        return
    for label in labels:
        numbers = [abs(int(other)) for other in labels if other != label and re.fullmatch(r"-?\d+", other)]
        is_number = re.fullmatch(r"-?\d+", label) and int(label) in CODES and abs(int(label)) > 2 * max([4, *numbers])
        if (is_number or _NO_LABEL.fullmatch(label)) and not is_answered(label, reading):
            code = int(label) if is_number else label
            options = {"missing": Option("missing", f"{target}={label}", True), "value": Option("not_missing", code)}
            text = "Is the label {shown} a class, or a code for a missing value?"
            yield Question(
                "coded_label", text, ANSWERS, columns=[target], warning=False, shown=quoted(label), **options
            )
