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

RESULT, REPORT, MODEL, FEATURES, SWEEP = "result.json", "report.html", "model.lvq", "features.csv", "sweep.csv"
HELD_OUT, PLAN = "held_out.csv", "plan.toml"
_LIST = b"\n<!-- lvqkit wrote: "
_OF_PREDICTIONS = re.compile(
    r"prediction|(probability|contribution)_.*|far_from_prototypes|imputed(_cells)?|reason|(winner|rival)(_class)?"
    r"|margin|offset",
    re.DOTALL,
)
_OWN_NAME = re.compile(r"(figures/|tables/)?\w[\w-]*\.\w+")


def write_result(folder: Path, files: Mapping[str, bytes], inputs: Iterable[Path], force: bool) -> None:
    """The report ends with a list of all files and their hashes, by which a later run knows them."""
    listed = json.dumps({name: digest(content) for name, content in files.items()}).encode()
    files = {**files, REPORT: files[REPORT] + _LIST + listed + b" -->\n"}
    write_files(folder, files, check_folder(folder, files, inputs, force))


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path], force: bool) -> list[str]:
    """Refuse if writing `names` would lose anything. Returns the earlier run's files, which the new one replaces."""
    recover(folder)
    earlier = _listed_files(folder)
    present = [name for name in names if os.path.lexists(folder / name)]
    check_inputs([folder / name for name in (*present, *earlier)], inputs)
    if foreign := [name for name in present if name not in earlier]:
        raise _foreign(folder / (REPORT if REPORT in foreign else foreign[0]))  # which vouches for the others
    check_free(folder, earlier, force)
    return earlier


def check_file(path: Path, mark: bytes, inputs: Iterable[Path], force: bool) -> None:
    """As `check_folder`, for a result of one file, which has the `mark` near its top."""
    check_inputs([path], inputs)
    is_empty = path.is_file() and not path.stat().st_size
    if os.path.lexists(path) and not is_empty and mark not in _content(path, 10**6):
        raise _foreign(path)
    check_free(path.parent, [path.name], force)


def check_unedited(path: Path, identifiers: Iterable[str]) -> None:
    """Refuse to replace predictions to which a column was added, or whose rows are not as `predict` writes them."""
    lines = io.StringIO(_content(path).decode("utf-8-sig", errors="replace"), newline="")
    header, *rows = list(csv.reader(lines)) or [[]]
    if not header:
        return
    known = {"row", *(form for name in identifiers for form in (name, f"'{name}", f"{name} (input)"))}
    added = [name for name in header if name not in known and not _OF_PREDICTIONS.fullmatch(name)]
    is_far = header.index("far_from_prototypes") if "far_from_prototypes" in header else 0
    # A spreadsheet that saves the file again writes TRUE and FALSE.
    if added or any(len(row) != len(header) or row[is_far] not in ("True", "False") for row in rows if row):
        raise _foreign(path)


def _foreign(path: Path) -> InputError:
    text = "{path} is not as an earlier run left it, so even {@force=True} will not replace it."
    return InputError(Note("foreign_file", text, "Move it, or choose another {@out} path.", path=path))


def check_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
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
    return InputError(Note("cannot_write", text, "Choose another {@out} path.", path=path))


def _content(path: Path, most: int = -1) -> bytes:
    """A run writes plain files, so a link or a folder is the user's."""
    if path.is_symlink() or not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(most)


def _listed_files(folder: Path) -> list[str]:
    """Those that are still as the report lists them."""
    page, _, rest = _content(folder / REPORT).rpartition(_LIST)
    try:
        listed = dict(json.loads(rest.rstrip().removesuffix(b"-->")))
    except (ValueError, TypeError):
        return []
    return [
        name
        for name, written in listed.items()
        if _OWN_NAME.fullmatch(name) and written == digest(page if name == REPORT else _content(folder / name))
    ]


def is_model(path: Path) -> bool:
    """By the name of the first member of its archive."""
    start = _content(path, 40)
    return start.startswith(b"PK\x03\x04") and start.endswith(b"model.json")
