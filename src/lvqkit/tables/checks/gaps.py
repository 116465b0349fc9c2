"""What a reader should know about missing cells, since a model fills them with means."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Note, counted, listed, quoted
from lvqkit.tables.cells.grid import Grid

_CHANCE = 0.001  # that some column's gaps seem to follow the class by luck
_CLEAR_GAP = 0.25  # between two classes' shares of missing cells
_NAMED = 5
_TOP, _SAMPLED = 5000, 20_000  # rows that are looked at for spellings, and for the shares of the classes


WHY_MISSING = "Why are they missing? If a test was ordered for some patients only, {@drop} it: its gaps tell the class."
IF_LOW = " If they are too low to measure, pass {@impute=low}."


def gap_notes(columns: Sequence[Array] | Array, places: dict[str, int], body: Grid, y: Array | None) -> Iterator[Note]:
    """`columns` have NaN for a missing cell, and `places` gives each one's name and its column in `body`."""
    if isinstance(columns, np.ndarray) and not np.isnan(columns.min()):  # one pass, however many columns
        return
    counts, names = np.array([np.count_nonzero(np.isnan(column)) for column in columns]), list(places)
    gappy = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    if not len(gappy):
        return
    worst = ", ".join(f"{counts[i]:,} in {quoted(names[i])}" for i in gappy[:_NAMED])
    top = np.isnan([columns[i][:_TOP] for i in gappy[:50]])
    which, rows = np.nonzero(top)
    words = sorted(set(body.at(rows, np.array(list(places.values()))[gappy[which]]).unique()) - {""})
    yield Note(
        "missing_cells",
        "Missing: {cells} ({worst}). A model fills them in, by default with its training means ({@impute}, {@missing})."
        + " Counted as missing: {words} ({@not_missing})." * bool(words),
        columns=[names[i] for i in gappy],
        cells=counted(int(counts.sum()), "cell"),
        worst=worst + " and more" * (len(gappy) > _NAMED),
        words=listed(words),
    )
    if y is not None and (uneven := [names[i] for i in _uneven(columns, gappy, y)]):
        yield Note(
            "uneven_gaps",
            "Cells of {names} are missing much more often in one class.",
            WHY_MISSING + IF_LOW,
            columns=uneven,
            warning=True,
            names=listed(uneven),
        )


def _uneven(columns: Sequence[Array] | Array, gappy: Array, y: Array) -> list[int]:
    rows = np.unique(np.random.default_rng(0).integers(len(y), size=_SAMPLED)) if len(y) > 2 * _SAMPLED else slice(None)
    _, y, sizes = np.unique(y[rows], return_inverse=True, return_counts=True)
    if not 2 <= len(sizes) <= 50 or (sizes >= 5).sum() < 2:
        return []
    gaps = np.array([np.bincount(y[np.isnan(columns[i][rows])], minlength=len(sizes)) for i in gappy])
    shares, overall, level = gaps / sizes, gaps.sum(axis=1) / len(y), _CHANCE / len(gappy)
    clear = np.ptp(shares[:, sizes >= 5], axis=1) >= _CLEAR_GAP
    # Tests take time. Skip those that would fail even with half of the rows at each end of the shares.
    least = NormalDist().inv_cdf(level / 2) ** 2
    clear &= len(y) * np.ptp(shares, axis=1) ** 2 / 4 >= least * overall * (1 - overall)
    if not clear.any():
        return []
    from scipy.stats import chi2_contingency  # slow to import, and most tables do not get here

    # The columns of a wide table have few different counts between them.
    counts, which = np.unique(gaps[clear], axis=0, return_inverse=True)
    p_values = np.array([chi2_contingency([row, sizes - row], correction=False).pvalue for row in counts])
    return gappy[clear][p_values[which.ravel()] < level].tolist()
