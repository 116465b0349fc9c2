"""Weka's ARFF. SciPy's reader refuses string attributes and accented levels, and cannot say which row is at fault."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit, check_shape
from lvqkit._base.notes import Message, Note, Question, counted, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import MISSING

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|""|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
# A quote counts only where a value begins, and the sign in 50% begins no comment.
_VALUE_IN_QUOTES = rf"(?<![^\s,{{])(?:{_QUOTED})"
_BEFORE_COMMENT = re.compile(rf"(?:{_VALUE_IN_QUOTES}|[^%]|(?<=\d)%(?=[,\t}}]|$))*+")
_WEIGHT = re.compile(r"(?<=[\s,}])\{\s*([-+.\deE]+)\s*\}$")
# Weka parts values at any run of commas and blanks. The first two also allow empty cells and unquoted spaces.
_SEPARATORS = [re.compile(f"{_VALUE_IN_QUOTES}|({marks})") for marks in (",", r",\s*|\t *,?", r"[,\s]+")]
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str | None
    levels: list[str]


def is_arff(data: bytes) -> bool:
    return bool(re.search(rb"(?:^|[\r\n])[ \t]*@relation\b", data[:200_000], re.IGNORECASE))


def read_arff(data: bytes, notes: list[Message]) -> Grid:
    """Read an ARFF file, dense or sparse, from its bytes in UTF-8."""
    numbered = enumerate(map(str.strip, io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")), 1)
    attributes, n_above = _header(numbered)
    check_shape(max(data.count(b"\n"), data.count(b"\r")) - n_above, len(attributes))
    records = []
    lines = []
    n_weighted = 0
    for number, line in numbered:
        line = _uncommented(line)
        if not line:
            continue
        check_limit("LVQKIT_MAX_COLUMNS", line.count(","))
        weight = _WEIGHT.search(line) if line.endswith("}") else None
        if weight:
            line = line[: weight.start()].rstrip().removesuffix(",").rstrip()
            if not re.fullmatch(r"1(\.0*)?", weight[1]):
                n_weighted += 1
        read_row = _sparse_row if line.startswith("{") else _dense_row
        records.append(read_row(line, number, attributes))
        lines.append(number)
    if n_weighted:
        text = "The file gives a weight to {rows}, and a study counts each row once."
        remedy = "Remove the weights, or fit a classifier in Python with them as sample_weight."
        notes.append(Question("row_weights", text, remedy, rows=counted(n_weighted, "row")))
    notes += _undeclared_levels(records, lines, attributes)
    grid = Grid.of_records([[attribute.name for attribute in attributes], *records], [0, *lines])
    declared = {i: attribute.kind for i, attribute in enumerate(attributes) if attribute.kind}
    return replace(grid.take(slice(1, None)), names=grid.row(0).to_list(), declared=declared, is_typed=True)


def _header(numbered: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], int]:
    """The attributes, and the number of the line that says @data."""
    attributes: list[_Attribute] = []
    for number, line in numbered:
        if line.lower().startswith("@data") and attributes:
            return attributes, number
        match = _ATTRIBUTE.match(line)
        if not match:
            continue
        name = _unquoted(match[1])
        declared = _uncommented(match[2])
        if declared.lower().startswith("relational"):
            raise InputError(f"The attribute {quoted(name)} holds a table in each row. Flatten the file in Weka.")
        if declared.startswith("{"):
            parts = [declared]
            while "}" not in parts[-1] and (more := next(numbered, None)):  # a long list goes on below
                parts.append(_uncommented(more[1]))
            inner = " ".join(parts)[1:].rpartition("}")[0].strip()
            levels = _split(inner, _SEPARATORS[0 if "," in inner else -1])
            attributes.append(_Attribute(name, kinds.CATEGORY, [*map(_unquoted, levels)]))
        else:
            attributes.append(_Attribute(name, kinds.DATE if declared.lower().startswith("date") else None, []))
        check_limit("LVQKIT_MAX_COLUMNS", len(attributes))
    raise InputError("The ARFF file has no @data line below its @attribute lines. Check that it was saved whole.")


def _dense_row(line: str, number: int, attributes: list[_Attribute]) -> list[str]:
    """The cells of a row that lists every value."""
    if "'" not in line and '"' not in line and "\t" not in line:
        cells = line.split(",")
        if len(cells) == len(attributes):
            return [cell if "?" not in cell else _value(cell.strip()) for cell in cells]
    counts: list[int] = []
    for separator in _SEPARATORS[1:]:
        cells = _split(line.rstrip(", ") if counts else line, separator)
        if len(cells) == len(attributes):
            return [*map(_value, cells)]
        counts.append(len(cells))
    raise InputError(
        f"Row {number} has {counted(counts[0], 'cell')} for {len(attributes)} attributes. Mend it: write ? for a "
        "missing value, and put quotes around text that holds a comma or a %."
    )


def _sparse_row(line: str, number: int, attributes: list[_Attribute]) -> list[str]:
    """The cells of a row such as {0 1.5, 3 b}. What it leaves out is zero or the first level, and not missing."""
    cells = [attribute.levels[0] if attribute.levels else "0" for attribute in attributes]
    for entry in filter(None, _split(line[1:-1], _SEPARATORS[0])):
        match = re.fullmatch(r"([0-9]{1,9})\s+(.+)", entry)
        if not match or int(match[1]) >= len(cells) or not line.endswith("}"):
            raise InputError(f"Row {number} is sparse, but {quoted(entry)} is no column and value in braces. Mend it.")
        cells[int(match[1])] = _value(match[2])
    return cells


def _undeclared_levels(records: list[list[str]], lines: list[int], attributes: list[_Attribute]) -> Iterator[Message]:
    """Warn of values that are not among their attribute's levels, which Weka refuses.

    A missing value that is written as NA would become a level, so it is emptied in `records`.
    """
    examples: dict[str, tuple[int, str]] = {}
    for i, attribute in enumerate(attributes):
        if not attribute.levels:
            continue
        known = {"", *attribute.levels}
        for record, line in zip(records, lines, strict=True):
            cell = record[i].strip()
            if cell in known:
                continue
            if cell.lower() in MISSING:
                record[i] = ""
            else:
                examples.setdefault(attribute.name, (line, cell))
    if examples:
        row, cell = next(iter(examples.values()))
        yield Note(
            "undeclared_level",
            "Some values of {names} are not among the declared levels, such as {cell} in row {row}.",
            "They are read as further levels; correct what is a slip.",
            columns=examples,
            warning=True,
            names=listed(examples),
            cell=quoted(cell),
            row=row,
        )


def _uncommented(line: str) -> str:
    match = _BEFORE_COMMENT.match(line) if "%" in line else None
    return match[0].rstrip() if match else line


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    """Split the text at the separators that are outside quotes."""
    cuts = [0, *(end for match in separator.finditer(text) if match[1] for end in match.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def _value(cell: str) -> str:
    return "" if cell == "?" else _unquoted(cell)


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] != cell[-1] or cell[0] not in "'\"":
        return cell
    inner = cell[1:-1].replace('""', '"') if cell[0] == '"' else cell[1:-1]
    return re.sub(r"\\(.)", lambda escaped: _ESCAPES.get(escaped[1], escaped[1]), inner).strip()
