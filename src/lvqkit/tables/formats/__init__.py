"""From a path or a data frame to a grid. A file's format is told from its content, since names often mislead."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit, limit
from lvqkit._base.notes import Guess, Message, Note, Option
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.formats.arff import is_arff, read_arff
from lvqkit.tables.formats.delimited import read_delimited
from lvqkit.tables.formats.parquet import read_parquet
from lvqkit.tables.formats.statistical import read_statistical, statistical_format
from lvqkit.tables.formats.workbook import read_workbook, survey, visible_sheets
from lvqkit.tables.options import Reading

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame


@dataclass(frozen=True)
class WorkbookSheet:
    """One sheet of a workbook, where it stands for a file."""

    path: Path
    name: str


Source: TypeAlias = "str | os.PathLike[str] | WorkbookSheet | IntoFrame"

# A table has too few words to tell one-byte encodings apart, so only the commonest is offered.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_TOP = 100_000  # bytes that show the encoding, where no later one is above 127


def read_grid(
    source: Source, reading: Reading, names: Sequence[str], notes: list[Message], is_sheet: bool = False
) -> Grid:
    """Read the cells of a file or a data frame. `names` are columns that it should have, and help to find its sheet."""
    if isinstance(source, WorkbookSheet):
        return read_grid(source.path, replace(reading, sheet=source.name), names, notes)
    if not isinstance(source, str | os.PathLike):
        from lvqkit.tables.formats.frame import read_frame  # the commands need not wait for narwhals

        return read_frame(source, reading)
    path = Path(source)
    data = _content(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, reading, names, notes)
    # `hidden` serves both the table and its sample sheet, of which one may be no workbook.
    if reading.sheet is not None or (reading.hidden is not None and not reading.other_sources and not is_sheet):
        text = "{path} is not a workbook, so it has no sheets."
        option = Option("hidden" if reading.sheet is None else "sheet")
        raise InputError(Note("no_sheets", text, "Leave out {option}.", path=path, option=option))
    if re.match(rb"RD[XAB]\d\n|X\n\0\0\0", data) or path.suffix.lower() in (".rda", ".rdata", ".rds"):
        text = "{path} is a file of R's own (rda, RData or rds)."
        raise InputError(Note("r_file", text, "In R, save the table with write.csv.", path=path))
    if data.startswith(b"PAR1") and b"\0" in data:
        return read_parquet(data)
    if form := statistical_format(data):
        return read_statistical(data, form, path, reading, notes)
    data = _as_utf8(data.removesuffix(b"\x1a"), reading.encoding, notes)
    if re.match(rb"\s*(<!doctype|<html|<\?xml|<table|%PDF|\[?\s*\{\s*\")", data[:200], re.IGNORECASE):
        text = "{path} is not a table that lvqkit reads."
        raise InputError(Note("no_table", text, "Save it as CSV, TSV, xlsx or Parquet.", path=path))
    if is_arff(data):
        return read_arff(data, notes)
    return read_delimited(data, reading.separator, notes)


def read_sheets(source: Source, fewest: int) -> dict[str, Grid]:
    """The visible sheets of an xlsx workbook that has at least `fewest` sheets. Any other source has none."""
    is_workbook = isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in (".xlsx", ".xlsm")
    data = _content(Path(source)) if is_workbook else b""  # type: ignore[arg-type]
    return visible_sheets(data, fewest) if data.startswith(b"PK\x03\x04") else {}


def sheet_names(path: Path) -> list[str]:
    """The names of a workbook's sheets. There are none if the file is no workbook, or one that cannot be read."""
    try:
        return list(survey(_content(path))[0]) if path.suffix.lower() in (".xlsx", ".xlsm") else []
    except InputError:
        return []


def _content(path: Path) -> bytes:
    """A file's bytes, unpacked if it is a gzip file."""
    if not path.exists() or path.is_dir():
        raise InputError(Note("no_file", "There is no file {path}.", "Check the path.", path=path))
    check_limit("LVQKIT_MAX_BYTES", path.stat().st_size)
    data = path.read_bytes()
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        # No file packs by much more than 1000 to 1. One that might pass the limit is measured before it is kept.
        if 1040 * len(data) > min(limit("LVQKIT_MAX_BYTES"), 2 * limit("LVQKIT_MAX_CELLS")):
            _measure_gzip(data)
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error):
        text = "{path} is a damaged or incomplete gzip file."
        raise InputError(Note("damaged", text, "Copy or download it again.", path=path)) from None


def _measure_gzip(data: bytes) -> None:
    """Refuse a gzip file that would unpack past a limit, without keeping its content."""
    with gzip.open(io.BytesIO(data)) as file:
        chunk = file.read(2**22)
        n_attributes = len(re.findall(rb"(?im)^[ \t]*@attribute", chunk)) if is_arff(chunk) else 0
        n_rows = -n_attributes
        while chunk:
            if n_attributes:
                n_rows += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            check_limit("LVQKIT_MAX_CELLS", n_rows * n_attributes)
            check_limit("LVQKIT_MAX_BYTES", file.tell())
            chunk = file.read(2**22)


def _as_utf8(data: bytes, encoding: str | None, notes: list[Message]) -> bytes:
    """Convert a text file's bytes to UTF-8, from the given encoding or else a detected one."""
    import chardet

    name = encoding
    if not name:
        looked_at = _TOP if data.isascii() else len(data)
        name = chardet.detect(data, max_bytes=looked_at, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
        if name == "ascii":
            return data
    try:
        decoded = data.decode(name) if name else None
    except UnicodeError:
        decoded = None
    except LookupError:
        remedy = "Try utf-8, cp1252, cp1251 or shift_jis."
        option = Option("encoding", name)
        raise InputError(Note("unknown_encoding", "{option} is unknown.", remedy, option=option)) from None
    if decoded is None:
        text = "The file is not text in {tried}."
        remedy = "If it is a table, save it as CSV in UTF-8, or name its encoding with {@encoding}."
        raise InputError(Note("not_text", text, remedy, answers=[Option("encoding")], tried=name or "a known encoding"))
    if not encoding and not str(name).startswith("utf-8"):
        text = "The text is not UTF-8 and was read as {name}."
        remedy = "If names look wrong, give {@encoding}."
        notes.append(Guess("encoding", text, remedy, answers=[Option("encoding")], name=name))
    return decoded.removeprefix("\ufeff").encode()
