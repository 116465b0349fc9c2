"""Columns that repeat another, and values that a program has filled in."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Option, counted, listed

_FEWEST_ROWS = 20
_OFTEN = 5  # repeats of a value, or different values of a column
_ANSWERED = 3  # values
_LOOKED_AT = 300  # columns


def identical_columns(X: Array, names: Sequence[str]) -> Iterator[Message]:
    """Point out identical columns, among those with so many different values that they cannot agree by chance."""
    fingerprints = np.einsum("i,ij->j", np.sin(np.arange(1, len(X) + 1)), np.nan_to_num(X))
    alike = defaultdict(list)
    for i, fingerprint in enumerate(fingerprints.tolist()):
        alike[fingerprint].append(i)
    sets = [members for members in alike.values() if len(members) > 1 and len(np.unique(X[:, members[0]])) > _OFTEN]
    sets = [members for members in sets if np.array_equal(X[:, members[0]], X[:, members[-1]], equal_nan=True)]
    if twins := [names[i] for members in sets for i in members]:
        text = "{count} have the same values as another, such as {example}. They cannot be told apart."
        example = listed(names[i] for i in sets[0])
        yield Note("identical_columns", text, columns=twins, count=counted(len(twins), "column"), example=example)


def fill_values(X: Array, names: Sequence[str]) -> Iterator[Message]:
    """Point out a limit or an average that occurs again and again, among values that hardly ever repeat."""
    if len(X) < _FEWEST_ROWS:
        return
    ordered = np.sort(X, axis=0)
    runs = ordered[_OFTEN - 1 :]
    is_run = (runs == ordered[: 1 - _OFTEN]) & (runs != 0) & ((runs % 1 > 0) | (np.abs(runs) > 100))
    filled: dict[str, float] = {}
    floors = []  # the columns in which that is their least value
    for i in np.flatnonzero(is_run.any(axis=0))[:_LOOKED_AT]:
        values, counts = np.unique(X[~np.isnan(X[:, i]), i], return_counts=True)
        mode = values[counts.argmax()]
        if (counts == 1).mean() > 0.9 and _is_a_filler(mode, X[:, i]):
            filled[names[i]] = float(mode)
            if mode == values[0]:
                floors.append(names[i])
    if len({filled[name] for name in floors}) >= _OFTEN:  # a code for gaps would be the same in all
        text = "In {count}, such as {names}, the least value occurs again and again, as it does where values below "
        text += "detection were filled in. They count as low values."
        yield Note("floors", text, columns=floors, count=counted(len(floors), "column"), names=listed(floors, 2))
        filled = {name: value for name, value in filled.items() if name not in floors}
    if filled:
        text = "In {count}, such as {names}, one value occurs again and again: {values}. It may stand for a gap."
        remedy = (
            "If so, {pass} {@missing}, and likewise for any other. If it means too low to measure, add {@impute=low}."
        )
        shown = ", ".join(f"{value:g}" for value in _commonest(filled))
        facts: dict[str, Any] = {"count": counted(len(filled), "column"), "names": listed(filled, 2), "values": shown}
        yield Note("fill_values", text, remedy, answers=fill_answers(filled), columns=filled, filled=filled, **facts)


def fill_answers(filled: dict[str, float]) -> list[Option]:
    """The options that make gaps of these columns' fillers. One that fills a single column is a gap only there."""
    answers = []
    for value in _commonest(filled):
        first, *others = (name for name in filled if filled[name] == value)
        code = np.format_float_positional(value, trim="-")
        answers.append(Option("missing", code if others else f"{first}={code}"))
    return [*answers, Option("impute", "low")]


def _commonest(filled: dict[str, float]) -> list[float]:
    return [value for value, _ in Counter(filled.values()).most_common(_ANSWERED)]


def _is_a_filler(value: float, column: Array) -> bool:
    """Whether a repeated value is one that programs fill gaps with: an average, or a value at an end.

    Any other may repeat by chance, unless it makes up over a tenth of the column together with the gaps.
    """
    others = column[(column != value) & ~np.isnan(column)]
    is_average = np.isclose(value, [others.mean(), np.median(others)], rtol=0, atol=1e-3 * others.std()).any()
    is_at_an_end = not others.min() < value < others.max()
    return bool(value != 0 and (is_average or is_at_an_end or len(others) < 0.9 * len(column)))
