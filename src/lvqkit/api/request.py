"""What is asked for, and by whom."""

import hashlib
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lvqkit._base.notes import Wording, as_keyword
from lvqkit._base.options import Diagnosing, Modelling, Preparing, Running, Selecting
from lvqkit._base.reading import Columns, Design, Reading

if TYPE_CHECKING:
    from lvqkit._base.arrays import Array
    from lvqkit.parallel.tasks import Progress


@dataclass(frozen=True)
class Request:
    data: Any  # a path, a data frame or a Table
    target: Any  # a name or a position; None for a Table
    out: Path | None = None
    modelling: Modelling = field(default_factory=Modelling)
    selecting: Selecting = field(default_factory=Selecting)
    running: Running = field(default_factory=Running)
    columns: Columns = field(default_factory=Columns)
    reading: Reading = field(default_factory=Reading)
    design: Design = field(default_factory=Design)
    preparing: Preparing = field(default_factory=Preparing)
    diagnosing: Diagnosing = field(default_factory=Diagnosing)
    title: str | None = None  # for the report, in place of the file's name

    @property
    def inputs(self) -> list[Path]:
        """The files that no result may replace."""
        return [Path(one).absolute() for one in (self.data, self.reading.samples) if isinstance(one, str | os.PathLike)]

    @property
    def is_file(self) -> bool:
        return isinstance(self.data, str | os.PathLike)

    @property
    def source(self) -> str:
        return self.title or (Path(self.data).name if self.is_file else "A data frame")

    def sha256(self, values: "Array") -> str:
        if not self.is_file or not self.inputs[0].is_file():
            return hashlib.sha256(values.tobytes()).hexdigest() + " (of the values)"
        with self.inputs[0].open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def _unseen_progress() -> "AbstractContextManager[Progress]":
    return nullcontext(lambda stage, total: lambda: None)


@dataclass(frozen=True)
class Caller:
    command: str  # how to repeat the run
    wording: Wording = as_keyword
    tell: Callable[[list[str]], object] = lambda notes: None  # gets the notes that should not wait for the result
    progress: Callable[[], "AbstractContextManager[Progress]"] = _unseen_progress
    owns_process: bool = False  # and so may set up its workers
