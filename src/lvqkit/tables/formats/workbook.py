"""Excel workbooks."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import numpy as np
import polars as pl

from lvqkit._base.errors import InputError
from lvqkit._base.limits import LimitError, check_limit, check_shape
from lvqkit._base.notes import Guess, Message, Note, Option, Question, counted, listed, quoted
from lvqkit.tables.cells.grid import Grid, stripped
from lvqkit.tables.cells.spellings import FAILED_FORMULAS, loose
from lvqkit.tables.formats.sheet_xml import SheetSurvey, cell_name, survey_sheets
from lvqkit.tables.options import Reading

_UNREADABLE = (
    "The file is not a workbook that can be read: it may be damaged, an archive, or locked by a password. "
    "Save the table again as xlsx or CSV."
)
_RECALCULATE = "Open the workbook in Excel or LibreOffice, recalculate it (Ctrl+Alt+F9 or Ctrl+Shift+F9) and save it."


class SheetRank(NamedTuple):
    """How likely a sheet is to be the one that is meant. Ranks compare field by field."""

    is_table: bool
    holds_a_name: bool
    is_visible: bool
    n_cells: int


class _Formatting(NamedTuple):
    """The hidden and merged cells of one sheet, and its errors. Rows and columns count from 1."""

    first_column: int  # that holds a value
    hidden_rows: list[int]
    hidden_columns: list[range]
    merged: list[tuple[int, range]]  # the column and the rows of each cell that spans several
    errors: dict[tuple[int, int], str]  # by row and column; they are loaded as empty cells


def read_workbook(data: bytes, reading: Reading, names: Sequence[str], notes: list[Message]) -> Grid:
    """Read the chosen sheet, or else the largest that holds one of `names`."""
    import fastexcel

    surveyed, is_uncalculated = survey(data) if data.startswith(b"PK") else ({}, False)
    try:
        book = fastexcel.read_excel(data)

        def load(name: str, dtype: str, n_rows: int | None = None) -> pl.DataFrame:
            options = {"header_row": None, "skip_rows": 0, "n_rows": n_rows, "dtypes": dtype}
            return book.load_sheet(name, **options).to_polars()  # type: ignore[call-overload]

        def rank(name: str) -> SheetRank:
            loaded = book.load_sheet(name, header_row=None, dtypes="string")
            top = Grid.of_columns(loaded.to_polars().head(100).get_columns())
            holds = not {*map(loose, names)}.isdisjoint(map(loose, stripped(top.cells).unique()))
            is_table = holds and _heads_a_table(top, names)
            return SheetRank(is_table, holds, loaded.visible == "visible", loaded.height * loaded.width)

        sheet = reading.sheet
        sheets = book.sheet_names
        if sheet is None and len(sheets) > 1:
            sheet = likeliest_sheet({name: rank(name) for name in sheets}, notes)
        name = sheet_name(0 if sheet is None else sheet, sheets)
        text = Grid.of_columns(load(name, "string").get_columns())
        exact = Grid.of_columns(load(name, "float").get_columns())
    except BaseException as error:  # a panic in Rust is no Exception, and its class cannot be imported
        if isinstance(error, fastexcel.FastExcelError | RuntimeError) or type(error).__name__ == "PanicException":
            raise InputError(_UNREADABLE) from None
        raise
    check_shape(len(text), text.width)
    if not text.width:
        return text
    # As text, numbers come rounded to nine decimals, which would turn 1e-12 into 0.
    rounded = (text.cells.cast(pl.Float64, strict=False) != exact.cells).fill_null(False)
    grid = replace(text, cells=exact.cells.cast(pl.String).zip_with(rounded, text.cells), is_typed=True)
    if name in surveyed:
        xml = surveyed[name]
        grid = _without_placeholders(grid, xml, is_uncalculated, names, notes)
        formatting = _Formatting(xml.first_column, xml.hidden_rows, xml.hidden_columns, xml.merged, xml.errors)
    elif data.startswith(b"PK"):  # another kind of zipped workbook
        return grid
    else:
        formatting = _xls_formatting(data, name)
    at = {(j - formatting.first_column) * len(grid) + i - 1: error for (i, j), error in formatting.errors.items()}
    at = {place: error for place, error in sorted(at.items()) if 0 <= place < len(grid.cells)}
    notes += error_cells(replace(grid, cells=grid.cells.clone().scatter(list(at), list(at.values()))), reading)
    grid = _with_merged_filled(grid, exact, formatting, notes)
    return _without_hidden(grid, formatting, reading.hidden, notes)


def visible_sheets(data: bytes, fewest: int) -> dict[str, Grid]:
    """The visible sheets as text. Empty for under `fewest` sheets, or for damage, which `read_workbook` reports."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        if len(book.sheet_names) < fewest:
            return {}
        survey(data)
        sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in book.sheet_names)
        visible = (sheet for sheet in sheets if sheet.visible == "visible")
        return {sheet.name: Grid.of_columns(sheet.to_polars().get_columns()) for sheet in visible}
    except fastexcel.FastExcelError:
        return {}


def _heads_a_table(top: Grid, names: Sequence[str]) -> bool:
    """Whether the names stand in a row above data, and not in a list of variables or a summary."""
    wanted = {*map(loose, names)}
    for row in range(min(len(top), 50)):
        places = [i for i, cell in enumerate(top.row(row)) if loose(cell) in wanted]
        if len(places) > max(1, len(wanted) / 2):
            return row + 1 < len(top)
        if places and len(wanted) == 1:
            below = top.column(places[0])[row + 1 :]
            below = below.filter(below != "")
            return len(below) >= 6 and below.n_unique() <= len(below) / 2
    return False


def likeliest_sheet(ranks: dict[str, SheetRank], notes: list[Message]) -> str:
    """The name of the sheet of the highest rank. The user is asked if several hold such a table."""
    best = max(ranks, key=ranks.__getitem__)
    rivals = [name for name, rank in ranks.items() if rank.is_table and rank.is_visible]
    if len(rivals) > 1:
        text = "Which sheet is the study? {names} each hold such a table."
        answers = [Option("sheet", name) for name in rivals[:12]]
        notes.append(Question("sheet", text, "Name it, as in {@sheet}.", answers=answers, names=listed(rivals, 12)))
    else:
        text = "Read the sheet {name}, not {others}."
        others = listed(name for name in ranks if name != best)
        notes.append(Guess("sheet", text, answers=[Option("sheet")], name=quoted(best), others=others))
    return best


def survey(data: bytes) -> tuple[dict[str, SheetSurvey], bool]:
    """`survey_sheets` for a workbook's bytes. It refuses one that is damaged or too large."""
    damage = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, LookupError)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_limit("LVQKIT_MAX_BYTES", sum(member.file_size for member in archive.infolist()))
            return survey_sheets(archive)
    except LimitError:
        raise
    except (*damage, ParseError, ExpatError):
        raise InputError(_UNREADABLE) from None


def _xls_formatting(data: bytes, name: str) -> _Formatting:
    """Read the formatting of a sheet of the older kind of workbook, which has no XML."""
    import xlrd

    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
        sheet = book.sheet_by_name(name)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, AssertionError, LookupError, ValueError):
        text = "It cannot be seen whether this xls workbook hides rows or merges cells."
        raise InputError(Note("old_workbook", text, "Save it as xlsx.")) from None
    empty = {xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK}
    filled = (column for column in range(sheet.ncols) if not empty.issuperset(sheet.col_types(column)))
    types = ((i, j, kind) for i in range(sheet.nrows) for j, kind in enumerate(sheet.row_types(i)))
    errors = [(i, j) for i, j, kind in types if kind == xlrd.XL_CELL_ERROR]
    return _Formatting(
        first_column=next(filled, 0) + 1,
        hidden_rows=[row + 1 for row, info in sheet.rowinfo_map.items() if info.hidden],
        hidden_columns=[range(column + 1, column + 2) for column, info in sheet.colinfo_map.items() if info.hidden],
        merged=[(left + 1, range(top + 1, end + 1)) for top, end, left, _ in sheet.merged_cells if end > top + 1],
        errors={(i + 1, j + 1): xlrd.error_text_from_code.get(sheet.cell_value(i, j), "") for i, j in errors},
    )


def sheet_name(sheet: str | int, sheets: list[str]) -> str:
    """The name of the sheet that the user gave by its name or by its index."""
    for name in sheets:
        if loose(name) == loose(str(sheet)) and not isinstance(sheet, int):
            return name
    if str(sheet).isdecimal() and int(sheet) < len(sheets):
        return sheets[int(sheet)]
    raise InputError(f"There is no sheet {sheet!r}. The file has {listed(sheets, 20)}.")


def _with_merged_filled(grid: Grid, numbers: Grid, sheet: _Formatting, notes: list[Message]) -> Grid:
    """Copy a merged cell's value, which Excel stores in its first row alone, to its other rows.

    A header of two rows, which has no number, stays as it is.
    """
    height = len(grid)
    has_number = numbers.cells.is_not_null().to_numpy().reshape(-1, height).sum(axis=0) > 0
    source = np.arange(len(grid.cells))
    filled = []
    for column, rows in sheet.merged:
        first = rows.start - 1
        place = column - sheet.first_column
        if first < height and has_number[first] and 0 <= place < grid.width:
            source[place * height + first : place * height + min(rows.stop - 1, height)] = place * height + first
            filled.append(cell_name(rows.start, column))
    if not filled:
        return grid
    text = "Each row of a merged cell has its value, as in {cell} ({count})."
    notes.append(Guess("merged_cells", text, cell=filled[0], count=counted(len(filled), "such cell")))
    return replace(grid, cells=grid.cells.gather(source))


def _without_hidden(grid: Grid, sheet: _Formatting, choice: str | None, notes: list[Message]) -> Grid:
    """Drop, keep or ask about hidden rows and columns. People also hide what is empty, and that needs no answer."""
    if not sheet.hidden_rows and not sheet.hidden_columns:
        return grid
    filled = (stripped(grid.cells) != "").to_numpy().reshape(grid.width, -1)
    rows = np.isin(grid.lines, sheet.hidden_rows) & filled.any(axis=0)
    places = np.arange(grid.width) + sheet.first_column
    columns = np.array([any(place in run for run in sheet.hidden_columns) for place in places.tolist()])
    columns &= filled.any(axis=1)
    counts = {"row": int(rows.sum()), "column": int(columns.sum())}
    what = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    if what and choice is None:
        text = "The sheet hides {what}. Do they belong to the study?"
        answers = [Option("hidden", "keep"), Option("hidden", "drop")]
        notes.append(Question("hidden", text, "{Pass} {@hidden=keep} or {@hidden=drop}.", answers=answers, what=what))
    if not what or choice != "drop":
        return grid
    notes.append(Note("hidden_cells", "Left out what the sheet hides: {what}.", what=what))
    cells = grid.cells.filter(np.repeat(~columns, len(grid)))
    return replace(grid, cells=cells, width=int((~columns).sum())).take(~rows)


def error_cells(grid: Grid, reading: Reading) -> Iterator[Message]:
    """Name each error, such as #NAME?, that the user has not called missing, and ask if a column has many."""
    errors = [error for error in FAILED_FORMULAS if error not in map(str.upper, reading.missing)]
    places = grid.cells.is_in(errors).arg_true().to_numpy()
    texts = grid.cells.gather(places).to_numpy()
    for error in dict.fromkeys(texts):
        columns, rows = np.divmod(places[texts == error], len(grid))
        tops = (grid.take(slice(50)).column(column) for column in np.unique(columns).tolist())
        names = [name for top in tops for name in top.filter(top != "")[:1]]
        kind = Question if np.bincount(columns).max() > max(4, len(grid) / 10) else Note
        text = "A formula gave {error} in {count} below {names}, such as in row {line}."
        remedy = "Mend the formula or, if those values are missing, {pass} {@missing}."
        facts: dict[str, Any] = {"error": error, "count": counted(len(rows), "cell"), "line": grid.line(rows[0])}
        facts |= {"answers": [Option("missing", error)], "columns": names, "names": listed(names)}
        yield kind("error_cells", text, remedy, warning=kind is Note, **facts)


def _without_placeholders(
    grid: Grid, sheet: SheetSurvey, is_uncalculated: bool, needed: Sequence[str], notes: list[Message]
) -> Grid:
    """Read the formulas that were never calculated as missing, and say so.

    Libraries that write formulas cannot calculate them, and store nothing or 0 as each result.
    """
    zeros = {i: rows for i, rows in sheet.zero_result.items() if is_uncalculated and i not in sheet.with_other_result}
    stale = {i: sheet.without_result.get(i, []) + zeros.get(i, []) for i in sorted({*sheet.without_result, *zeros})}
    if not stale:
        return grid
    at = [(i - sheet.first_column) * len(grid) + row - 1 for i, rows in zeros.items() for row in rows]
    grid = replace(grid, cells=grid.cells.scatter([i for i in at if 0 <= i < len(grid.cells)], None))
    tops = {i: grid.take(slice(50)).column(i - sheet.first_column) for i in stale if i >= sheet.first_column}
    wanted = {*map(loose, needed)}
    column, rows = next(iter(stale.items()))
    text = "The workbook stores no result for {count}, such as that in {cell}"
    facts: dict[str, Any] = {
        "count": counted(sum(map(len, stale.values())), "formula"),
        "cell": cell_name(min(rows), column),
    }
    if any(2 * len(stale[i]) >= len(grid) and wanted.intersection(map(loose, top)) for i, top in tops.items()):
        raise InputError(Note("formulas", text + ".", _RECALCULATE, **facts))
    names = [name for top in tops.values() for name in top.filter(top != "")[:1]]
    text += ", below {names}." if names else "."
    # A few, as in a row of totals, are gaps like any other.
    if any(len(rows) > max(4, len(grid) / 10) for rows in stale.values()):
        notes.append(Question("formulas", text, _RECALCULATE, columns=names, names=listed(names), **facts))
    else:
        text += " They are read as missing."
        notes.append(Note("formulas", text, _RECALCULATE, columns=names, warning=True, names=listed(names), **facts))
    return grid
