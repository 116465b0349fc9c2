"""How results belong together: a study, its reruns and the uses of its model. And the runs that gave no result."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from lvqkit.api import InputError
from lvqkit.app.drafts import STUDY, Draft
from lvqkit.app.result_folders import ResultFolder, folders_in
from lvqkit.app.workspace import Workspace


@dataclass(frozen=True)
class History:
    """All results of a workspace, the newest first."""

    folders: list[ResultFolder]

    def model_of(self, folder: ResultFolder) -> ResultFolder | None:
        """The result whose model a validation, a recalibration or some predictions used; None if that is gone."""
        if folder.draft is None or folder.draft.model is None:
            return None
        return self.holder(folder.draft, folder.written)

    def holder(self, draft: Draft, used: datetime | None = None) -> ResultFolder | None:
        """The result that holds a draft's model. A draft without its digest means one that was there when `used`."""
        named = [folder for folder in self.folders if folder.name == draft.model]
        if draft.model_digest is None:
            return next((folder for folder in named if used is None or folder.written <= used), None)
        return next((one for one in [*named, *self.folders] if one.model_digest == draft.model_digest), None)

    def uses_of(self, study: ResultFolder) -> list[ResultFolder]:
        """The results that used this one's model."""
        return [folder for folder in self.folders if (model := self.model_of(folder)) and model.name == study.name]

    def rivals_of(self, draft: Draft) -> list[ResultFolder]:
        """The results with a model that a draft's own could be compared with: those of the same classes, and itself."""
        own = self.holder(draft)
        return [folder for folder in self.folders if own and folder.model_digest and folder.classes == own.classes]

    def other_plans(self, study: ResultFolder) -> list[ResultFolder]:
        """The other studies of the same table, and those that were made from this one or it from them."""
        others = [folder for folder in self.folders if folder.task == STUDY and folder.name != study.name]
        return [other for other in others if study.task == STUDY and _are_related(study, other)]

    @property
    def roots(self) -> list[ResultFolder]:
        """The results that stand with no other."""
        return [folder for folder in self.folders if self.model_of(folder) is None]


def _are_related(first: ResultFolder, second: ResultFolder) -> bool:
    drafts = [folder.draft or Draft() for folder in (first, second)]
    has_same_table = drafts[0].data is not None and drafts[0].data == drafts[1].data
    return has_same_table or drafts[0].parent == second.digest or drafts[1].parent == first.digest


def located(draft: Draft, workspace: Workspace, used: datetime | None = None) -> Draft:
    """A draft with the folder in which its model is now. It is refused if the model is gone."""
    if draft.model is None:
        return draft
    holder = History(folders_in(workspace)).holder(draft, used)
    if holder is None:
        raise InputError(f"The model of {draft.model} is no longer there. Restore that study, or start from another.")
    return replace(draft, model=holder.name, model_digest=holder.model_digest)


def note_attempt(workspace: Workspace, draft: Draft, reason: str | None) -> None:
    """Keep why a draft's run has no result; with None, forget it."""
    path = workspace.attempts / f"{draft.save(workspace)}.json"
    with suppress(OSError):  # the run itself says if the disk is full
        if reason is None:
            path.unlink(missing_ok=True)
        else:
            path.write_text(json.dumps(reason))


def attempts_in(workspace: Workspace) -> dict[str, tuple[Draft, str]]:
    """The runs that have no result, the latest first: for the key of each one's draft, that draft and the reason."""
    attempts = {}
    for path in sorted(workspace.attempts.glob("*.json"), key=lambda path: -path.stat().st_mtime):
        with suppress(InputError, OSError, ValueError):
            attempts[path.stem] = (Draft.load(workspace, path.stem), str(json.loads(path.read_bytes())))
    return attempts
