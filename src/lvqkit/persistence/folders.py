"""Result folders: which of their files an earlier run wrote, and so may be replaced."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note
from lvqkit.persistence.writer import digest, recover, write_files

RESULT = "result.json"
REPORT = "report.html"
MODEL = "model.lvq"
FEATURES = "features.csv"
SWEEP = "sweep.csv"
HELD_OUT = "held_out.csv"
PLAN = "plan.toml"
_LIST = b"\n<!-- lvqkit wrote: "  # opens the list of files at the end of a report
_PREDICTION_COLUMN = re.compile(
    r"prediction|(probability|contribution)_.*|far_from_prototypes|imputed(_cells)?|reason|(winner|rival)(_class)?"
    r"|margin|offset|risk(_group)?|horizon|prediction_(low|high)|linear_predictor",
    re.DOTALL,
)
_RESULT_FILE_NAME = re.compile(r"(figures/|tables/)?\w[\w-]*\.\w+")


def write_result(folder: Path, files: Mapping[str, bytes], inputs: Iterable[Path], force: bool) -> None:
    """Write a result folder. Its report ends with a list of all files and hashes, by which a later run knows them."""
    listed = json.dumps({name: digest(content) for name, content in files.items()}).encode()
    files = {**files, REPORT: files[REPORT] + _LIST + listed + b" -->\n"}
    replaced = check_folder(folder, files, inputs, force)
    write_files(folder, files, replaced)


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path], force: bool) -> list[str]:
    """Refuse if writing `names` would lose anything. Returns the earlier run's files, which the new one replaces."""
    recover(folder)
    earlier = _listed_files(folder)
    present = [name for name in names if os.path.lexists(folder / name)]
    check_inputs([folder / name for name in (*present, *earlier)], inputs)
    foreign = [name for name in present if name not in earlier]
    if foreign:
        raise _foreign(folder / (REPORT if REPORT in foreign else foreign[0]))  # which vouches for the others
    check_free(folder, earlier, force)
    return earlier


def check_file(path: Path, mark: bytes, inputs: Iterable[Path], force: bool) -> None:
    """Refuse if writing a result of one file would lose anything. An earlier run's file has `mark` near its top."""
    check_inputs([path], inputs)
    is_empty = path.is_file() and not path.stat().st_size
    if os.path.lexists(path) and not is_empty and mark not in _content(path, 10**6):
        raise _foreign(path)
    check_free(path.parent, [path.name], force)


def check_unedited(path: Path, identifiers: Iterable[str]) -> None:
    """Refuse to replace predictions to which a column was added, or whose rows are not as `predict` writes them."""
    text = _content(path).decode("utf-8-sig", errors="replace")
    lines = list(csv.reader(io.StringIO(text, newline="")))
    if not lines or not lines[0]:
        return
    header, *rows = lines
    known = {"row", *(form for name in identifiers for form in (name, f"'{name}", f"{name} (input)"))}
    added = [name for name in header if name not in known and not _PREDICTION_COLUMN.fullmatch(name)]
    far_column = header.index("far_from_prototypes") if "far_from_prototypes" in header else 0
    # A spreadsheet that saves the file again writes TRUE and FALSE.
    has_edited_row = any(len(row) != len(header) or row[far_column] not in ("True", "False") for row in rows if row)
    if added or has_edited_row:
        raise _foreign(path)


def _foreign(path: Path) -> InputError:
    """The error for a file that no run wrote, or that was changed since."""
    text = "{path} is not as an earlier run left it, so even {@force=True} will not replace it."
    return InputError(Note("foreign_file", text, "Move it, or choose another {@out} path.", path=path))


def check_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is the same file as one of the inputs."""
    read = [path for path in inputs if path.exists()]
    for path in outputs:
        if path.exists() and any(path.samefile(source) for source in read):
            raise _refusal("{path} is one of the inputs, and the result would replace it.", path)


def check_free(folder: Path, names: Iterable[str], force: bool) -> None:
    """Refuse before any work is done, if the result could not be written or would replace another."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise _refusal("{path} is a file, so it cannot hold the result.", existing)
    if not os.access(existing, os.W_OK):
        raise _refusal("There is no permission to write in {path}.", existing)
    taken = [name for name in names if (folder / name).exists()]
    if taken and not force:
        raise _refusal("{path} exists already, and only {@force=True} replaces it.", folder / taken[0])


def _refusal(text: str, path: Path) -> InputError:
    """The error for a path that cannot take the result."""
    return InputError(Note("cannot_write", text, "Choose another {@out} path.", path=path))


def _content(path: Path, most: int = -1) -> bytes:
    """Up to `most` bytes of a plain file. A run writes no links or folders, so those are the user's and give none."""
    if path.is_symlink() or not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(most)


def _listed_files(folder: Path) -> list[str]:
    """The files that the folder's report lists, and that still have the hash it gives them."""
    page, _, ending = _content(folder / REPORT).rpartition(_LIST)
    try:
        listed = dict(json.loads(ending.rstrip().removesuffix(b"-->")))
    except (ValueError, TypeError):
        return []
    unchanged = []
    for name, written in listed.items():
        if not _RESULT_FILE_NAME.fullmatch(name):
            continue
        content = page if name == REPORT else _content(folder / name)
        if digest(content) == written:
            unchanged.append(name)
    return unchanged


def is_model(path: Path) -> bool:
    """Whether a file is a model file: a zip archive whose first member is named model.json."""
    start = _content(path, 40)
    return start.startswith(b"PK\x03\x04") and start.endswith(b"model.json")
