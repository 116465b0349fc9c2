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

_RECORD, _RESULT = ".form.json", "result.json"


@dataclass(frozen=True)
class Study:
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
        return _file(self.workspace, self.name, name)

    def next_draft(self) -> Draft:
        """To run it again with a change."""
        return self.draft or Draft.of_options(self.workspace, stored_options(self.workspace.inside(self.name)))

    def archive(self, part: str) -> bytes:
        folder, content = self.workspace.inside(self.name), io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name in sorted(path.relative_to(folder).as_posix() for path in (folder / part).rglob("[!.]*")):
                if path := self.file(name):
                    archive.write(path, f"{self.name}/{name}")
        return content.getvalue()

    def predictions(self, most: int) -> list[list[str]]:
        path = self.file(PREDICTIONS)
        rows = list(islice(csv.reader(io.StringIO(path.read_text("utf-8-sig"))), most + 1)) if path else []
        return rows and _in_words(rows, self.positive)


def _in_words(table: list[list[str]], positive: str | None) -> list[list[str]]:
    """The predictions as a reader needs them: who, the answer, its probability, and why there is none."""
    header, *rows = table
    first = header.index("prediction")
    shown = [i for i in range(first, len(header)) if header[i].startswith("probability_")]
    titles = [f"Probability of {header[i].removeprefix('probability_')}" for i in shown]
    if f"probability_{positive}" in header:
        shown, titles = [header.index(f"probability_{positive}")], [f"Risk of {positive}"]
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
    """As the calculator words it: no model is quite sure."""
    return "under 0.1%" if probability < 0.001 else "over 99.9%" if probability > 0.999 else f"{probability:.1%}"


def write_record(
    folder: Path, draft: Draft, command: str, lines: list[str], notices: list[Notice], positive: str | None
) -> None:
    main = next(path for path in (folder / _RESULT, folder / PREDICTIONS) if path.exists())
    record: dict[str, Any] = {"draft": asdict(draft), "command": command, "lines": lines, "result": _digest(main)}
    record["positive"] = positive
    record["notices"] = [[notice.text, notice.kind] for notice in notices]
    (folder / _RECORD).write_text(json.dumps(record))


def open_study(workspace: Workspace, name: str) -> Study:
    with suppress(InputError, OSError):
        recover(workspace.inside(name))
    main = None if name.startswith(".") else _file(workspace, name, _RESULT) or _file(workspace, name, PREDICTIONS)
    if main is None:
        raise InputError(f"There is no study named {name} in {workspace.root}.")
    written = datetime.fromtimestamp(main.stat().st_mtime)
    record, result = _json(_file(workspace, name, _RECORD)), _json(main)
    about = _about(result)
    with suppress(KeyError, TypeError):
        if record["result"] == _digest(main):  # or else a command has replaced the result
            notices = [Notice(text, kind) for text, kind in record.get("notices", [])]
            return Study(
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
    return Study(workspace, name, written, [str(result.get("headline", "Open it for its report."))], about, None, None)


def _about(result: dict[str, Any]) -> str:
    with suppress(KeyError, TypeError, ValueError):
        return result_in_brief(result)
    return ""


def studies_in(workspace: Workspace) -> list[Study]:
    """The newest first."""
    found = []
    for path in workspace.root.iterdir():
        with suppress(InputError, OSError):
            found.append(open_study(workspace, path.name))
    return sorted(found, key=lambda study: study.written, reverse=True)


def _file(workspace: Workspace, study: str, name: str) -> Path | None:
    with suppress(InputError, OSError):
        path = workspace.inside(study, name)
        return path if path.is_file() and path.is_relative_to(workspace.inside(study)) else None
    return None


def _json(path: Path | None) -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        return dict(json.loads(path.read_bytes())) if path else {}
    return {}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
