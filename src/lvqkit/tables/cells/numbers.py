"""Turn cells into numbers, and find those that could be read in two ways."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, quoted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import missing_spellings
from lvqkit.tables.options import Reading

_OTHER_FORMS = dict(zip("０１２３４５６７８９．，－−–\xa0\u202f\u2009’", "0123456789.,---   '", strict=True))
_LEAD = r"^[-+]?[1-9][0-9]{0,2}"
OPEN_POINT = _LEAD + r"\.[0-9]{3}$"
TWO_MARKS = Note(
    "two_marks",
    "{place}: {cell} has either a decimal mark or a thousands mark.",
    "Name the decimal mark: {@decimal=.} or {@decimal=,}",
    answers=[Option("decimal", "."), Option("decimal", ",")],
)
_STRAY_COMMA = Note(
    "stray_comma",
    "{place}: {cell} has a comma, but decimals are written with a point.",
    "Correct it, or {pass} {@decimal=,} to accept it.",
    answers=[Option("decimal", ",")],
)
_LIMIT = r"^(?:[<>≤≥]=?|\*) ?([-+]?[.,]?[0-9])"  # some readers put a star before a value beyond their range
_EXPONENT = r"([eE][-+]?[0-9]+)?$"
_WITH_UNIT = r"^([$€£¥]? ?)([-+]?[0-9][0-9.,]*)( ?[%‰]| ?[\p{L}°][\p{L}/²³^°]{0,11}|/\p{L}+| ?[$€£¥])?$"


@dataclass(frozen=True)
class Numbers:
    """A grid's cells as numbers, with what was noticed in reading them. Arrays are columns x rows."""

    values: Array  # NaN where a cell is missing or is text
    text_at: Array  # flat indices of the cells that are text, rising
    doubts: dict[int, tuple[int, Message]]  # for a column: the first row that is ambiguous, and why
    units: dict[int, str]  # for a column: what was written beside each of its numbers
    has_commas: Array  # the columns in which a decimal comma was read
    limits_at: Array  # flat indices of the cells that were read as detection limits, rising

    @cached_property
    def ends(self) -> Array:
        """Each column's least and greatest number."""
        return np.array([end.reduce(self.values, axis=1) for end in (np.fmin, np.fmax)])

    def text_rows(self, column: int) -> Array:
        return self._rows(self.text_at, column)

    def limit_rows(self, column: int) -> Array:
        return self._rows(self.limits_at, column)

    def _rows(self, at: Array, column: int) -> Array:
        """The rows of those of the flat indices `at` that lie in this column."""
        n_rows = self.values.shape[1]
        first, last = np.searchsorted(at, [column * n_rows, (column + 1) * n_rows])
        return at[first:last] - column * n_rows

    def check(self, grid: Grid, column: int, name: str) -> None:
        """Refuse a column of measurements that holds anything else."""
        text_rows = self.text_rows(column)
        is_infinite = np.isinf(self.values[column])
        if column in self.doubts:
            row, problem = self.doubts[column]
        elif len(text_rows):
            row = int(text_rows[0])
            problem = _not_a_number(grid.at(text_rows[:1], np.array(column))[0], name, len(text_rows) - 1)
        elif is_infinite.any():
            row = int(is_infinite.argmax())
            answers = [Option("missing", str(self.values[column, row]))]
            problem = Note(
                "infinite", "{place}: {cell} is infinite.", "Correct it, or {pass} {@missing}.", answers=answers
            )
        else:
            return
        raise cell_refusal(grid, row, column, name, problem)


def cell_refusal(grid: Grid, row: int, column: int, name: str, problem: Message) -> InputError:
    """The refusal of one cell. `problem` has the fields `place` and `cell`, which are filled here."""
    values = {**problem.values, "place": grid.where(row, name), "cell": quoted(grid.row(row)[column])}
    return InputError(problem.changed(values=values, columns=(name,)))


def _not_a_number(cell: str, name: str, n_more: int) -> Message:
    code = "not_a_number"
    text = "{place}: {cell} is not a number"
    remedy = "Correct it, or {pass} {@missing} to read it as missing"
    answers = [Option("missing", cell)]
    if re.match(_LIMIT, cell):
        code = "detection_limit"
        text = "{place}: {cell} is a limit, not a number"
        remedy = "{Pass} {@detection_limits=half} or {@detection_limits=limit} to read <x as half of x or as x"
        answers = [Option("detection_limits", "half"), Option("detection_limits", "limit")]
        if cell.startswith("*"):
            text = "{place}: {cell} has the mark '*' of a value at the assay's limit, and is not a number"
            remedy = "{Pass} {@detection_limits} to read *x as x"
            answers = answers[1:]
    text += " (nor are {n_more} more cells of the column)." if n_more else "."
    remedy += ", {@categorical} to read the column as categories, or {@drop}."
    answers += [Option("categorical", name), Option("drop", name)]
    return Note(code, text, remedy, answers=answers, n_more=n_more)


def read_numbers(grid: Grid, reading: Reading, doubt_points: bool = True) -> Numbers:
    """Read every cell that can be a number, with its missing codes, detection limits, units and marks.

    `doubt_points` refuses 1.225 beside 464, where nothing shows that a point is a decimal mark.
    """
    values, at = grid.floats()  # `at` has the flat indices of the cells still to be read, and `text` their text
    n_rows = len(grid)
    text = grid.at(at % n_rows, at // n_rows)
    is_present = ~text.str.to_lowercase().is_in(missing_spellings(reading, among_numbers=True)).to_numpy()
    at = at[is_present]
    text = text.filter(is_present)
    is_numeral = text.str.contains(r"^[^\p{L}]*\d").to_numpy()
    words_at = at[~is_numeral]
    at = at[is_numeral]
    text = text.filter(is_numeral)
    text = text.str.replace_many(list(_OTHER_FORMS), list(_OTHER_FORMS.values()))
    limits_at = below_at = at[:0]
    if reading.detection_limits:
        limits_at = at[text.str.contains(_LIMIT).to_numpy()]
        below_at = at[text.str.contains("^[<≤]").to_numpy()]
        text = text.str.replace(_LIMIT, "${1}")
    text, units = _without_units(text, at // n_rows, values)
    spaced = text.str.contains(_LEAD + r"([ '][0-9]{3})+([.,][0-9]+)?$")
    text = text.str.replace_all("[ ']", "").zip_with(spaced, text)
    values.flat[at] = text.cast(pl.Float64, strict=False).to_numpy()
    doubts: dict[int, tuple[int, Message]] = {}
    has_commas = np.zeros(grid.width, dtype=bool)
    marked = text.str.contains(r"^[-+0-9.]*,[0-9]|" + _LEAD + r"(\.[0-9]{3}){2,}$").any()
    if reading.decimal == "," or marked:
        is_text = np.bincount(words_at // n_rows, minlength=grid.width) > n_rows // 2
        doubts, has_commas = _settle_marks(grid, values, at, text, reading.decimal, is_text)
    if doubt_points and reading.decimal is None and not grid.is_typed and not has_commas.any():
        doubts |= _grouping_points(grid, values)
    text_at = np.sort(np.concatenate((words_at, at[np.isnan(values.flat[at])])))
    _blank_missing_codes(values, grid, reading)
    if reading.detection_limits == "half":
        values.flat[below_at[values.flat[below_at] > 0]] /= 2
    return Numbers(values, text_at, doubts, units, has_commas, limits_at)


def _blank_missing_codes(values: Array, grid: Grid, reading: Reading) -> None:
    """Put NaN in place of the numbers that the user gave as codes for a missing value."""
    codes = pl.Series(list(reading.missing), dtype=pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
    for code in codes.drop_nulls():
        values[values == code] = np.nan
        if abs(code) < 1e38:
            single = np.float32(code)  # a column of float32 holds -999.9 as -999.900024
            if float(str(single)) == code and float(single) != code:
                values[(values == float(single)) & grid.stored_numbers()] = np.nan


def _grouping_points(grid: Grid, values: Array) -> dict[int, tuple[int, Message]]:
    """The doubts about columns in which a point may be a thousands mark.

    1.225 beside 464 is more likely a thousand than one, unless some number in the file has a sure decimal point.
    """
    doubts: dict[int, tuple[int, Message]] = {}
    step = max(1, 2**16 // len(grid))
    for first in range(0, grid.width, step):
        chunk = values[first : first + step]
        fractional = np.floor(chunk) < chunk
        if not fractional.any():
            continue
        columns, rows = np.nonzero(fractional)
        if not grid.at(rows[:1000], first + columns[:1000]).str.contains(OPEN_POINT).all():
            return {}
        for column in np.unique(columns).tolist():
            has_hundreds = grid.column(first + column).str.contains(r"^-?[1-9][0-9]{2}$").any()
            is_small = fractional[column] & (np.abs(chunk[column]) < 100)
            if has_hundreds and is_small.any():
                doubts[first + column] = int(is_small.argmax()), TWO_MARKS
    return doubts


def _without_units(text: pl.Series, columns: Array, values: Array) -> tuple[pl.Series, dict[int, str]]:
    """Take off a unit such as % or mm, in columns where every number has the same one."""
    marked = text.str.contains(r"[^-+0-9.,eE ']|[0-9] ?[eE]$").to_numpy()
    if not marked.any():
        return text, {}
    parts = text.str.extract_groups(_WITH_UNIT).struct.unnest()
    unit = (parts["1"] + parts["3"].fill_null("")).str.strip_chars().fill_null("")
    sole_units = pl.DataFrame({"column": columns, "unit": unit}).unique().filter(pl.len().over("column") == 1)
    units = {column: unit for column, unit in sole_units.iter_rows() if unit and np.isnan(values[column]).all()}
    return parts["2"].zip_with(pl.Series(np.isin(columns, list(units))), text), units


def _settle_marks(
    grid: Grid, values: Array, at: Array, text: pl.Series, decimal: str | None, is_text: Array
) -> tuple[dict[int, tuple[int, Message]], Array]:
    """Read the numbers with commas into `values`. Returns the doubts, and a mask of the columns with decimal commas.

    In 1,234 and 1.234 the mark is open: it may be either kind. The rest of the column decides, and then the rest of the
    file.
    """
    n_rows = len(grid)
    plain = (np.isfinite(values) & ~grid.stored_numbers()).ravel()
    plain[at] = False
    plain_at = np.flatnonzero(plain)
    plain_text = grid.at(plain_at % n_rows, plain_at // n_rows)
    pointed = plain_text.str.contains(".", literal=True).to_numpy()
    at = np.append(at, plain_at[pointed])
    text = pl.concat([text, plain_text.filter(pointed)])
    column = at // n_rows

    def matches(pattern: str) -> Array:
        return text.str.contains(pattern).to_numpy()

    def in_column(cells: Array) -> Array:
        """For each cell, whether its column has any of these cells."""
        return (np.bincount(column[cells], minlength=grid.width) > 0)[column]

    open_comma = matches(_LEAD + r",[0-9]{3}$")
    open_point = matches(OPEN_POINT)
    comma_groups = matches(_LEAD + r"(,[0-9]{3})+(\.[0-9]+)?$") & ~open_comma
    point_groups = matches(_LEAD + r"(\.[0-9]{3})+(,[0-9]+)?$") & ~open_point
    comma = point_groups | (matches(r"^[-+]?[0-9]*,[0-9]+" + _EXPONENT) & ~open_comma)
    point = comma_groups | (matches(r"^[-+]?[0-9]*\.[0-9]*" + _EXPONENT) & ~open_point)
    any_comma = (comma & ~is_text[column]).any()
    any_point = (point & ~is_text[column]).any()
    if decimal is None:
        by_comma = in_column(comma) | (any_comma and not any_point)
        unclear_comma = open_comma & ~by_comma & ~in_column(comma_groups)
        unclear_point = open_point & by_comma & ~in_column(point_groups)
        unclear = unclear_comma | unclear_point
        conflict = comma & any_point
    else:
        by_comma = np.full(len(at), decimal == ",")
        unclear = np.zeros(len(at), dtype=bool)
        conflict = comma & (decimal == ".")
    as_comma = comma | ((open_comma | open_point) & by_comma)
    for cells, grouping in ((as_comma, "."), (~as_comma & (comma_groups | open_comma), ",")):
        cleaned = text.filter(cells).str.replace_all(grouping, "", literal=True).str.replace(",", ".", literal=True)
        values.flat[at[cells]] = cleaned.cast(pl.Float64, strict=False).to_numpy()
    doubts: dict[int, tuple[int, Message]] = {}
    for cells, problem in ((unclear, TWO_MARKS), (conflict, _STRAY_COMMA)):
        columns, first = np.unique(column[cells], return_index=True)
        doubts |= {c: (int(i % n_rows), problem) for c, i in zip(columns.tolist(), at[cells][first], strict=True)}
    return doubts, np.bincount(column[as_comma], minlength=grid.width) > 0
