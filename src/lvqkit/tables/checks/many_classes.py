"""A target that is an identifier or a measurement, and not a class."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Note, Question, listed
from lvqkit.tables.cells.kinds import MOST_LEVELS
from lvqkit.tables.checks.label_leaks import MOST_CLASSES

_FEW = 10  # classes, and rows in a class
_TOP = 2000  # rows
_CLASS_NAME = re.compile(
    r"(?i)class|group|label|diagnos|outcome|status|condition|disease|response|type|target|case|\barm\b|treat|\bdx\b"
)


def many_classes(columns: Sequence[Array] | Array, names: Sequence[str], y: Array) -> Iterator[Note]:
    n_classes, are_numbers = len(np.unique(y)), y.dtype.kind in "iuf"
    most = _FEW if len(y) < _FEW * n_classes else MOST_LEVELS if are_numbers else MOST_CLASSES
    if n_classes <= most:
        return
    rows = np.unique(np.linspace(0, len(y) - 1, _TOP).astype(int))
    likely = [name for name, column in zip(names, columns, strict=True) if _could_be_class(column[rows])]
    likely = [name for name in likely if _CLASS_NAME.search(name)] or likely
    remedy = "Check {@target}."
    if likely:
        remedy = "{likely} could be the class: pass {@target=name}."
    yield Question(
        "many_classes",
        "The target has {n_classes:,} different values in {n_rows:,} rows, and each becomes a class. It looks like "
        + ("a measurement or an identifier." if are_numbers else "an identifier."),
        remedy + " If they are classes, name the target as {@categorical} too.",
        n_classes=n_classes,
        n_rows=len(y),
        likely=listed(likely, 4),
        name=likely[0] if likely else "",
    )


def _could_be_class(values: Array) -> bool:
    sizes = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return 2 <= len(sizes) <= _FEW and float(np.median(sizes)) >= 3
