"""What the XML of an xlsx workbook tells beyond the cells' values, and before they are loaded."""

import posixpath
import zipfile
from collections import defaultdict
from functools import cache
from xml.etree import ElementTree
from xml.parsers import expat

from lvqkit._base.limits import check_limit, limit

_YES = ("1", "true")
_CELL_BYTES = 20  # about the least that a filled cell takes


class SheetSurvey:
    """One sheet's size, hidden and merged cells, and formulas. Rows and columns count from 1.

    The sheet is streamed, since a tree of its cells would fill the memory.
    """

    def __init__(self, archive: zipfile.ZipFile, member: str, string_sizes: list[int]) -> None:
        self.n_rows = self.n_columns = 0
        self.first_column = 2**31
        self.hidden_rows: list[int] = []
        self.hidden_columns: list[range] = []
        self.merged: list[tuple[int, range]] = []  # the column and the rows of each cell that spans several
        self.without_result: dict[int, list[int]] = defaultdict(list)  # for each column, the rows of such formulas
        self.zero_result: dict[int, list[int]] = defaultdict(list)
        self.with_other_result: set[int] = set()
        self.errors: dict[tuple[int, int], str] = {}  # by row and column
        self._string_sizes = string_sizes
        self._size = archive.getinfo(member).file_size
        self._row = self._column = self._text_bytes = 0
        self._type = ""
        self._has_formula = False
        self._in_value = False
        self._value: str | None = None
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.buffer_text = True
        with archive.open(member) as file:
            while chunk := file.read(2**18):
                parser.Parse(chunk)
                # A sheet is loaded as a full rectangle, and with a copy of a shared text in each of its cells.
                check_limit("LVQKIT_MAX_SHEET_CELLS", self.n_rows * self.n_columns)
                check_limit("LVQKIT_MAX_BYTES", self._text_bytes)
        parser.Parse(b"", True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = _local(tag)
        if tag == "c":
            if place := attributes.get("r"):
                self._row, self._column = _position(place)
            else:
                self._column += 1
            self._type = attributes.get("t", "n")
            self._has_formula = False
            self._value = None
        elif tag in ("v", "t"):
            self._in_value = True
            self._value = self._value or ""
        elif tag == "f":
            self._has_formula = True
        elif tag == "row":
            self._row = int(attributes.get("r", self._row + 1))
            self._column = 0
            if attributes.get("hidden") in _YES:
                self.hidden_rows.append(self._row)
        elif tag == "col" and attributes.get("hidden") in _YES:
            self.hidden_columns.append(range(int(attributes.get("min", 1)), int(attributes.get("max", 1)) + 1))
        elif tag == "mergeCell":
            first, _, last = attributes.get("ref", "").partition(":")
            row, column = _position(first)
            if last and row < _position(last)[0]:
                self.merged.append((column, range(row, _position(last)[0] + 1)))
        elif tag == "dimension" and self._size > _CELL_BYTES * limit("LVQKIT_MAX_SHEET_CELLS"):
            # It also spans cells that only have a format, so it is believed only where counting would take minutes.
            n_rows, n_columns = _position(attributes.get("ref", "A1").rpartition(":")[2])
            check_limit("LVQKIT_MAX_SHEET_CELLS", n_rows * n_columns)

    def _text(self, text: str) -> None:
        if self._in_value and not self._value:
            self._value = text

    def _end(self, tag: str) -> None:
        self._in_value = False
        if _local(tag) != "c":
            return
        row = self._row
        column = self._column
        value = self._value
        if value is not None:
            self.n_rows = max(self.n_rows, row)
            self.n_columns = max(self.n_columns, column)
        if value:
            self.first_column = min(self.first_column, column)
            if self._type == "s" and int(value) < len(self._string_sizes):
                self._text_bytes += self._string_sizes[int(value)]
            if self._type == "e":
                self.errors[row, column] = value
        if not self._has_formula:
            return
        if value is None or (not value and self._type != "str"):  # an empty text is a result
            self.without_result[column].append(row)
        elif value in ("0", "0.0") and self._type in ("n", "str"):
            self.zero_result[column].append(row)
        else:
            self.with_other_result.add(column)


def survey_sheets(archive: zipfile.ZipFile) -> tuple[dict[str, SheetSurvey], bool]:
    """The sheets by name, and whether the writer left the calculation of formulas to whoever opens the workbook."""
    members = {member.lower().replace("\\", "/"): member for member in archive.namelist()}
    if "xl/workbook.xml" not in members:  # another kind of zipped workbook
        return {}, False
    book = ElementTree.XML(archive.read(members["xl/workbook.xml"]))
    links = ElementTree.XML(archive.read(members["xl/_rels/workbook.xml.rels"]))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
    sizes = _string_sizes(archive, members.get("xl/sharedstrings.xml"))
    sheets = {}
    for entry in book.iterfind("{*}sheets/{*}sheet"):
        target = next((targets.get(value, "") for key, value in entry.items() if key.endswith("}id")), "")
        member = members.get(posixpath.normpath(target).lstrip("/").lower().replace("xl/xl/", "xl/"))
        if member:
            sheets[entry.get("name", "")] = SheetSurvey(archive, member, sizes)
    return sheets, any(settings.get("fullCalcOnLoad") in _YES for settings in book.iterfind("{*}calcPr"))


def _string_sizes(archive: zipfile.ZipFile, member: str | None) -> list[int]:
    """The size in bytes of each of the workbook's shared texts."""
    sizes = []
    if member is not None:
        with archive.open(member) as file:
            for _, element in ElementTree.iterparse(file):
                if element.tag.rpartition("}")[2] == "si":
                    sizes.append(len("".join(element.itertext()).encode()))
                    element.clear()
    return sizes


def _local(tag: str) -> str:
    """A tag without its namespace's prefix."""
    return tag if len(tag) == 1 else tag.rpartition(":")[2]


def _position(place: str) -> tuple[int, int]:
    """The row and the column of a cell's name, such as B12."""
    letters = place.rstrip("0123456789")
    return int(place[len(letters) :] or 0), _column_number(letters)


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters.replace("$", "").upper())))


def cell_name(row: int, column: int) -> str:
    """The name that a spreadsheet gives a cell, such as B12."""
    letters = ""
    while column > 0:
        column, letter = divmod(column - 1, 26)
        letters = chr(65 + letter) + letters
    return f"{letters}{row}"
