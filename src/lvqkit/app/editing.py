"""From a posted form to the next draft. A control counts only if it differs from what the page showed.

What a changed option does to the others is not decided here, but by the plan's editor.
"""

import json
import re
from dataclasses import replace
from pathlib import Path

from starlette.datastructures import FormData, UploadFile

from lvqkit.api import InputError
from lvqkit.api.planning import form_editor
from lvqkit.api.preview import assays_of_model
from lvqkit.app.drafts import ASSAY, FILE_OPTIONS, NO, OPTIONS, STUDY, Draft, Texts, value_of
from lvqkit.app.workspace import Workspace

ROLES = {
    "keep": "Feature",
    "clinical": "Clinical feature",
    "adjust": "Adjust for it",
    "drop": "Leave out",
    "allow_confounder": "Leave out, and do not adjust",
    "target": "Outcome",
    "time": "Follow-up time",
    "groups": "Subject",
    "centre": "Centre",
    "divide_by": "Divide by it",
    "categorical": "Categories",
}
_EDITORS = {task: form_editor(options, value_of, is_study=task == STUDY) for task, options in OPTIONS.items()}


def role_of(draft: Draft, column: str) -> str:
    """The role that the user has given a column, or an empty text. `keep` is shown only if it has no other."""
    roles = [role for role in ROLES if column in draft.values.get(role, ())]
    roles.sort(key=lambda role: role == "keep")
    return roles[0] if roles else ""


def aim_of(draft: Draft) -> str:
    """The aim that the form shows as chosen: all, panel or features."""
    if draft.values.get("select") == [NO]:
        return "all"
    return "panel" if "panel" in draft.values else "features"


def uses_of(draft: Draft, path: str, workspace: Workspace) -> list[str]:
    """What a file can be for. A study names an assay after its file, and a model has names already."""
    if draft.task != STUDY:
        assays = assays_of_model(workspace.inside(str(draft.model)))
        return ["data", "samples", *(ASSAY + name for name in assays)]
    use = draft.files.get(path, "")
    as_assay = use if use.startswith(ASSAY) else ASSAY + _assay_name(path)
    return [*FILE_OPTIONS, as_assay]


def _assay_name(path: str) -> str:
    """A file's name up to its first dot, without the signs that an assay's name cannot hold."""
    stem = Path(path).name.lstrip(".").partition(".")[0]
    return re.sub("[:=]", " ", stem).strip() or "assay"


def edited(shown: Draft, form: FormData, workspace: Workspace) -> Draft:
    """The draft that follows the one that was shown. Uploads are stored in the workspace."""
    draft = _with_options(shown, replaced=_changed_controls(shown, form))
    for column, role in zip(_posted(form, "column"), _posted(form, "role"), strict=False):
        if role != role_of(shown, column) and role in ("", *ROLES):
            draft = _with_role(draft, column, role)
    if form.get("aim", aim_of(shown)) != aim_of(shown):
        draft = _with_aim(draft, str(form["aim"]))
    for path, use in zip(shown.files, _posted(form, "use"), strict=False):
        if use != shown.files[path]:
            draft = _with_use(draft, path, use if use in uses_of(shown, path, workspace) else "")
    if "answer" in form:
        draft = _answered(draft, str(form["answer"]))
    if "against" in form:
        draft = replace(draft, against=str(form["against"]) or None)
    uploads = [upload for upload in form.getlist("files") if isinstance(upload, UploadFile) and upload.filename]
    return _with_uploads(draft, uploads, workspace)


def _posted(form: FormData, name: str) -> list[str]:
    return [str(value) for value in form.getlist(name)]


def _changed_controls(shown: Draft, form: FormData) -> Texts:
    """The texts of the options whose controls differ from what was shown."""
    changes = {}
    for name in shown.options:
        texts = [text.strip() or text for text in _posted(form, name) if text]  # a space alone may be a separator
        if name in form and texts != shown.values.get(name, []):
            changes[name] = texts
    return changes


def _with_options(draft: Draft, replaced: Texts | None = None, added: Texts | None = None) -> Draft:
    return replace(draft, values=_EDITORS[draft.task].edited(draft.values, replaced, added))


def _with_role(draft: Draft, column: str, role: str) -> Draft:
    """The draft after a choice in a column's list of roles, which shows one role and so stands for all of them."""
    withdrawn = {}
    for name in ROLES:
        columns = draft.values.get(name, [])
        if name != role and column in columns:
            withdrawn[name] = [other for other in columns if other != column]
    added = {role: [column]} if role in draft.options else {}
    return _with_options(draft, withdrawn, added)


def _with_aim(draft: Draft, aim: str) -> Draft:
    """The draft with the two options that an aim stands for. Only a study has one."""
    if draft.task != STUDY:
        return draft
    panel = draft.values.get("panel", ["auto"]) if aim == "panel" else []
    select = [NO] if aim == "all" else []
    return _with_options(draft, replaced={"panel": panel, "select": select})


def _answered(draft: Draft, answer: str) -> Draft:
    """The draft after a message's button was pressed, which posts an option's name and its texts as a JSON list."""
    try:
        name, *texts = map(str, json.loads(answer))
        return _with_options(draft, added={name: texts})
    except (ValueError, TypeError, KeyError):
        raise InputError("That is no answer to this form. Load the page again.") from None


def _with_use(draft: Draft, path: str, use: str) -> Draft:
    """The draft with a new use for a file. A new table makes the old one a sample sheet; no use removes the file."""
    files = dict(draft.files)
    if use in FILE_OPTIONS and not FILE_OPTIONS[use].is_repeated:
        files |= {other: "samples" for other in files if files[other] == use}
    files[path] = use
    sheets = [other for other in files if files[other] == "samples"]
    if use.startswith(ASSAY) and "data" not in files.values() and sheets:  # the sheet is then the table
        files[sheets[0]] = "data"
    draft = replace(draft, files={other: files[other] for other in files if files[other]})
    assays = [name for name, _ in draft.assays]
    return replace(draft, values=_EDITORS[draft.task].for_assays(draft.values, assays))


def _with_uploads(draft: Draft, uploads: list[UploadFile], workspace: Workspace) -> Draft:
    """Store the uploads, and guess what each is for. SAS looks for its catalogue of labels beside the table."""
    catalogues = [upload for upload in uploads if str(upload.filename).lower().endswith(".sas7bcat")]
    tables = [upload for upload in uploads if upload not in catalogues]
    tables.sort(key=lambda upload: -(upload.size or 0))
    paths = [workspace.store(str(upload.filename), upload.file) for upload in tables]
    for path in paths:
        use = _guessed_use(draft, path, paths, workspace)
        draft = replace(draft, files=draft.files | {path: draft.files.get(path, use)})
    if draft.data:
        for catalogue in catalogues:
            workspace.store("formats.sas7bcat", catalogue.file, beside=draft.data)
    return draft


def _guessed_use(draft: Draft, path: str, paths: list[str], workspace: Workspace) -> str:
    """What one of the `paths` is for, which were uploaded together and are listed with the largest first.

    The largest is the table, unless there is one. Three or more are assays, and the smallest is their sheet.
    """
    is_study = draft.task == STUDY
    are_many = len(paths) >= 3
    assay_uses = [use for use in uses_of(draft, path, workspace) if use.startswith(ASSAY)]
    named_uses = [use for use in assay_uses if use.removeprefix(ASSAY).casefold() in _assay_name(path).casefold()]
    are_assays = draft.assays or (are_many and not draft.data) or not is_study
    is_sheet = not draft.data and path == paths[-1]
    if are_assays and named_uses and not (is_study and is_sheet):
        return max(named_uses, key=len)
    is_further_sheet = assay_uses and not is_study and not is_sheet and are_many
    return "samples" if draft.data or is_further_sheet else "data"
