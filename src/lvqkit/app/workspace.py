"""The app's folder: result folders, the tables that were dropped, and a hidden one for what is unfinished."""

import hashlib
import os
import re
import shutil
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO

from lvqkit.api import InputError

_STAGE = ".running-"
_SIGNS_OF_A_RESULT = ("result.json", "predictions.csv")  # each is the last file to take its place
_PAUSES = (0.05, 0.2, 0.5, 1.0, 2.0)  # seconds, for which a virus scanner may hold new files
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")  # of Windows
_ABANDONED_AFTER = 600  # seconds, which is longer than another server takes to write a result


class Workspace:
    """The one folder in which the app reads and writes."""

    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is a file. Name a folder for the studies.")
        self.root = root.resolve()
        self.tables = self.inside("tables")
        self.drafts = self.inside(".lvqkit/drafts")
        self.scratch = self.inside(".lvqkit/tmp")
        self.attempts = self.inside(".lvqkit/attempts")
        self.deleted = self.inside(".lvqkit/deleted")
        for folder in (self.drafts, self.scratch, self.attempts, self.deleted):
            folder.mkdir(parents=True, exist_ok=True)

    def inside(self, *parts: str | Path) -> Path:
        """A path in the workspace; any other is refused. Every path comes from here, with its links followed."""
        with suppress(ValueError, OSError, RuntimeError):
            path = self.root.joinpath(*parts).resolve()
            if path.is_relative_to(self.root):
                return path
        raise InputError(f"{os.path.join(*parts)} is not in {self.root}, and the app reads only there.")

    def holds(self, path: Path) -> bool:
        """Whether a path is that of a file in the workspace."""
        with suppress(InputError):
            return self.inside(path).is_file()
        return False

    def relative(self, path: Path) -> str:
        """A path in the workspace, as text that counts from its root."""
        return self.inside(path).relative_to(self.root).as_posix()

    def store(self, name: str, content: IO[bytes], beside: str | None = None) -> str:
        """Store an upload, and return its relative path.

        Unless it goes `beside` another file, its folder is named after its content, so that no table replaces another.
        """
        digest = hashlib.file_digest(content, "sha256").hexdigest()[:12]  # type: ignore[call-overload]
        folder = self.tables / digest if beside is None else self.inside(beside).parent
        path = self.inside(folder, safe_name(name))
        if not path.exists():
            content.seek(0)
            with tempfile.TemporaryDirectory(dir=self.scratch) as scratch:
                with Path(scratch, "upload").open("wb") as copy:
                    shutil.copyfileobj(content, copy)
                folder.mkdir(parents=True, exist_ok=True)
                Path(copy.name).replace(path)
        return self.relative(path)

    def stage(self, run: str) -> Path:
        """Where a result is written. It lies beside the studies, so that its plan's paths hold after it is renamed."""
        return self.root / f"{_STAGE}{run}"

    def publish(self, stage: Path, title: str) -> str:
        """Give a finished result a name of its own. If that fails, the result stays where it is."""
        stem = safe_name(title)[:80]
        name = next(f"{stem}-{n}" for n in count(1) if self._is_free(f"{stem}-{n}"))
        for pause in _PAUSES:
            with suppress(OSError):
                return stage.rename(self.root / name).name
            time.sleep(pause)
        try:
            return stage.rename(self.root / name).name
        except OSError:
            # What holds a file open seldom keeps it from being read.
            shutil.copytree(stage, self.root / name)
        shutil.rmtree(stage, ignore_errors=True)
        return name

    def _is_free(self, name: str) -> bool:
        """Whether no study has this name, nor had it before it was deleted."""
        return not any(os.path.lexists(folder / name) for folder in (self.root, self.deleted))

    def delete(self, name: str) -> None:
        """Move a result among the deleted ones, from where it can be restored."""
        free = next(one for one in (name, f"{name}-{time.time_ns()}") if not os.path.lexists(self.deleted / one))
        (self.root / name).rename(self.deleted / free)

    def deleted_names(self) -> list[str]:
        return sorted(path.name for path in self.deleted.iterdir() if not path.name.startswith("."))

    def restore(self, name: str) -> str:
        """Bring a deleted result back, and return the name of its folder."""
        if name not in self.deleted_names():
            raise InputError(f"No deleted study is named {name}.")
        if os.path.lexists(self.root / name):
            return self.publish(self.deleted / name, name)
        return (self.deleted / name).rename(self.root / name).name

    def clear_up(self) -> None:
        """Publish the whole results that a power cut or a failed rename has left, and remove the rest."""
        for path in (*self.root.glob(_STAGE + "*"), *self.scratch.iterdir()):
            if path.parent == self.root and any((path / name).is_file() for name in _SIGNS_OF_A_RESULT):
                with suppress(OSError):
                    self.publish(path, "recovered")
            elif time.time() - path.lstat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(path, ignore_errors=True)


def safe_name(name: str) -> str:
    """A name that any system takes for a plain file's. The end is kept, since that says what the file is."""
    last = re.split(r"[/\\]", name)[-1]
    plain = re.sub(r"[^\w.()+ -]", "_", last)
    plain = plain.encode()[-120:].decode(errors="ignore")
    plain = plain.strip(". -") or "table"
    return "_" + plain if _DEVICES.match(plain) else plain
