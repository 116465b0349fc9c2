"""A microarray matrix in which a column of detection calls follows each sample: absent, marginal or present."""

import re
from collections.abc import Sequence

import numpy as np

from lvqkit._base.notes import Message, Note, Option, counted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading

_CALL = re.compile(r"(.*[ ._-])?(call|detection)([ ._]*\(?\d+\)?|_duplicated_\d+)?", re.IGNORECASE)
_CALLS = ["A", "M", "P", "NC", "ABSENT", "MARGINAL", "PRESENT", ""]
_VALUE = re.compile(r"[ ._-](signal|value|avg_diff)$", re.IGNORECASE)


def _places(names: Sequence[str]) -> list[int]:
    return [i for i, name in enumerate(names) if i > 1 and _CALL.fullmatch(name)]


def _is_header(names: list[str]) -> bool:
    """Calls recur at even steps, up to the end of the row."""
    if "call" not in (joined := "".join(names).lower()) and "detection" not in joined:
        return False
    places = _places(names)
    is_lone = len(places) == 1 and len(names) <= 4 and names[-1].lower() == "call"
    return is_lone or (set(np.diff(places).tolist()) in ({2}, {3}) and 4 * len(places) >= len(names) - 4)


def fits(grid: Grid, reading: Reading) -> bool:
    if (header := marked_row(grid, reading, _is_header)) is None:
        return False
    places = np.array(_places(grid.names or grid.row(header).to_list()))
    cells = grid.at(np.arange(header + 1, min(len(grid), header + 20))[:, None], places).str.to_uppercase()
    return cells.ne("").any() and cells.is_in(_CALLS).to_numpy().mean() > 0.9


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Matrix:
    body, names = below(grid, marked_row(grid, reading, _is_header), reading, notes)
    places = _places(names)
    samples = {i - 1: _VALUE.sub("", names[i - 1]) for i in places}
    step = places[1] - places[0] if len(places) > 1 else 2  # 3 if a p-value follows each call
    text = "Read as a matrix with detection calls. Left out {columns_of_calls}; values called absent stay as they are."
    remedy = "If the arrays were not scaled alike, and no value is negative, consider {@normalize=pqn}."
    notes.append(
        Note(
            "calls",
            text,
            remedy,
            answers=[Option("normalize", "pqn")],
            columns_of_calls=counted(len(places), "call column"),
        )
    )
    ignored = frozenset(range(places[0], places[-1] + step - 1))
    return Matrix(body, names, "matrix with call columns", samples=samples, ignored=ignored)
