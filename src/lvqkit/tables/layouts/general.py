"""A table of no special layout. A sheet's samples or a model's features show which way round it is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, listed
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import long, plain
from lvqkit.tables.layouts.header import STORED, Window, below, first_full_row, top_rows
from lvqkit.tables.layouts.matrix import FeatureRows, candidates, column_of
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.joining import find_join
from lvqkit.tables.samples.names import Names, are_numbers, plain_form
from lvqkit.tables.samples.order import proof_of_order
from lvqkit.tables.samples.sheet import Join, Sheet, best_joins

_MOST_HEADERS = 10


def read(
    grid: Grid, reading: Reading, wanted: Sequence[str], sheet: Sheet | None, known: Sequence[str], notes: list[Message]
) -> Layout | FeatureRows:
    """Read the table the way round that the sheet, the user or a model's `known` features show."""
    if sheet is not None:
        return _by_samples(grid, reading, sheet, notes)
    if reading.transpose:
        return plain.read_transposed(grid, reading, notes)
    if known and _lists_features(grid, reading, known):
        return FeatureRows(*below(grid, None, reading, notes))
    return plain.read(grid, reading, wanted, notes)


def _lists_features(grid: Grid, reading: Reading, known: Sequence[str]) -> bool:
    """Whether a model's features are listed down a column, and not across a header."""
    rows = [grid.names or grid.row(row).to_list() for row, _ in islice(top_rows(grid, reading), _MOST_HEADERS)]
    if rows and are_numbers(known) and grid.names is None:  # which any row of values may hold by chance
        rows = [grid.row(first_full_row(grid, reading)).to_list()]
    n_across = max((len(set(known).intersection(row)) for row in rows), default=len(known))
    if n_across > max(1, len(known) / 2):
        return False
    forms = set(map(plain_form, known))
    n_across = max(n_across, len(forms.intersection(map(plain_form, rows[0] if rows else ()))))
    n_down = column_of(grid, known)[1]
    if len(known) == 1:
        return n_down == 1 and not forms.intersection(map(plain_form, rows[0] if rows else known))
    return n_down > n_across and (n_down == len(known) or not are_numbers(known))


def _by_samples(grid: Grid, reading: Reading, sheet: Sheet, notes: list[Message]) -> Layout | FeatureRows:
    """Read the table the way round in which it matches the sheet: with samples across its header, or down its rows."""
    across = list(_across(grid, reading, sheet))
    best = next(iter(best_joins([join for join, _, _ in across])), None)
    chosen = ((matrix, matrix_notes) for join, matrix, matrix_notes in across if join is best)
    matrix, matrix_notes = next(chosen, (None, []))
    is_sure = best is not None and not best.is_by_numbers and 2 * best.match.size > best.keys.count
    if matrix is not None and (is_sure or reading.transpose):
        notes += matrix_notes
        return matrix
    table_notes: list[Message] = []
    table = None
    down = None
    if not reading.transpose:
        try:
            table = plain.read(grid, reading, list(sheet.keys), table_notes)
        except InputError:
            if matrix is None:
                raise
        if table is not None and proof_of_order(table, sheet):
            notes += table_notes
            return table
        down = None if table is None else find_join(table, sheet)
    if matrix is not None and best is not None and (down is None or _is_better(best, down[1])):
        notes += matrix_notes
        return matrix
    if table is None or down is None:
        body, names = below(grid, None, reading, [])
        raise sheet.no_match(f"the columns {listed(names, 8)}, and rows that begin {listed(body.column(0)[:3])}")
    if down[1].match.rivals is not None:
        for note in long.suggestion(table):
            raise InputError(note)
    notes += table_notes
    return table


def _across(grid: Grid, reading: Reading, sheet: Sheet) -> Iterator[tuple[Join, FeatureRows, list[Message]]]:
    """The readings as a matrix whose header matches the sheet. Some programs write several rows of headers."""
    first = first_full_row(grid, reading)
    headers = [first]
    if first != STORED and not reading.header:
        window = Window(grid)
        further = range(first + 1, min(first + _MOST_HEADERS, len(window.text) - 1))
        headers += [row for row in further if 2 * (window.is_word[row] & window.numeric).sum() > window.numeric.sum()]
    for header in headers:
        notes: list[Message] = []
        with suppress(InputError):  # the reading with samples in rows says what is wrong with the file
            matrix = FeatureRows(*below(grid, header, reading, notes))
            join = sheet.join(Names(list(candidates(matrix, reading.block).values())))
            if join is not None:
                yield join, matrix, notes


def _is_better(across: Join, down: Join) -> bool:
    """Whether the header matches the sheet better than the rows do. A near tie is refused."""
    best = best_joins([across, down])
    if len(best) == 1:
        return best[0] is across
    shares = [join.match.size / join.names.count for join in (across, down)]
    if max(shares) < 1.5 * min(shares):
        text = "Both the table's header and its rows match the sample sheet, so it is unclear where the samples are."
        remedy = "If features are in rows, {pass} {@transpose=True}; otherwise give the features other names."
        raise InputError(Note("ambiguous_orientation", text, remedy, answers=[Option("transpose", True)]))
    return shares[0] > shares[1]
