"""The container of a model file: a zip of one JSON document and its arrays. Nothing in it is ever run."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit
from lvqkit.persistence.migrations import VERSION, migrated

FORMAT = "lvqkit-model"
_DOCUMENT = "model.json"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)


class ModelFileError(InputError):
    """A file is not a model that this release can open."""


def archive_bytes(document: dict[str, Any], arrays: list[Array]) -> bytes:
    """A model file that holds this document, under a heading with the format, and each array as INDEX.npy."""
    heading = {"format": FORMAT, "version": VERSION, "lvqkit": __version__}
    text = json.dumps(heading | document, allow_nan=False)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        # ZipInfo's fixed date makes equal models equal files.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text, zipfile.ZIP_DEFLATED)
        for index, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    return content.getvalue()


def read_archive(path: Path) -> tuple[dict[str, Any], list[Array]]:
    """A model file's document, in the current format, and its arrays. Raises `ModelFileError` for any other file."""
    if not path.is_file():
        raise ModelFileError(f"There is no model file {path}. Give the model.lvq that select, train or save wrote.")
    foreign = ModelFileError(f"{path} is not an lvqkit model. Give a model.lvq that select, train or save wrote.")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise foreign
        with refusing_damage(path), zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            try:
                check_limit("LVQKIT_MAX_BYTES", sum(member.file_size for member in archive.infolist()))
            except InputError as error:
                raise ModelFileError(*error.messages) from None
            document = json.loads(archive.read(_DOCUMENT)) if _DOCUMENT in names else None
            if not isinstance(document, dict) or document.get("format") != FORMAT:
                raise foreign
            if document["version"] > VERSION:
                raise ModelFileError(
                    f"{path} has format {document['version']}, from a newer lvqkit. This one reads up to {VERSION}: "
                    "upgrade it."
                )
            document = migrated(document)
            # Whole members are read, because only then does the zip's checksum get checked.
            members = (io.BytesIO(archive.read(f"{index}.npy")) for index in range(len(names) - 1))
            return document, [np.lib.format.read_array(member, allow_pickle=False) for member in members]


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    """Turn whatever error the reading of a damaged file raises into a `ModelFileError` that says so."""
    try:
        yield
    except ModelFileError:
        raise
    except (
        *_ZIP_ERRORS,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        MemoryError,
        SyntaxError,
        TokenError,
    ) as error:
        raise ModelFileError(f"{path} is damaged or incomplete. Copy it again, or train the model again.") from error
