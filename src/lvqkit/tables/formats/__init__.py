"""From a path or a data frame to a grid. A file's format is told from its content, since names often mislead."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit, limit
from lvqkit._base.notes import Message, Note, Option
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.formats.arff import is_arff, read_arff
from lvqkit.tables.formats.delimited import read_delimited
from lvqkit.tables.formats.parquet import read_parquet
from lvqkit.tables.formats.statistical import read_statistical, statistical_format
from lvqkit.tables.formats.text import as_utf8
from lvqkit.tables.formats.workbook import read_workbook, survey, visible_sheets
from lvqkit.tables.options import Reading

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame

Source: TypeAlias = "str | os.PathLike[str] | IntoFrame"


def read_grid(
    source: Source, reading: Reading, names: Sequence[str], notes: list[Message], is_sheet: bool = False
) -> Grid:
    """`names` are columns that the table should have; they help to find its sheet."""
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
        raise InputError(
            Note(
                "r_file",
                "{path} is a file of R's own (rda, RData or rds).",
                "In R, save the table with write.csv.",
                path=path,
            )
        )
    if data.startswith(b"PAR1") and b"\0" in data:
        return read_parquet(data)
    if form := statistical_format(data):
        return read_statistical(data, form, path, reading, notes)
    data = as_utf8(data.removesuffix(b"\x1a"), reading.encoding, notes)
    if re.match(rb"\s*(<!doctype|<html|<\?xml|<table|%PDF|\[?\s*\{\s*\")", data[:200], re.IGNORECASE):
        raise InputError(
            Note(
                "no_table",
                "{path} is not a table that lvqkit reads.",
                "Save it as CSV, TSV, xlsx or Parquet.",
                path=path,
            )
        )
    if is_arff(data):
        return read_arff(data, notes)
    return read_delimited(data, reading.separator, notes)


def read_sheets(source: Source, fewest: int) -> dict[str, Grid]:
    """Of a workbook that has so many."""
    is_workbook = isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in (".xlsx", ".xlsm")
    data = _content(Path(source)) if is_workbook else b""  # type: ignore[arg-type]
    return visible_sheets(data, fewest) if data.startswith(b"PK\x03\x04") else {}


def sheet_names(path: Path) -> list[str]:
    """There are none if the file is no workbook, or one that cannot be read."""
    try:
        return list(survey(_content(path))[0]) if path.suffix.lower() in (".xlsx", ".xlsm") else []
    except InputError:
        return []


def _content(path: Path) -> bytes:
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
        raise InputError(
            Note("damaged", "{path} is a damaged or incomplete gzip file.", "Copy or download it again.", path=path)
        ) from None


def _measure_gzip(data: bytes) -> None:
    with gzip.open(io.BytesIO(data)) as file:
        chunk = file.read(2**22)
        n_attributes = len(re.findall(rb"(?im)^[ \t]*@attribute", chunk)) if is_arff(chunk) else 0
        n_rows = -n_attributes
        while chunk:
            n_rows += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n"))) if n_attributes else 0
            check_limit("LVQKIT_MAX_CELLS", n_rows * n_attributes)
            check_limit("LVQKIT_MAX_BYTES", file.tell())
            chunk = file.read(2**22)
