"""The result folders in the workspace, whether the app or the command wrote them."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from lvqkit.api import InputError, Notice, recover, several
from lvqkit.api.planning import stored_options
from lvqkit.api.stored import result_figures, result_in_brief
from lvqkit.app.drafts import STUDY, Draft
from lvqkit.app.worker import PREDICTIONS
from lvqkit.app.workspace import Workspace

RESULT = "result.json"
MODEL = "model.lvq"
PLAN = "plan.toml"
TITLE = ".title"  # the name that the user has given it
_RECORD = ".form.json"  # what the app knows of a result that it made
_LONGEST_TITLE = 120


@dataclass(frozen=True)
class ResultFolder:
    """A finished study, validation, recalibration or set of predictions, as the app lists it."""

    workspace: Workspace
    name: str
    digest: str  # of its result, by which it is known
    written: datetime
    lines: list[str]  # the answer, with the headline first
    about: str  # what tells it from similar studies
    features: list[str]  # that its model uses
    classes: list[str]
    draft: Draft | None = None  # if the app made it
    notices: list[Notice] = field(default_factory=list)  # of predictions, which have no report
    positive: str | None = None  # their positive class

    @cached_property
    def title(self) -> str:
        path = self.file(TITLE)
        return (path and path.read_text("utf-8", errors="replace")[:_LONGEST_TITLE]) or self.name

    @property
    def file_stem(self) -> str:
        """Its title, as the name of a download."""
        return "-".join(re.findall(r"[\w-]+", self.title)) or self.name

    @cached_property
    def model_digest(self) -> str | None:
        path = self.file(MODEL)
        return _digest(path) if path else None

    @property
    def columns(self) -> list[str]:
        """The columns that its model uses, of which a category counts once."""
        return list(dict.fromkeys(feature.partition("=")[0] for feature in self.features))

    @property
    def task(self) -> str:
        return self.draft.task if self.draft else STUDY

    @property
    def predictions(self) -> Path | None:
        """Its file of predictions, if those are its result."""
        return None if self.file(RESULT) else self.file(PREDICTIONS)

    @cached_property
    def figures(self) -> dict[str, str]:
        """Its size and its measures, by their titles; none if its result cannot be read."""
        with suppress(KeyError, TypeError, ValueError):
            return result_figures(_json(self.file(RESULT)))
        return {}

    @cached_property
    def warnings(self) -> list[str]:
        return [str(warning) for warning in several(_json(self.file(RESULT)).get("warnings"))]

    def file(self, name: str) -> Path | None:
        """The path of one of the folder's files; None if it has no such file."""
        return _file(self.workspace, self.name, name)

    def rename(self, title: str) -> None:
        """Give it a title, or with an empty one its folder's name again. The folder stays where it is."""
        self.workspace.inside(self.name, TITLE).write_text(" ".join(title.split())[:_LONGEST_TITLE], "utf-8")

    def own_draft(self) -> Draft:
        """The draft that gave it, which for a study of the command comes from its plan."""
        return self.draft or Draft.of_options(self.workspace, stored_options(self.workspace.inside(self.name)))

    def next_draft(self) -> Draft:
        """The draft from which to run it again with a change."""
        draft = self.own_draft()
        return replace(draft, parent=self.digest, before=draft.settings)


def write_record(folder: Path, draft: Draft, lines: list[str], notices: list[Notice], positive: str | None) -> None:
    """Keep a run's draft and answer in its folder, with a hash of the result that they are about."""
    main = next(path for path in (folder / RESULT, folder / PREDICTIONS) if path.exists())
    record = {
        "draft": asdict(draft),
        "lines": lines,
        "result": _digest(main),
        "positive": positive,
        # The page gives each row's own reason for having no call.
        "notices": [[notice.text, notice.kind] for notice in notices if notice.code != "no_call"],
    }
    (folder / _RECORD).write_text(json.dumps(record))


def open_folder(workspace: Workspace, name: str) -> ResultFolder:
    """The result folder of this name. One that holds no result is refused."""
    with suppress(InputError, OSError):
        recover(workspace.inside(name))
    main = _file(workspace, name, RESULT) or _file(workspace, name, PREDICTIONS)
    if main is None or name.startswith("."):
        raise InputError(f"There is no study named {name} in {workspace.root}.")
    result = _json(main)
    written = datetime.fromtimestamp(main.stat().st_mtime)
    headline = str(result.get("headline", "Open it for its report."))
    features = [str(feature) for feature in several(result.get("short_list"))]
    classes = sorted(result.get("classes") or ())
    folder = ResultFolder(workspace, name, _digest(main), written, [headline], _about(result), features, classes)
    record = _json(_file(workspace, name, _RECORD))
    with suppress(KeyError, TypeError):
        if record["result"] == folder.digest:  # or else a command has replaced the result
            notices = [Notice(text, kind) for text, kind in record.get("notices", [])]
            draft = Draft(**record["draft"])
            return replace(folder, lines=record["lines"], draft=draft, notices=notices, positive=record.get("positive"))
    if "lvqkit" not in result:
        raise InputError(f"{name} holds no result of lvqkit.")
    return folder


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
