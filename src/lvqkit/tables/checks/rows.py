"""Rows that are no samples: summaries, and what stands below a heading."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Guess, Message, Option, Private, Question, counted, listed, quoted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import SUMMARY_WORDS
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading

_CENTRAL = r"\b(mean|average|avg|median|mittelwert|(sub)?total)\b"
_SPREAD = r"\b(s\.?d|std|stdev|st\.? ?dev|standard (deviation|error)|s\.?e\.?m|se|cv|iqr|min|max)\b"
_SUMMARY = rf"(?i)^({SUMMARY_WORDS}|n):?$|^.{{0,30}}({_CENTRAL}|{_SPREAD}).{{0,30}}$"
_EXCLUDING = re.compile(r"exclu|fail|do not|don.?t|remov|outlier|\bold\b|discard|drop|reject|invalid|ausgeschl", re.I)
_MOST_ALIKE = 12  # summaries of one name, such as a mean under each class


def without_summaries(layout: Layout, target: str | None, notes: list[Message]) -> Layout:
    """Leave out rows such as each class's mean and SD, named so in one of the first columns or in the target."""
    body = layout.body
    for name in dict.fromkeys([*list(layout.columns)[:3], *filter(None, [target])]):
        if layout.columns[name] in layout.measured or len(body) > 100_000:
            continue
        cells = body.column(layout.columns[name]).str.replace_all("_", " ", literal=True)
        is_summary = cells.str.contains(_SUMMARY).to_numpy()
        named = cells.filter(is_summary)
        if not named.str.contains(f"(?i){_CENTRAL}").any() or len(named) > len(cells) / 3:
            continue
        # "Average" beside "poor" and "good" is a level, and as common as they are.
        others = cells.filter(~is_summary & (cells != "").to_numpy())
        most = int(named.unique_counts().to_numpy().max())
        is_of_levels = others.n_unique() < len(others) / 4
        if most > _MOST_ALIKE or (is_of_levels and (most > others.n_unique() or named.n_unique() < 2)):
            continue
        text = "Left out {rows} that are summaries and no samples: {cells} in {name}."
        shown = Private(listed(named.unique(maintain_order=True)), "their names")
        notes.append(Guess("summary_rows", text, rows=counted(len(named), "row"), cells=shown, name=quoted(name)))
        return replace(layout, body=body.take(~is_summary))
    return layout


def headings(body: Grid, labelled: Array, reading: Reading) -> Iterator[Message]:
    """Ask about a lone text between samples, such as "Excluded", which may begin rows that do not belong."""
    between = ~labelled & (np.cumsum(labelled) > 0) & (np.cumsum(labelled) < labelled.sum())
    for row in np.flatnonzero(between)[:20].tolist():
        cells = [text for text in body.row(row) if text]
        if len(cells) != 1 or not _EXCLUDING.search(cells[0]) or body.transposed or reading.last_row is not None:
            continue
        remedy = "If not, {pass} {@last_row=last}; if so, {@last_row=end}."
        yield Question(
            "heading",
            "Row {row} holds only {cell}. Do the rows below it belong to the study?",
            "Remove them, or that row." if body.is_frame else remedy,
            answers=[Option("last_row", body.line(row) - 1), Option("last_row", body.line(len(body) - 1))],
            row=body.row_name(row),
            cell=quoted(cells[0]),
            last=body.line(row) - 1,
            end=body.line(len(body) - 1),
        )
        return
