"""The errors that a spreadsheet leaves in cells, such as #NAME?."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lvqkit._base.notes import Message, Note, Option, Question, counted, listed, quoted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import FAILED_FORMULAS
from lvqkit.tables.options import Reading


def error_cells(grid: Grid, reading: Reading) -> Iterator[Message]:
    """Name the cells of each error that the user has not called missing, and ask if a column has many."""
    errors = [error for error in FAILED_FORMULAS if error not in map(str.upper, reading.missing)]
    places = grid.cells.is_in(errors).arg_true().to_numpy()
    texts = grid.cells.gather(places).to_numpy()
    for error in dict.fromkeys(texts):
        columns, rows = np.divmod(places[texts == error], len(grid))
        tops = (grid.take(slice(50)).column(column) for column in np.unique(columns).tolist())
        names = [name for top in tops for name in top.filter(top != "")[:1]]
        kind = Question if np.bincount(columns).max() > max(4, len(grid) / 10) else Note
        text = "A formula gave {error} in {count} below {names}, first in row {line}."
        remedy = "Mend the formula or, if those values are missing, {pass} {@missing}."
        facts: dict[str, Any] = {
            "error": quoted(error),
            "count": counted(len(rows), "cell"),
            "line": grid.line(rows[0]),
        }
        facts |= {"answers": [Option("missing", error)], "columns": names, "names": listed(names)}
        yield kind("error_cells", text, remedy, warning=kind is Note, **facts)
