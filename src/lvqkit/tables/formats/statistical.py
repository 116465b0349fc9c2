"""The files of SPSS, Stata and SAS."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_shape
from lvqkit._base.notes import Message, Note, Option, Question, counted, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import for_column
from lvqkit.tables.cells.typed_columns import TypedColumns
from lvqkit.tables.checks.missing_codes import IF_MISSING, is_answered
from lvqkit.tables.formats.readstat_process import UnreadableError, Variable, load
from lvqkit.tables.options import Reading

# How a file begins, for the ending of each of pyreadstat's readers.
_SIGNATURES = {
    "sav": rb"\$FL[23]@\(#\)",
    "por": rb".{40}ASCII SPSS PORT FILE|.{400,480}SPSSPORT",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*",
}
_PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}
# A date is a number with a display format, and pyreadstat converts only the commonest.
_DATE_FORMAT = re.compile(
    r"%-?(t[cCdwmqhyb]|d).*|([AEJS]?DATE(TIME|AMPM)?|[QW]K?YR|MOYR|YMDHMS|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?"
    r"|MONYY|YYMON|JULIAN|WEEKDAT[EX]|WORDDAT[EX]|DTDATE|NLDAT\w+|EURDF\w+|(E|B|IS)8601\w+|YEAR|D?TIME|HHMM|TOD)[\d.]*"
)
_SAYS_MISSING = re.compile(
    r"(?i)not (meas|done|avail|known|rec|appl|test|ask)|missing|unknown|refus|no (answer|data|resp)|^n/?a$|fehl|t know"
)
_LABELLED_SHARE = 0.75  # of a column's values; a scale has labels only at its ends and its middle

Labels = Mapping[Any, str]


def statistical_format(data: bytes) -> str | None:
    """The ending of pyreadstat's reader for this file, or None if it is of no such program."""
    return next((name for name, start in _SIGNATURES.items() if re.match(start, data[:500], re.DOTALL)), None)


def grid_of(variables: Sequence[Variable], reading: Reading, notes: list[Message]) -> Grid:
    """The grid of these columns. One of which most values have a label is a category."""
    n_rows = len(variables[0].cells)
    check_shape(n_rows, len(variables))
    columns = TypedColumns([variable.name for variable in variables], n_rows)
    labelled = []
    partly_labelled = {}
    for place, variable in enumerate(variables):
        name = variable.name
        column = variable.cells
        if variable.labels:
            column = _without_codes(column, for_column(reading, name).missing)
        present = set(column) - {None} if variable.labels else set()
        used = {code: str(label).strip() for code, label in variable.labels.items() if code in present and label}
        if used and len(used) >= _LABELLED_SHARE * len(present):
            levels = _levels(used)
            columns.put_objects(place, [levels.get(cell, cell) for cell in column])
            columns.declare_category(place)
            labelled.append(name)
            continue
        columns.put_objects(place, column)
        if used:
            partly_labelled[name] = used
            notes += _labelled_codes(name, used, present, reading)
        if variable.is_factor:
            columns.declare_category(place)
        elif place not in columns.texts and _DATE_FORMAT.fullmatch(variable.display_format or ""):
            columns.declare_category(place)
            columns.declared[place] = kinds.DATE
    notes += _label_notes(labelled, partly_labelled)
    if coded := [variable.name for variable in variables if variable.has_missing_codes]:
        text = "The codes that the file declares as missing are read so, in {names}."
        notes.append(Note("declared_missing", text, columns=coded, names=listed(coded, 12)))
    return replace(columns.grid(), titles={variable.name: variable.title for variable in variables if variable.title})


def read_statistical(data: bytes, form: str, path: Path, reading: Reading, notes: list[Message]) -> Grid:
    """Read such a file with its value labels, or refuse it with the cause."""
    # SAS keeps value labels in a file of their own.
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")) if form == "sas7bdat" else ()
    catalog = next((str(file) for file in beside if file.is_file()), None)
    if catalog:
        notes.append(Note("label_catalog", "Value labels are looked up in {path}.", path=Path(catalog)))
    try:
        return grid_of(load(data, form, reading.encoding, catalog), reading, notes)
    except UnreadableError as error:
        cause = str(error)
    remedy = "If it is damaged, copy or save it again; if its text is at fault, give {@encoding}."
    text = "The {program} file cannot be read. {cause}."
    facts: dict[str, Any] = {"program": _PROGRAMS[form], "cause": cause[:1].upper() + cause[1:]}
    raise InputError(Note("unreadable_file", text, remedy, answers=[Option("encoding")], **facts))


def _without_codes(column: list[Any], missing: tuple[str, ...]) -> list[Any]:
    """Put None for the user's own missing codes, which could not be found once they are labels."""
    codes = {cell for cell in set(column) if _code(cell) in missing or str(cell) in missing}
    return [None if cell in codes else cell for cell in column]


def _code(cell: object) -> str:
    return str(cell).removesuffix(".0")


def _levels(labels: Labels) -> dict[Any, str]:
    """The level for each code: its label, and the code too where several share a label."""
    counts = Counter(labels.values())
    return {code: label if counts[label] == 1 else f"{label} ({_code(code)})" for code, label in labels.items()}


def _labelled_codes(name: str, labels: dict[Any, str], present: set[Any], reading: Reading) -> Iterator[Message]:
    """Ask about a measurement's labelled codes that may mean missing: the label says so, or they lie far out."""
    values = [value for value in present if value not in labels and isinstance(value, int | float)]
    for code, label in labels.items():
        if not values or not isinstance(code, int | float) or is_answered(_code(code), reading):
            continue
        spread = max(values) - min(values)
        is_near = min(values) - spread - 2 <= code <= max(values) + spread + 2
        if _SAYS_MISSING.search(label) or not is_near:
            text = "Is {code} in {name}, which is labelled {label}, a code for a missing value?"
            facts: dict[str, Any] = {"code": _code(code), "name": quoted(name), "label": quoted(label)}
            answers = [Option("missing", f"{name}={_code(code)}"), Option("not_missing", _code(code))]
            yield Question("labelled_code", text, IF_MISSING, columns=[name], answers=answers, **facts)


def _label_notes(labelled: list[str], partly_labelled: dict[str, dict[Any, str]]) -> Iterator[Message]:
    if labelled:
        yield Note("value_labels", "Read by their value labels: {names}.", columns=labelled, names=listed(labelled, 12))
    if partly_labelled:
        name, labels = next(iter(partly_labelled.items()))
        code = max(labels, key=lambda code: abs(code) if isinstance(code, int | float) else 0)
        text = "In {count}, only some values have a label, so the values are read and not the labels: {names}. "
        text += "In {name}, {code} is {label}."
        remedy = "If all are codes, {pass} {@categorical}."
        facts: dict[str, Any] = {"count": counted(len(partly_labelled), "column"), "names": listed(partly_labelled)}
        facts |= {"name": quoted(name), "code": _code(code), "label": quoted(labels[code])}
        yield Note("partly_labelled", text, remedy, answers=[Option("categorical")], columns=partly_labelled, **facts)
