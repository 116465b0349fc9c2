"""A hash of a study's data: the table with its labels, and the sample sheet."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

UNKNOWN = "none, since the data came through a pipe"


def sha256_of(data: Any, others: Iterable[Any] = ()) -> str:
    """Hash the data: for one file as `sha256sum` does, and with sheets or assays, all their hashes side by side."""
    hashes = [_hash_of_source(source) for source in (data, *others)]
    if UNKNOWN in hashes:
        return UNKNOWN
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


def _hash_of_source(source: Any) -> str:
    if not isinstance(source, Path):
        return _hash_of_frame(source)
    if not source.is_file():
        return UNKNOWN
    with source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_of_frame(frame: Any) -> str:
    from lvqkit.tables.formats.frame import collected  # the commands need not wait for narwhals

    if hasattr(frame, "iloc"):  # pandas may keep the samples' names in the index
        columns = [("", frame.index), *frame.items()]
    else:
        columns = [(column.name, column) for column in collected(frame)]
    digest = hashlib.sha256()
    for name, column in columns:
        values = np.asarray(column.to_numpy())
        digest.update(repr(name).encode())
        digest.update(values.tobytes() if values.dtype.kind in "biuf" else repr(column.to_list()).encode())
    return digest.hexdigest()
