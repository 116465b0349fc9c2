"""The one writer: a set of files takes its place whole, or the folder stays as it was."""

import errno
import hashlib
import json
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath

_STAGE = ".lvqkit-"  # the start of the name of the hidden folder in which files wait
_PLAN = "plan.json"  # in a stage: the moves that are under way
_ABANDONED = 600  # seconds, after which no run is still writing to a stage
_PAUSES = (0.05, 0.2, 0.5, 1.0)  # seconds, for which a virus scanner may hold a new file


def write_files(folder: Path, files: Mapping[str, bytes], replaced: Iterable[str] = ()) -> None:
    """Write files into a folder, in place of those named in `replaced`: all of them, or none.

    All files are first written to a hidden stage. Then those replaced move out, and only then the new ones in, so
    that two runs are never mixed. A failure takes every move back, and so does `recover` after a power cut.
    """
    subfolders = {(folder / name).parent for name in files}
    new_folders = [path for path in (*subfolders, folder, *folder.parents) if not path.exists()]
    stage = None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Not mkdtemp: on Windows, files would keep the private access rights of its folder.
        stage = folder / f"{_STAGE}{secrets.token_hex(6)}"
        stage.mkdir()
        _swap(folder, stage, files, list(replaced))
        shutil.rmtree(stage, ignore_errors=True)
    except BaseException as error:
        if stage is not None:
            _take_back(folder, stage)
        for path in sorted(new_folders, key=lambda path: -len(path.parts)):
            with suppress(OSError):
                path.rmdir()
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            message = f"The disk that holds {folder} is full, so nothing was written. Free some space."
            raise OSError(error.errno, message) from None
        raise


def recover(folder: Path) -> None:
    """Bring back the result that a killed run had begun to replace, and clear up after one that had finished."""
    for stage in folder.glob(f"{_STAGE}*"):
        if not stage.is_dir() or stage.is_symlink():
            continue
        is_finished = not (stage / "new0").exists() and any(stage.glob("old*"))
        is_abandoned = time.time() - stage.stat().st_mtime > _ABANDONED and (stage / "new0").exists()
        if (stage / _PLAN).exists() or is_finished or is_abandoned:
            _take_back(folder, stage)


def digest(content: bytes) -> str:
    """A short hash by which a file's content is known again."""
    return hashlib.sha256(content).hexdigest()[:24]


def _swap(folder: Path, stage: Path, files: Mapping[str, bytes], replaced: list[str]) -> None:
    """Write the new files to the stage, move the replaced ones there, and move the new ones into the folder."""
    for index, content in enumerate(files.values()):
        _write(stage / f"new{index}", content)
    if len(files) > 1:  # a single file takes its place in one step
        plan = {"old": replaced, "new": {name: digest(content) for name, content in files.items()}}
        _write(stage / _PLAN, json.dumps(plan).encode())
        for index, name in enumerate(replaced):
            _move(folder / name, stage / f"old{index}")
    for index, name in reversed(list(enumerate(files))):  # the first file is the sign of a whole result
        (folder / name).parent.mkdir(exist_ok=True)
        _move(stage / f"new{index}", folder / name)
    (stage / _PLAN).unlink(missing_ok=True)


def _move(source: Path, target: Path) -> None:
    """Move a file, in place of any other. Windows refuses that while some program has either of them open."""
    if sys.platform != "win32":
        os.replace(source, target)
        return
    for pause in (0, *_PAUSES):
        time.sleep(pause)
        with suppress(PermissionError):
            os.replace(source, target)
            return
    held = target if source.parent.name.startswith(_STAGE) else source
    message = f"{held} is read-only or open in another program, so nothing was written. Close it, and try again."
    raise PermissionError(errno.EACCES, message)


def _write(path: Path, content: bytes) -> None:
    """Write a file, and wait until it is on the disk."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # or a crash could leave the new name on an empty file


def _take_back(folder: Path, stage: Path) -> None:
    """Undo the moves of a stage's plan. The stage is removed only once the old files are out of it."""
    try:
        plan = json.loads((stage / _PLAN).read_bytes())
    except (FileNotFoundError, ValueError):  # nothing has moved yet, or all has
        plan = {"old": [], "new": {}}
    # A Windows path is anchored by either slash, and by a drive.
    if any(PureWindowsPath(name).anchor or ".." in name for name in (*plan["old"], *plan["new"])):
        return
    for index, (name, written) in enumerate(plan["new"].items()):
        staged = stage / f"new{index}"
        path = folder / name
        if not staged.exists() and path.is_file() and digest(path.read_bytes()) == written:
            _move(path, staged)
    for index, name in reversed(list(enumerate(plan["old"]))):
        if (stage / f"old{index}").exists() and not os.path.lexists(folder / name):
            _move(stage / f"old{index}", folder / name)
    shutil.rmtree(stage, ignore_errors=True)
