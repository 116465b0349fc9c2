"""Columns that repeat another, and values that a program has filled in."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Option, counted, listed

_FEWEST_ROWS, _OFTEN = 20, 5
_LOOKED_AT = 300  # columns


def identical_columns(X: Array, names: Sequence[str]) -> Iterator[Message]:
    """Of those with many different values, which cannot agree by chance."""
    alike = defaultdict(list)
    for i, fingerprint in enumerate(np.einsum("i,ij->j", np.sin(np.arange(1, len(X) + 1)), np.nan_to_num(X)).tolist()):
        alike[fingerprint].append(i)
    sets = [own for own in alike.values() if len(own) > 1 and len(np.unique(X[:, own[0]])) > _OFTEN]
    sets = [own for own in sets if np.array_equal(X[:, own[0]], X[:, own[-1]], equal_nan=True)]
    if found := [names[i] for own in sets for i in own]:
        text = "{count} have the same values as another, such as {example}. They cannot be told apart."
        example = listed(names[i] for i in sets[0])
        yield Note("identical_columns", text, columns=found, count=counted(len(found), "column"), example=example)


def fill_values(X: Array, names: Sequence[str]) -> Iterator[Message]:
    """Point out a limit or an average that occurs again and again, among values that hardly ever repeat."""
    if len(X) < _FEWEST_ROWS:
        return
    ordered = np.sort(X, axis=0)
    runs = ordered[_OFTEN - 1 :]
    is_run = (runs == ordered[: 1 - _OFTEN]) & (runs != 0) & ((runs % 1 > 0) | (np.abs(runs) > 100))
    fills: Counter[float] = Counter()
    found = []
    for i in np.flatnonzero(is_run.any(axis=0))[:_LOOKED_AT]:
        values, counts = np.unique(X[~np.isnan(X[:, i]), i], return_counts=True)
        if (counts == 1).mean() > 0.9 and _is_a_filler(values[counts.argmax()], X[:, i]):
            fills[values[counts.argmax()]] += 1
            found.append(names[i])
    if found:
        text = "In {count}, such as {names}, one value occurs again and again: {values}. It may stand for a gap."
        remedy = "If so, give it as {@missing}, and if it means too low to measure add {@impute=low}."
        shown = ", ".join(f"{value:g}" for value, _ in fills.most_common(3))
        count = counted(len(found), "column")
        yield Note(
            "fill_values",
            text,
            remedy,
            answers=[Option("missing"), Option("impute", "low")],
            columns=found,
            count=count,
            names=listed(found, 2),
            values=shown,
        )


def _is_a_filler(value: float, column: Array) -> bool:
    """Programs fill gaps with a value at an end, or with an average. Any other may repeat by chance."""
    others = column[(column != value) & ~np.isnan(column)]
    is_average = np.isclose(value, [others.mean(), np.median(others)], rtol=0, atol=1e-3 * others.std()).any()
    return bool(
        value != 0 and (is_average or not others.min() < value < others.max() or len(others) < 0.9 * len(column))
    )
