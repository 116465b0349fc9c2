"""The header of a table that is known to have one."""

from collections.abc import Callable, Iterator

import numpy as np

from lvqkit._base.notes import Message
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layouts.header_search import Window
from lvqkit.tables.layouts.margins import body_from, check_lengths, header_names, row_at_line
from lvqkit.tables.options import Reading

_TOP, _SIDE = 30, 200  # the rows and columns in which a layout's marks are looked for
STORED = -1  # in place of a row, for names that the format keeps apart


def top_rows(grid: Grid, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    """The rows that could be a layout's header, and their first cells."""
    if grid.names is not None:
        yield STORED, list(grid.names[:_SIDE])
    elif reading.header != 0:
        rows = np.array([row_at_line(grid, reading.header)]) if reading.header else np.arange(min(len(grid), _TOP))
        width = min(grid.width, _SIDE)
        cells = grid.at(rows[:, None], np.arange(width)).to_list()
        yield from ((row, cells[i * width : (i + 1) * width]) for i, row in enumerate(rows.tolist()))


def marked_row(grid: Grid, reading: Reading, is_header: Callable[[list[str]], object]) -> int | None:
    return next((row for row, cells in top_rows(grid, reading) if is_header(cells)), None)


def first_full_row(grid: Grid, reading: Reading) -> int:
    if grid.names is not None:
        return STORED
    if reading.header:
        return row_at_line(grid, reading.header)
    window = Window(grid)
    return next((row for row in range(len(window.text)) if window.is_full(row) and window.may_name(row)), 0)


def below(grid: Grid, header: int | None, reading: Reading, notes: list[Message]) -> tuple[Grid, list[str]]:
    """The rows below a header, by default the first full row, and its names."""
    if grid.names is not None:
        return grid, list(grid.names)
    header = first_full_row(grid, reading) if header is None else header
    body = body_from(grid, header, header + 1, reading, notes)
    names = header_names(grid, header, body, notes)
    check_lengths(body, names)
    return body, names
