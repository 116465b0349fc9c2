"""The data frames and matrices in R's rda and rds files.

rdata parses the file. Its conversion is not used, since that drops labels and all but one of the columns of one name.
"""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from rdata.conversion import convert_char
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectInfo, RObjectType, parse_data

from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_shape
from lvqkit._base.notes import Message, Note, Option
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.formats.readstat_process import Variable
from lvqkit.tables.formats.statistical import grid_of
from lvqkit.tables.formats.workbook import SheetRank, likeliest_sheet, sheet_name
from lvqkit.tables.options import Reading

_EXPORT = "In R, make the table a data frame, and save it alone with saveRDS or write.csv."


def _sequence(state: RObject) -> tuple[RObjectInfo, range]:
    """A sequence such as 1:1e9 as a range, which takes no memory before the limits are checked."""
    length, start, step = map(int, state.value)
    return state.info, range(start, start + length * step, step)


# Numbers that R has yet to turn into text stay numbers, for the same reason.
_UNEXPANDED = {**DEFAULT_ALTREP_MAP, b"compact_intseq": _sequence, b"compact_realseq": _sequence}
_UNEXPANDED |= dict.fromkeys([b"deferred_string", b"wrap_list"], DEFAULT_ALTREP_MAP[b"wrap_real"])


def read_r(data: bytes, reading: Reading, names: Sequence[str], notes: list[Message]) -> Grid:
    """Read the table that `sheet` names, or else the one that has a column of these `names`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = parse_data(data, altrep_constructor_dict=_UNEXPANDED)
            objects = _Objects(reading.encoding or parsed.extra.encoding or "utf-8")
            saved = objects.pairs(parsed.object) or {"": parsed.object}
            tables = {name or "table": table for pair in saved.items() for name, table in objects.tables(*pair)}
            headers = {name: objects.header(table) for name, table in tables.items()}
            variables = objects.variables(tables[_chosen(headers, reading.sheet, names, notes)])
    except (InputError, MemoryError):
        raise
    except Exception:  # rdata has no error of its own
        text = "The R file is damaged, or holds an object that cannot be read."
        raise InputError(Note("unreadable_file", text, _EXPORT)) from None
    return grid_of(variables, reading, notes)


def _chosen(headers: dict[str, list[str]], sheet: str | int | None, names: Sequence[str], notes: list[Message]) -> str:
    """The name of the table to read. The user is asked unless just one has a column of these `names`."""
    if not headers:
        raise InputError(Note("no_table", "The R file holds no data frame or matrix.", _EXPORT))
    if sheet is not None or len(headers) == 1:
        return sheet_name(sheet or 0, list(headers))
    wanted = set(map(loose, names))
    holding = [name for name, header in headers.items() if wanted.intersection(map(loose, header))] or list(headers)
    ranks = {name: SheetRank(name in holding, True, True, len(header)) for name, header in headers.items()}
    return likeliest_sheet(ranks, notes)


class _Objects:
    """Reads the parsed objects of one file, whose text is in this encoding unless it is marked."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    def cells(self, vector: RObject | None) -> list[Any]:
        """A vector's elements, with None for NA."""
        if vector is None or vector.value is None:
            return []
        if vector.info.type is not RObjectType.STR:
            cells = vector.value.tolist() if isinstance(vector.value, np.ndarray) else vector.value
            return [None if cell != cell else cell for cell in cells]
        return list(map(self._text, vector.value))

    def _text(self, text: RObject) -> str | None:
        decoded = convert_char(text, default_encoding=self.encoding)
        if isinstance(decoded, bytes):
            cause = "The R file's text is not in {tried}."
            remedy = "Name its encoding with {@encoding}, such as cp1252."
            raise InputError(Note("not_text", cause, remedy, answers=[Option("encoding")], tried=self.encoding))
        return decoded

    def names(self, vector: RObject | None) -> list[str]:
        """A vector's elements as text."""
        return [f"{cell:.15g}" if isinstance(cell, int | float) else cell or "" for cell in self.cells(vector)]

    def pairs(self, pairlist: RObject | None) -> dict[str, RObject]:
        """The elements of a pairlist by name: the objects of an rda file, or the attributes of an object."""
        pairs = {}
        while pairlist is not None and pairlist.info.type is RObjectType.LIST and pairlist.tag is not None:
            symbol = pairlist.tag.referenced_object or pairlist.tag
            pairs[str(self._text(symbol.value))], pairlist = pairlist.value
        return pairs

    def tables(self, name: str, node: RObject) -> Iterator[tuple[str, RObject]]:
        """The object if it is a data frame or a matrix, or else those in it if it is a plain list."""
        attributes = self.pairs(node.attributes)
        classes = self.names(attributes.get("class"))
        if "data.frame" in classes or ("dim" in attributes and len(attributes["dim"].value) == 2):
            yield name, node
        elif node.info.type is RObjectType.VEC and not classes:
            names = self.names(attributes.get("names")) or [""] * len(node.value)
            for place, (inner, element) in enumerate(zip(names, node.value, strict=True), 1):
                yield from self.tables(f"{name}${inner or place}".removeprefix("$"), element)

    def header(self, table: RObject) -> list[str]:
        """The names of the columns of a data frame or a matrix, if they have any."""
        attributes = self.pairs(table.attributes)
        check_shape(0, int(attributes["dim"].value[-1]) if "dim" in attributes else 0)
        return self.names(attributes["dimnames"].value[1] if "dimnames" in attributes else attributes.get("names"))

    def variables(self, table: RObject) -> list[Variable]:
        """A table's columns, after its row names if those are text, as write.csv has them."""
        attributes = self.pairs(table.attributes)
        if "dim" in attributes:
            n_rows = int(attributes["dim"].value[0])
            row_names = attributes["dimnames"].value[0] if "dimnames" in attributes else None
            columns = [("", table)]
        else:
            row_names = attributes["row.names"]
            is_counted = len(row_names.value) == 2 and np.ma.is_masked(row_names.value)  # stored as NA and the count
            n_rows = abs(int(row_names.value[1])) if is_counted else len(row_names.value)
            row_names = row_names if row_names.info.type is RObjectType.STR else None
            columns = list(zip(self.header(table), table.value, strict=True))
        if not n_rows or not columns:
            raise InputError(Note("no_values", "The table in the R file is empty.", "Check how it was made."))
        check_shape(n_rows, sum(max(1, len(column.value) // n_rows) for _, column in columns))
        variables = [Variable("", names)] if (names := self.names(row_names)) else []
        variables += (variable for name, column in columns for variable in self._columns(name, column, n_rows))
        if any(len(variable.cells) != n_rows for variable in variables):
            raise ValueError("the columns differ in length")
        return variables

    def _columns(self, name: str, vector: RObject, n_rows: int) -> list[Variable]:
        """A vector as a column, or a matrix as several. Factors, dates and haven's labels are respected."""
        attributes = self.pairs(vector.attributes)
        classes = self.names(attributes.get("class"))
        if vector.info.type is RObjectType.VEC:
            return [Variable(name, [()] * n_rows)]  # which is left out, as a frame's lists are
        cells = self.cells(vector)
        if "factor" in classes:
            levels = dict(enumerate(self.names(attributes["levels"]), 1))
            cells = [None if cell is None else levels[cell] for cell in cells]
        elif "integer64" in classes:  # whose bits are stored as those of a float
            cells = np.ma.masked_equal(vector.value.view(np.int64), -(2**63)).tolist()
        elif "Date" in classes or "POSIXct" in classes:
            dates = np.array(cells, dtype=float).astype("datetime64[D]" if "Date" in classes else "datetime64[s]")
            cells = [None if np.isnat(date) else date for date in dates]
        if codes := self.cells(attributes.get("na_values")):
            cells = [None if cell in codes else cell for cell in cells]
        if ends := self.cells(attributes.get("na_range")):
            cells = [None if cell is None or ends[0] <= cell <= ends[1] else cell for cell in cells]
        if len(cells) > n_rows or not name:
            header = self.header(vector) or [f"V{place + 1}" for place in range(len(cells) // n_rows)]
            names = [f"{name}.{inner}" if name else inner for inner in header]
            return [Variable(inner, cells[i * n_rows : (i + 1) * n_rows]) for i, inner in enumerate(names)]
        coded = attributes.get("labels")
        labels = dict(zip(self.cells(coded), self.header(coded), strict=False)) if coded else {}
        title = " ".join(self.names(attributes.get("label")))
        return [Variable(name, cells, labels, title, is_factor="factor" in classes)]
