"""The result folders in the workspace, whether the app or the command wrote them."""

import csv
import hashlib
import io
import json
import zipfile
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from lvqkit.api import InputError, Notice, recover
from lvqkit.api.planning import stored_options
from lvqkit.api.preview import result_in_brief
from lvqkit.app.drafts import Draft
from lvqkit.app.worker import PREDICTIONS
from lvqkit.app.workspace import Workspace

_RECORD = ".form.json"  # what the app knows of a result that it made
_RESULT = "result.json"


@dataclass(frozen=True)
class ResultFolder:
    """A finished study, validation, recalibration or set of predictions, as the app lists it."""

    workspace: Workspace
    name: str
    written: datetime
    lines: list[str]  # the answer, with the headline first
    about: str  # what tells it from similar studies
    draft: Draft | None  # if the app made it
    command: str | None
    notices: list[Notice] = field(default_factory=list)  # of predictions, which have no report
    positive: str | None = None  # their positive class

    def file(self, name: str) -> Path | None:
        """The path of one of the folder's files; None if it has no such file."""
        return _file(self.workspace, self.name, name)

    def next_draft(self) -> Draft:
        """The draft from which to run it again with a change."""
        return self.draft or Draft.of_options(self.workspace, stored_options(self.workspace.inside(self.name)))

    def archive(self, part: str) -> bytes:
        """A zip file of a subfolder or, if `part` is empty, of the whole folder. Hidden files are left out."""
        folder = self.workspace.inside(self.name)
        names = sorted(path.relative_to(folder).as_posix() for path in (folder / part).rglob("[!.]*"))
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name in names:
                path = self.file(name)
                if path is not None:
                    archive.write(path, f"{self.name}/{name}")
        return content.getvalue()

    def predictions(self, most: int) -> list[list[str]]:
        """The header and the first rows of the folder's predictions, for a page; empty if it has none."""
        path = self.file(PREDICTIONS)
        if path is None:
            return []
        reader = csv.reader(io.StringIO(path.read_text("utf-8-sig")))
        table = list(islice(reader, most + 1))
        return _in_words(table, self.positive) if table else []


def _in_words(table: list[list[str]], positive: str | None) -> list[list[str]]:
    """The predictions as a reader needs them: who, the answer, its probability, and why there is none."""
    header, *rows = table
    first = header.index("prediction")
    shown = [i for i in range(first, len(header)) if header[i].startswith("probability_")]
    titles = [f"Probability of {header[i].removeprefix('probability_')}" for i in shown]
    if f"probability_{positive}" in header:
        shown = [header.index(f"probability_{positive}")]
        titles = [f"Risk of {positive}"]
    lines = [[*header[:first], "Result", *titles, "Why there is no call"]]
    for row in rows:
        call = row[first]
        if call and positive is not None:
            is_positive = positive in (call, call.removeprefix("'"))  # a CSV marks text that looks like a formula
            call = f"Test {'positive' if is_positive else 'negative'}: {call}"
        risks = [_percent(float(row[i])) if row[i] else "" for i in shown]
        lines.append([*row[:first], call or "No call", *risks, row[header.index("reason", first)]])
    return lines if any(line[-1] for line in lines[1:]) else [line[:-1] for line in lines]


def _percent(probability: float) -> str:
    """A probability as the calculator words it, never as 0% or 100%: no model is quite sure."""
    if probability < 0.001:
        return "under 0.1%"
    if probability > 0.999:
        return "over 99.9%"
    return f"{probability:.1%}"


def write_record(
    folder: Path, draft: Draft, command: str, lines: list[str], notices: list[Notice], positive: str | None
) -> None:
    """Keep a run's draft, command and answer in its folder, with a hash of the result that they are about."""
    main = next(path for path in (folder / _RESULT, folder / PREDICTIONS) if path.exists())
    record = {
        "draft": asdict(draft),
        "command": command,
        "lines": lines,
        "result": _digest(main),
        "positive": positive,
        "notices": [[notice.text, notice.kind] for notice in notices],
    }
    (folder / _RECORD).write_text(json.dumps(record))


def open_folder(workspace: Workspace, name: str) -> ResultFolder:
    """The result folder of this name. One that holds no result is refused."""
    with suppress(InputError, OSError):
        recover(workspace.inside(name))
    main = _file(workspace, name, _RESULT) or _file(workspace, name, PREDICTIONS)
    if main is None or name.startswith("."):
        raise InputError(f"There is no study named {name} in {workspace.root}.")
    written = datetime.fromtimestamp(main.stat().st_mtime)
    record = _json(_file(workspace, name, _RECORD))
    result = _json(main)
    about = _about(result)
    with suppress(KeyError, TypeError):
        if record["result"] == _digest(main):  # or else a command has replaced the result
            notices = [Notice(text, kind) for text, kind in record.get("notices", [])]
            return ResultFolder(
                workspace,
                name,
                written,
                record["lines"],
                about,
                Draft(**record["draft"]),
                record["command"],
                notices,
                record.get("positive"),
            )
    if "lvqkit" not in result:
        raise InputError(f"{name} holds no result of lvqkit.")
    headline = str(result.get("headline", "Open it for its report."))
    return ResultFolder(workspace, name, written, [headline], about, draft=None, command=None)


def _about(result: dict[str, Any]) -> str:
    """A result in a few words; empty if it has no held-out score."""
    with suppress(KeyError, TypeError, ValueError):
        return result_in_brief(result)
    return ""


def folders_in(workspace: Workspace) -> list[ResultFolder]:
    """The workspace's result folders, the newest first."""
    folders = []
    for path in workspace.root.iterdir():
        with suppress(InputError, OSError):
            folders.append(open_folder(workspace, path.name))
    return sorted(folders, key=lambda folder: folder.written, reverse=True)


def _file(workspace: Workspace, folder: str, name: str) -> Path | None:
    """The path of a file in a result folder; None if there is none, or if the name leads out of that folder."""
    with suppress(InputError, OSError):
        path = workspace.inside(folder, name)
        return path if path.is_file() and path.is_relative_to(workspace.inside(folder)) else None
    return None


def _json(path: Path | None) -> dict[str, Any]:
    """The object in a JSON file; empty if there is no file, or no such object in it."""
    with suppress(ValueError, TypeError):
        return dict(json.loads(path.read_bytes())) if path else {}
    return {}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
