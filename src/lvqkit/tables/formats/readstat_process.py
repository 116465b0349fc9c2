"""Run pyreadstat in a process of its own, since a damaged file can crash its C library."""

import io
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from lvqkit._base.errors import InputError
from lvqkit._base.limits import LimitError, check_limit, check_shape

# Together these allow far more time than a sound file needs.
_SECONDS = 60
_BYTES_A_SECOND = 20_000
_PAST_A_LIMIT = 3  # an exit code


class UnreadableError(Exception):
    """pyreadstat failed, crashed or did not end. The text gives the cause."""


class Variable(NamedTuple):
    """A column of a statistics program, with what its file says about it."""

    name: str
    cells: list[Any]  # None where a value is missing, or declared to be
    labels: Mapping[Any, str] = {}  # of its values
    title: str | None = None
    display_format: str | None = None
    has_missing_codes: bool = False
    is_factor: bool = False


def load(data: bytes, form: str, encoding: str | None, catalog: str | None) -> list[Variable]:
    """Read a file in a child process.

    `form` is the ending of one of pyreadstat's readers, and `catalog` the path of SAS's value labels.
    """
    try:
        process = subprocess.run(
            [sys.executable, "-P", __file__],
            input=pickle.dumps((data, form, encoding, catalog)),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            timeout=_SECONDS + len(data) / _BYTES_A_SECOND,
        )
    except subprocess.TimeoutExpired:
        raise UnreadableError("reading it does not end") from None
    if process.returncode == _PAST_A_LIMIT:
        raise LimitError(*pickle.loads(process.stdout))
    if process.returncode:
        errors = process.stderr.decode(errors="replace").strip().splitlines() if process.returncode == 1 else []
        raise UnreadableError(errors[-1].split(": ", 1)[-1].rstrip(".") if errors else "it makes the reader crash")
    return [Variable(*fields) for fields in pickle.loads(process.stdout)]


def _read(data: bytes, form: str, encoding: str | None, catalog: str | None) -> list[tuple[Any, ...]]:
    """Read the file in this process, and return the fields of each `Variable`."""
    import pyreadstat

    options: dict[str, Any] = {"output_format": "dict"}
    if encoding and form != "por":
        options["encoding"] = encoding
    read = getattr(pyreadstat, f"read_{form}")
    with_codes = {"user_missing": True} if form == "sav" else {}  # only then are SPSS's codes told
    _, header = read(io.BytesIO(data), metadataonly=True, **options, **with_codes)
    n_rows = header.number_rows or 0  # some files do not say
    check_shape(n_rows, header.number_columns)
    check_limit("LVQKIT_MAX_BYTES", n_rows * sum(header.variable_storage_width.values()))
    is_packed = form == "sas7bdat" or data.startswith(b"$FL3")
    if not header.number_columns or (not is_packed and n_rows * header.number_columns > len(data)):
        raise InputError("its size does not fit its header")
    try:
        columns, meta = read(io.BytesIO(data), **options)
    except (OverflowError, ValueError):  # a date outside the calendar; as numbers, dates are known by their format
        columns, meta = read(io.BytesIO(data), disable_datetime_conversion=True, **options)
    if len({len(column) for column in columns.values()}) != 1:
        raise InputError("its columns differ in length")
    labels = meta.variable_value_labels
    if catalog is not None:
        by_format = pyreadstat.read_sas7bcat(catalog, **options)[1].value_labels
        labels = {name: by_format[used] for name, used in meta.variable_to_label.items() if used in by_format}
    variables = []
    for name, cells in columns.items():
        cells = [None if cell == "" or cell != cell else cell for cell in cells]
        about = (labels.get(name, {}), meta.column_names_to_labels.get(name), meta.original_variable_types.get(name))
        variables.append((name or "", cells, *about, name in header.missing_ranges))
    return variables


if __name__ == "__main__":
    try:
        pickle.dump(_read(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    except LimitError as error:
        pickle.dump(error.messages, sys.stdout.buffer)
        sys.exit(_PAST_A_LIMIT)
