"""Text with separators: CSV, TSV and whitespace.

The top of a file, with its titles and comments, goes through Python's tolerant parser. Polars reads the rest if that
is regular.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit, check_shape
from lvqkit._base.notes import Guess, Message, Note, Option
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import COMMENT, NUMBER_LIKE

_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_ALIASES = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " ", "comma": ",", "semicolon": ";"}
_TOP = 150  # rows
_CHUNK = 2**18  # bytes

Record = tuple[int, int, list[str]]  # its first line, its last line and its cells


def read_delimited(data: bytes, separator: str | None, notes: list[Message]) -> Grid:
    """Read a text file from its bytes in UTF-8. A separator that is neither given nor declared is guessed."""
    declared = re.match(rb'"?sep=([^\r\n])"?[,;\t]*(?=[\r\n])', data[:200], re.IGNORECASE)
    if declared:
        data = data[declared.end() :]
    if separator is None:
        separator = declared[1].decode() if declared else _guess_separator(data)
        name = _NAMES.get(separator, separator)
        if separator not in (",", "\t"):  # the usual ones leave nothing to say
            notes.append(Guess("separator", "Cells are separated by {name}.", answers=[Option("separator")], name=name))
    separator = _ALIASES.get(separator, separator)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        text = "{@separator} must be one plain character, 'tab' or 'space', not {value!r}."
        raise InputError(Note("bad_value", text, value=separator))
    n_separators = 0 if separator == " " else data.count(separator.encode(), 0, max(0, data.find(b"\n")))
    check_limit("LVQKIT_MAX_COLUMNS", n_separators)
    remaining = _records(_lines(data), separator)
    records = list(islice(remaining, _TOP))
    grid = _with_regular_rest(records, data, separator) if len(records) == _TOP else None
    if grid is not None:
        return grid
    n_cells = 0
    for record in remaining:
        records.append(record)
        if len(records) % 1024 == 0:
            n_cells += 1024 * len(record[2])
            check_limit("LVQKIT_MAX_CELLS", n_cells)
    return _grid_of(records)


def _lines(data: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _grid_of(records: list[Record]) -> Grid:
    return Grid.of_records([cells for _, _, cells in records], [first for first, _, _ in records])


def _records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """Parse the lines with Python's tolerant parser, and refuse a quote that is never closed."""
    if separator == " ":
        lines = (re.sub(r"^# +", "#", line.replace("\t", " ").strip()) + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    last = 0
    width = 0
    try:
        for cells in reader:
            width = max(width, len(cells))
            # A stray quote swallows whole rows into one cell.
            if reader.line_num > last + 1 and separator != " " and _holds_rows(cells, separator, width):
                raise csv.Error
            yield last + 1, reader.line_num, cells
            last = reader.line_num
    except csv.Error:
        raise InputError(
            f'Row {last + 1} opens a quote (") that is not closed, or has a huge cell. Close or remove the quote.'
        ) from None


def _holds_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether a cell of several lines has swallowed rows of the table.

    A remark may have several lines and many commas too, but its lines are not each like a row.
    """
    if not any(cell.count(separator) >= max(2, width - 1) and len(cell.splitlines()) > 1 for cell in cells):
        return False
    lines = [line.split(separator) for line in separator.join(cells).splitlines() if line.strip()][:_TOP]
    first, *others = (
        {i for i, cell in enumerate(line) if NUMBER_LIKE.fullmatch(cell.strip())} for line in lines or [[]]
    )
    for line, numbers in zip(lines[1:], others, strict=True):
        in_same_places = bool(first) and 2 * len(numbers & first) >= len(numbers | first)
        if in_same_places or (len(line) == width == len(lines[0]) and (numbers or not first)):
            return True
    return len(cells) < width


def _guess_separator(data: bytes) -> str:
    """The separator that gives most rows the same number of cells and, of those, leaves most digits in numbers."""
    top = [line for line in islice(_lines(data), _TOP) if line.strip()]
    top = [line for line in top if not COMMENT.match(line)] or top
    top = top[-max(3, 300_000 // max(map(len, top), default=1)) :]
    scores = {}
    for separator in _NAMES:
        rows: list[list[str]] = []
        try:
            rows.extend(cells for _, _, cells in _records(top, separator))
        except ValueError:  # the top may end inside a cell of several lines
            rows = rows if len(rows) >= 10 else [line.split(separator) for line in top]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        regular_share = max(widths.values()) / len(rows) if widths else 0.0
        if regular_share < 0.3:
            continue
        cells = [cell for row in rows for cell in row[:200]]
        numbers = [cell for cell in cells if NUMBER_LIKE.fullmatch(cell.strip())]
        weight = 1.0
        if separator == " ":  # text holds spaces more often than it holds the others
            is_measured = 2 * len(numbers) >= len(cells) or 2 * sum(not n.isdigit() for n in numbers) >= len(rows)
            weight = 0.4 if is_measured else 1e-3
        scores[separator] = weight * regular_share * (1 + sum(map(len, numbers)))
    return max(scores, key=scores.__getitem__, default=",")


def _with_regular_rest(top: list[Record], data: bytes, separator: str) -> Grid | None:
    """Read the rest of the file with polars. None unless every further line is one row, no wider than the top."""
    skipped = top[-1][1]
    width = max(len(cells) for _, _, cells in top)
    n_lines = _count(data, "\n")
    if not data.endswith(b"\n"):
        n_lines += 1
    if separator == " " or n_lines <= skipped or re.search(rb"\r(?!\n)", data[: _after_lines(data, skipped + 1)]):
        return None
    if b'"' in data and f'{separator} "'.encode() in data:
        return None
    check_shape(n_lines, width)
    head = _grid_of(top)
    n_rest = n_lines - skipped
    assert head.lengths is not None
    lengths = np.full(_TOP + n_rest, width, dtype=np.int32)
    lengths[:_TOP] = head.lengths
    schema = {f"column_{i + 1}": pl.String for i in range(width)}
    try:
        rest = pl.read_csv(data, has_header=False, separator=separator, skip_lines=skipped, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if len(rest) != n_rest:
        return None
    if rest.to_series(-1).has_nulls():  # polars pads a short row without a word
        ends = np.append(_positions(data, "\n"), len(data))[skipped - 1 : n_lines]
        lengths[_TOP:] = np.minimum(np.diff(np.searchsorted(_positions(data, separator), ends)) + 1, width)
    grid = Grid.of_columns([pl.concat([head.cells.slice(i * _TOP, _TOP), part]) for i, part in enumerate(rest)])
    lines = grid.lines  # new, and as long as the file, so it is not copied
    lines[:_TOP] = head.lines
    lines[_TOP:] += skipped - _TOP
    return replace(grid, lengths=lengths)


def _after_lines(data: bytes, n_lines: int) -> int:
    """The offset of the first byte after so many lines."""
    end = 0
    for _ in range(n_lines):
        end = data.find(b"\n", end) + 1 or len(data)
    return end


def _count(data: bytes, character: str) -> int:
    """Count a character, several times as fast as `bytes.count`."""
    codes = np.frombuffer(data, np.uint8)
    starts = range(0, len(codes), _CHUNK)
    return sum(int(np.count_nonzero(codes[start : start + _CHUNK] == ord(character))) for start in starts)


def _positions(data: bytes, character: str) -> Array:
    codes = np.frombuffer(data, np.uint8)
    starts = range(0, len(codes), _CHUNK)
    return np.concatenate([start + np.flatnonzero(codes[start : start + _CHUNK] == ord(character)) for start in starts])
