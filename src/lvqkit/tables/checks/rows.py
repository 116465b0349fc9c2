"""Warnings about rows that may not each be a sample of its own."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Note, counted, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import SUMMARY_WORDS
from lvqkit.tables.layout import Layout

_SUMMARY = rf"(?i)^({SUMMARY_WORDS}):?$|^\D*\b(mean|average|median|(sub)?total)\b\D*$"
_TOO_GOOD = "or held-out scores will be too good."


def repeats(layout: Layout, roles: dict[str, str], y: Array, groups: Array | None) -> Iterator[Note]:
    if groups is not None:
        if len(np.unique(groups)) < len(groups):
            return
        name = next(name for name, role in roles.items() if role == "groups")
        message = "No two rows share a value of {name}, so {@groups} keeps none together."
        remedy = "If some are from one subject, give a column that names the subject alone, " + _TOO_GOOD
        yield Note("unique_groups", message, remedy, columns=[name], warning=True, name=quoted(name))
    for name in (name for name, role in roles.items() if role in (kinds.IDENTIFIER, "groups")):
        text = layout.body.column(layout.columns[name])
        filled = (text != "").to_numpy()
        text = text.filter(filled)
        if 1 < text.n_unique() < 0.9 * len(text):
            yield Note(
                "repeated_subjects",
                "{shown} has {n_values} values in {n_rows} rows.",
                "If rows that share one are from the same subject, pass {@groups=name}, " + _TOO_GOOD,
                columns=[name],
                warning=True,
                shown=quoted(name),
                name=name,
                n_values=text.n_unique(),
                n_rows=len(text),
            )
        elif _share_stems(text, y[filled]):
            yield Note(
                "repeated_stems",
                "{name} looks like subjects with repeats, as in {examples}.",
                "If so, add a column that names the subject alone and pass it as {@groups}, " + _TOO_GOOD,
                columns=[name],
                warning=True,
                name=quoted(name),
                examples=listed(text.sort()[:2]),
            )


def _share_stems(text: pl.Series, y: Array) -> bool:
    """As M01_rep1 and M01_rep2 do: many stems with a few rows each, and each stem in one class."""
    stems = text.str.replace(r"[-_. ][^-_. ]+$", "")
    if not 6 <= stems.n_unique() <= len(text) / 2:
        return False
    return pl.DataFrame({"stem": stems, "y": y}).n_unique() == stems.n_unique() > 2 * len(np.unique(y))


def summary_rows(layout: Layout, roles: dict[str, str]) -> Iterator[Note]:
    """Such as each group's mean, named where the samples have their identifiers."""
    for name in [name for name, role in roles.items() if role in (kinds.IDENTIFIER, kinds.COUNTER, "groups")][:3]:
        text = layout.body.column(layout.columns[name])
        rows = np.flatnonzero(text.str.contains(_SUMMARY).to_numpy())
        if 0 < len(rows) < len(text) / 3:
            yield Note(
                "summary_rows",
                "{place}: {cell} looks like a summary, not a sample ({rows}).",
                "It is read as data; if it is none, delete it.",
                columns=[name],
                warning=True,
                place=layout.body.where(int(rows[0]), name),
                cell=quoted(text[int(rows[0])]),
                rows=counted(len(rows), "such row"),
            )


def headings(body: Grid, labelled: Array) -> Iterator[Note]:
    """A lone text between samples, such as "Excluded", may begin rows that do not belong."""
    between = ~labelled & (np.cumsum(labelled) > 0) & (np.cumsum(labelled) < labelled.sum())
    for row in np.flatnonzero(between)[:20].tolist():
        cells = [text for text in body.row(row) if text]
        if len(cells) == 1 and not any(map(str.isdigit, cells[0])) and not body.transposed:
            yield Note(
                "heading",
                "Row {row} holds only {cell}, and the rows below it are read as data too.",
                "If they do not belong, " + ("remove them." if body.is_frame else "pass {@last_row=last}."),
                warning=True,
                row=body.row_name(row),
                cell=quoted(cells[0]),
                last=body.line(row) - 1,
            )
            return
