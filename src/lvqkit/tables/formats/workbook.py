"""Excel workbooks."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import polars as pl

from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit, check_shape
from lvqkit._base.notes import Guess, Note, counted, listed, quoted
from lvqkit.tables.cells.grid import Grid, stripped
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.formats.sheet_xml import Sheet, cell_name, read_sheets

_UNREADABLE = (
    "The file is not a workbook that can be read: it may be damaged, an archive, or locked by a password. "
    "Save the table again as xlsx or CSV."
)
_RECALCULATE = "Open the workbook in Excel or LibreOffice, recalculate it (Ctrl+Alt+F9 or Ctrl+Shift+F9) and save it."


def read_workbook(data: bytes, sheet: str | int | None, names: Sequence[str], notes: list[str]) -> Grid:
    """The chosen sheet or else the largest that holds one of `names`."""
    import fastexcel

    surveyed, is_uncalculated = _survey(data) if data.startswith(b"PK") else ({}, False)
    try:
        book = fastexcel.read_excel(data)

        def load(name: str, dtype: str, n_rows: int | None = None) -> pl.DataFrame:
            options = {"header_row": None, "skip_rows": 0, "n_rows": n_rows, "dtypes": dtype}
            return book.load_sheet(name, **options).to_polars()  # type: ignore[call-overload]

        def promise(name: str) -> tuple[bool, bool, int]:
            loaded = book.load_sheet(name, header_row=None, dtypes="string")
            top = Grid.of_columns(loaded.to_polars().head(50).get_columns()).cells
            holds = not {*map(loose, names)}.isdisjoint(map(loose, stripped(top).unique()))
            return holds, loaded.visible == "visible", loaded.height * loaded.width

        sheets = book.sheet_names
        if sheet is None and len(sheets) > 1:
            sheet = max(sheets, key=promise)
            said, others = "Read the sheet {name}, not {others} ({@sheet}).", listed(s for s in sheets if s != sheet)
            notes.append(Guess("sheet", said, name=quoted(sheet), others=others))
        name = _sheet_name(0 if sheet is None else sheet, sheets)
        text, exact = (Grid.of_columns(load(name, dtype).get_columns()) for dtype in ("string", "float"))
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
    if name not in surveyed:
        return grid
    notes += _unseen_layout(surveyed[name])
    return _without_placeholders(grid, surveyed[name], is_uncalculated, names, notes)


def _survey(data: bytes) -> tuple[dict[str, Sheet], bool]:
    damage = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, LookupError)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_limit("LVQKIT_MAX_BYTES", sum(member.file_size for member in archive.infolist()))
            return read_sheets(archive)
    except (*damage, ParseError, ExpatError) as error:
        if "LVQKIT_MAX_" in str(error):
            raise
        raise InputError(_UNREADABLE) from None


def _sheet_name(sheet: str | int, sheets: list[str]) -> str:
    for name in sheets:
        if loose(name) == loose(str(sheet)) and not isinstance(sheet, int):
            return name
    if str(sheet).isdecimal() and int(sheet) < len(sheets):
        return sheets[int(sheet)]
    raise InputError(f"There is no sheet {sheet!r}. The workbook has {listed(sheets, 20)}.")


def _unseen_layout(sheet: Sheet) -> Iterator[Note]:
    """What Excel shows differently from how the cells are stored."""
    ends = (("row", "rows", sheet.n_rows), ("col", "columns", sheet.n_columns))  # people also hide the empty rest
    if what := " and ".join(word for tag, word, last in ends if sheet.hidden.get(tag, last + 1) <= last):
        text = "The sheet has hidden or filtered {what}, which are read too."
        yield Note("hidden_cells", text, "If they do not belong, delete them.", warning=True, what=what)
    if len(sheet.merged) > 2:  # fewer may be a header of two rows
        yield Note(
            "merged_cells",
            "Cells are merged over several rows, such as {cells}, and only the first row gets the value.",
            "Unmerge and fill them; if they are one subject's rows, also pass {@groups}.",
            warning=True,
            cells=list(sheet.merged.values())[-1],
        )


def _without_placeholders(
    grid: Grid, sheet: Sheet, is_uncalculated: bool, needed: Sequence[str], notes: list[str]
) -> Grid:
    """Libraries that write formulas cannot calculate them, and store nothing or 0 as each result."""
    zeros = {i: rows for i, rows in sheet.zero_result.items() if is_uncalculated and i not in sheet.with_other_result}
    stale = {i: sheet.without_result.get(i, []) + zeros.get(i, []) for i in sorted({*sheet.without_result, *zeros})}
    if not stale:
        return grid
    at = [(i - sheet.first_column) * len(grid) + row - 1 for i, rows in zeros.items() for row in rows]
    grid = replace(grid, cells=grid.cells.scatter([i for i in at if 0 <= i < len(grid.cells)], None))
    tops = {i: grid.take(slice(50)).column(i - sheet.first_column) for i in stale if i >= sheet.first_column}
    wanted, (column, rows) = {*map(loose, needed)}, next(iter(stale.items()))
    text = "The workbook stores no result for {count}, such as that in {cell}"
    facts = {"count": counted(sum(map(len, stale.values())), "formula"), "cell": cell_name(min(rows), column)}
    if any(2 * len(stale[i]) >= len(grid) and wanted.intersection(map(loose, top)) for i, top in tops.items()):
        raise InputError(Note("formulas", text + ".", _RECALCULATE, columns=(), warning=False, **facts))
    names = [name for top in tops.values() for name in top.filter(top != "")[:1]]
    text += ". They are read as missing" + ", below {names}" * bool(names) + "."
    notes.append(Note("formulas", text, _RECALCULATE, columns=names, warning=True, names=listed(names), **facts))
    return grid
