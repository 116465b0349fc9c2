"""Notes on columns of numbers that read well and may still surprise."""

from collections.abc import Iterator, Sequence

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Note, listed
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.kinds import RECENT_DAYS

_TOP, _FEW = 200, 4  # rows


def odd_values(
    columns: Sequence[Array] | Array, names: Sequence[str], low: Array, high: Array, body: Grid, coded: set[str]
) -> Iterator[Note]:
    """The `coded` columns are asked about already."""
    if not names:
        return
    top = (columns[:, :_TOP] if isinstance(columns, np.ndarray) else np.array([one[:_TOP] for one in columns])).T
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
    if lone := [(i, rows) for i, rows in _lone_values(columns, top, low, high) if names[i] not in coded]:
        (i, rows), others = lone[0], _some([names[i] for i, _ in lone[1:]])
        yield Note(
            "lone_value",
            "{cells} far from the rest.",
            "Correct it if it is a typing error. By default it has little weight."
            + " The same goes for {others}." * bool(others),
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
