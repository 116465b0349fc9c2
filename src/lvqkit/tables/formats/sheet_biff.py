"""What an xls workbook tells beyond the cells' values: its hidden rows and columns, and its merged cells."""

import io
import struct
from dataclasses import dataclass

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note


@dataclass(frozen=True)
class Formatting:
    """Of one sheet. Rows and columns count from 1."""

    first_column: int  # that holds a value
    hidden_rows: list[int]
    hidden_columns: list[range]
    merged: list[tuple[int, range]]  # the column and the rows of each cell that spans several


def read_formatting(data: bytes, name: str) -> Formatting:
    import xlrd

    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
        sheet = book.sheet_by_name(name)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, AssertionError, LookupError, ValueError):
        text = "It cannot be seen whether this xls workbook hides rows or merges cells."
        raise InputError(Note("old_workbook", text, "Save it as xlsx.")) from None
    empty = {xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK}
    filled = (column for column in range(sheet.ncols) if not empty.issuperset(sheet.col_types(column)))
    return Formatting(
        first_column=next(filled, 0) + 1,
        hidden_rows=[row + 1 for row, info in sheet.rowinfo_map.items() if info.hidden],
        hidden_columns=[range(column + 1, column + 2) for column, info in sheet.colinfo_map.items() if info.hidden],
        merged=[(left + 1, range(top + 1, end + 1)) for top, end, left, _ in sheet.merged_cells if end > top + 1],
    )
