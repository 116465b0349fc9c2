"""Bookkeeping is never a marker. Where it follows the class, the markers may be its effect."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Note, Option, Question, listed
from lvqkit.tables.cells import kinds
from lvqkit.tables.layout import Layout

_CHANCE = 0.01  # for all columns together
_NOTICEABLE = 0.1  # the share of a column's variance that the class explains
_LOOKED_AT = 200  # columns


def batch_notes(layout: Layout, roles: dict[str, str], asked: dict[str, str], y: Array) -> Iterator[Note]:
    candidates = [name for name, place in layout.columns.items() if place not in layout.measured]
    suspects = [name for name in candidates if kinds.named_as_bookkeeping(name)]
    features = [name for name in suspects if roles[name] in (kinds.NUMBER, kinds.CATEGORY)]
    for name in (name for name in features if name not in asked and _cells(layout, name).n_unique() > 1):
        options = {option: Option(option, name, is_users=True) for option in ("drop", "adjust", "keep")}
        text = "Is {shown} a run order, a plate, a well or a batch? It would be taken for a marker."
        remedy = "If so, pass {drop} or {adjust}; if it is a measurement, {keep}."
        yield Question("bookkeeping", text, remedy, columns=[name], warning=False, shown=listed([name]), **options)
    written = [name for name, place in layout.columns.items() if place in layout.bookkeeping]
    written = [name for name in written if not kinds.named_as_identifier(name, len(y), 0)]
    unused = [name for name in dict.fromkeys(suspects + written) if name not in features]
    unused = [name for name in unused if asked.get(name, "drop") == "drop"][:_LOOKED_AT]
    if following := [name for name in unused if _follows(_cells(layout, name), y, _CHANCE / len(unused))]:
        text = "A possible batch effect: the classes differ in {names}, which is no feature."
        remedy = "Markers may differ for the same reason. If the classes overlap in it, {@adjust} for it."
        yield Note("batch_effect", text, remedy, columns=following, warning=True, names=listed(following, 12))


def _cells(layout: Layout, name: str) -> pl.Series:
    return layout.body.column(layout.columns[name])


def _follows(cells: pl.Series, y: Array, level: float) -> bool:
    """By a chi-squared test of a few levels, and else by Kruskal and Wallis's."""
    from scipy import special

    y, cells = y[(cells != "").to_numpy()], cells.filter(cells != "")
    labels, classes = np.unique(y, return_inverse=True)
    if cells.n_unique() < 2 or len(labels) < 2 or (cells.to_numpy() == y).all():  # the class again is no news
        return False
    numbers, sizes = cells.str.replace(",", ".").cast(pl.Float64, strict=False), np.bincount(classes)
    ordered = cells if numbers.has_nulls() else numbers
    if cells.n_unique() <= len(y) / 5:
        counts = np.zeros((ordered.n_unique(), len(labels)))
        np.add.at(counts, (ordered.rank("dense").to_numpy() - 1, classes), 1)
        expected = np.outer(counts.sum(axis=1), sizes) / len(y)
        statistic, freedom = ((counts - expected) ** 2 / expected).sum(), (len(counts) - 1) * (len(labels) - 1)
    else:
        ranks = ordered.rank().to_numpy() - (len(y) + 1) / 2
        statistic = (len(y) - 1) * (np.bincount(classes, ranks) ** 2 / sizes).sum() / max(ranks @ ranks, 1e-9)
        freedom = len(labels) - 1
    return bool(statistic > _NOTICEABLE * len(y) and special.chdtrc(freedom, statistic) < level)
