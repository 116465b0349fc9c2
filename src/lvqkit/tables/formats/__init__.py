"""From a path or a data frame to a grid. A file's format is told from its content, since names often mislead."""

import bz2
import gzip
import io
import lzma
import mimetypes
import os
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit, check_shape, limit
from lvqkit._base.notes import Guess, Message, Note, Option
from lvqkit._base.paths import expanded
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.formats.arff import is_arff, read_arff
from lvqkit.tables.formats.delimited import read_delimited
from lvqkit.tables.formats.parquet import read_parquet
from lvqkit.tables.formats.statistical import read_statistical, statistical_format
from lvqkit.tables.formats.workbook import error_cells, read_workbook, survey, visible_sheets
from lvqkit.tables.options import Reading

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame


@dataclass(frozen=True)
class WorkbookSheet:
    """One sheet of a workbook, where it stands for a file."""

    path: Path
    name: str


Source: TypeAlias = "str | os.PathLike[str] | WorkbookSheet | IntoFrame"

# A table has too few words to tell the older encodings apart: offered more, chardet takes "Größe" for Chinese.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_TOP = 100_000  # bytes that show the encoding, where no later one is above 127
_OTHER_ENCODINGS = "such as gb18030 for Chinese, cp932 for Japanese or cp1251 for Cyrillic."
_PACKINGS: dict[bytes, Callable[..., Any]] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_R_FILE = re.compile(rb"RD[XAB]\d\r?\n|X\n\0\0\0|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n")
# In R's usual format, a data frame begins with its width, and then the type and the length of its first column.
_R_FRAME = re.compile(rb"(?s)(?:RDX\d\n)?X\n.{12,200}?\0\0\x03\x13(.{4})\0\0.[\x0a\x0d\x0e\x10](.{4})")
_EXPORTS = (
    "In Python, export a BIOM file with biom.load_table(FILE).to_dataframe(dense=True).to_csv('table.csv'), and an "
    "h5ad file with data = anndata.read_h5ad(FILE); data.to_df().join(data.obs).to_csv('table.csv')."
)


def read_grid(
    source: Source, reading: Reading, names: Sequence[str], notes: list[Message], is_sheet: bool = False
) -> Grid:
    """Read the cells of a file or a data frame. `names` are columns that it should have, and help to find its sheet."""
    if isinstance(source, WorkbookSheet):
        return read_grid(source.path, replace(reading, sheet=source.name), names, notes)
    if not isinstance(source, str | os.PathLike):
        from lvqkit.tables.formats.frame import read_frame  # the commands need not wait for narwhals

        return read_frame(source, reading)
    path = expanded(source)
    data = _content(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, reading, names, notes)
    is_of_r = bool(_R_FILE.match(data))
    # `hidden` and `encoding` serve both the table and its sample sheet, of which one may have no use for them.
    is_alone = not reading.other_sources and not is_sheet
    if (reading.sheet is not None and not is_of_r) or (reading.hidden is not None and is_alone):
        text = "{path} is not a workbook, so it has no sheets."
        option = Option("hidden" if reading.sheet is None else "sheet")
        raise InputError(Note("no_sheets", text, "Leave out {option}.", path=path, option=option))
    if is_of_r:
        _check_r_frame(data)
        from lvqkit.tables.formats.r_objects import read_r  # rdata imports pandas

        return read_r(data, reading, names, notes)
    if data.startswith(b"\x89HDF") or (data.startswith(b"{") and b"Biological Observation Matrix" in data):
        what = "BIOM as JSON" if data.startswith(b"{") else "an HDF5 file, as h5ad and BIOM 2 are"
        raise InputError(Note("no_table", "{path} is {what}, which is not read.", _EXPORTS, path=path, what=what))
    if data.startswith(b"PAR1") and b"\0" in data:
        return read_parquet(data)
    if form := statistical_format(data):
        return read_statistical(data, form, path, reading, notes)
    if b"\0" in data[:_TOP] and (mimetypes.guess_type(path)[0] or "").startswith("image/"):
        raise InputError(Note("no_table", "{path} is a picture, not a table.", "Give the table's own file.", path=path))
    data = _as_utf8(data.removesuffix(b"\x1a"), reading.encoding, is_alone, notes)
    if re.match(rb"\s*(<!doctype|<html|<\?xml|<table|%PDF|\[?\s*\{\s*\")", data[:200], re.IGNORECASE):
        text = "{path} is not a table that lvqkit reads."
        raise InputError(Note("no_table", text, "Save it as CSV, TSV, xlsx or Parquet.", path=path))
    if is_arff(data):
        return read_arff(data, notes)
    grid = read_delimited(data, reading.separator, notes)
    notes += error_cells(grid, reading) if b"#" in data else ()
    return grid


def read_sheets(source: Source, fewest: int) -> dict[str, Grid]:
    """The visible sheets of an xlsx workbook that has at least `fewest` sheets. Any other source has none."""
    is_workbook = isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in (".xlsx", ".xlsm")
    data = _content(expanded(source)) if is_workbook else b""  # type: ignore[arg-type]
    return visible_sheets(data, fewest) if data.startswith(b"PK\x03\x04") else {}


def sheet_names(path: Path) -> list[str]:
    """The names of a workbook's sheets. There are none if the file is no workbook, or one that cannot be read."""
    try:
        return list(survey(_content(path))[0]) if path.suffix.lower() in (".xlsx", ".xlsm") else []
    except InputError:
        return []


def _content(path: Path) -> bytes:
    """A file's bytes, unpacked if it is a gzip, bzip2 or xz file."""
    if not path.exists() or path.is_dir():
        raise InputError(Note("no_file", "There is no file {path}.", "Check the path.", path=path))
    check_limit("LVQKIT_MAX_BYTES", path.stat().st_size)
    data = path.read_bytes()
    unpack = next((unpack for start, unpack in _PACKINGS.items() if re.match(start, data)), None)
    if unpack is None:
        return data
    try:
        # gzip packs by little more than 1000 to 1. A file that might pass the limit is measured before it is kept.
        if unpack is not gzip.open or 1040 * len(data) > min(limit("LVQKIT_MAX_BYTES"), 2 * limit("LVQKIT_MAX_CELLS")):
            _measure(unpack(io.BytesIO(data)))
        with unpack(io.BytesIO(data)) as file:
            return file.read()
    except (OSError, EOFError, zlib.error, lzma.LZMAError):
        text = "{path} is a damaged or incomplete gzip, bzip2 or xz file."
        raise InputError(Note("damaged", text, "Copy or download it again.", path=path)) from None


def _check_r_frame(top: bytes) -> None:
    """Refuse an R file that begins with too large a data frame, which would take long to parse."""
    if sizes := _R_FRAME.match(top):
        check_shape(int.from_bytes(sizes[2]), int.from_bytes(sizes[1]))


def _measure(file: io.BufferedIOBase) -> None:
    """Refuse a packed file that would unpack past a limit, without keeping its content."""
    with file:
        chunk = file.read(2**22)
        _check_r_frame(chunk)
        n_attributes = len(re.findall(rb"(?im)^[ \t]*@attribute", chunk)) if is_arff(chunk) else 0
        n_rows = -n_attributes
        while chunk:
            if n_attributes:
                n_rows += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            check_limit("LVQKIT_MAX_CELLS", n_rows * n_attributes)
            check_limit("LVQKIT_MAX_BYTES", file.tell())
            chunk = file.read(2**22)


def _as_utf8(data: bytes, encoding: str | None, is_alone: bool, notes: list[Message]) -> bytes:
    """Convert a text file's bytes to UTF-8, from the given encoding or else a detected one."""
    import chardet

    looked_at = _TOP if data.isascii() else len(data)
    detected = chardet.detect(data, max_bytes=looked_at, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if detected == "ascii" and not encoding:
        return data
    # Of several files, the encoding was not given for one that is in Unicode.
    name = detected if not encoding or (not is_alone and str(detected).startswith("utf")) else encoding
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
        remedy = "If it is a table, save it as CSV in UTF-8, or {pass} {@encoding}, " + _OTHER_ENCODINGS
        raise InputError(Note("not_text", text, remedy, answers=[Option("encoding")], tried=name or "a known encoding"))
    if not encoding and not str(name).startswith("utf-8"):
        text = "The text is not UTF-8 and was read as {name}."
        remedy = "If names look wrong, give {@encoding}, " + _OTHER_ENCODINGS
        notes.append(Guess("encoding", text, remedy, answers=[Option("encoding")], name=name))
    return decoded.removeprefix("\ufeff").encode()
