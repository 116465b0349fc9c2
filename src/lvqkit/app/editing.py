"""From a posted form to the next draft. A control counts only if it differs from what the page showed."""

import json
import re
from dataclasses import replace
from pathlib import Path

from starlette.datastructures import FormData, UploadFile

from lvqkit.api import InputError
from lvqkit.api.preview import assays_of_model, rivals_of
from lvqkit.app.drafts import ASSAY, FILE_OPTIONS, NO, STUDY, Draft
from lvqkit.app.workspace import Workspace

ROLES = {
    "keep": "Feature",
    "clinical": "Clinical feature",
    "adjust": "Adjust for it",
    "drop": "Leave out",
    "allow_confounder": "Leave out, and do not adjust",
    "target": "Outcome",
    "groups": "Subject",
    "centre": "Centre",
    "divide_by": "Divide by it",
    "categorical": "Categories",
}
_OF_THE_TARGET = ("positive", "classes", "merge")


def role_of(draft: Draft, column: str) -> str:
    """That the user has given it."""
    return next((role for role in (*list(ROLES)[1:], "keep") if column in draft.values.get(role, ())), "")


def aim_of(draft: Draft) -> str:
    return "all" if draft.values.get("select") == [NO] else "panel" if "panel" in draft.values else "features"


def uses_of(draft: Draft, path: str, workspace: Workspace) -> list[str]:
    """What a file can be for. A study names an assay after its file, and a model has names already."""
    if draft.task != STUDY:
        return ["data", "samples", *(ASSAY + name for name in assays_of_model(workspace.inside(str(draft.model))))]
    use = draft.files.get(path, "")
    return [*FILE_OPTIONS, use if use.startswith(ASSAY) else ASSAY + _stem(path)]


def _stem(path: str) -> str:
    return re.sub("[:=]", " ", Path(path).name.lstrip(".").partition(".")[0]).strip() or "assay"


def edited(shown: Draft, form: FormData, workspace: Workspace) -> Draft:
    draft = shown
    for name in (name for name in shown.options if name in form):
        texts = [text.strip() or text for text in map(str, form.getlist(name)) if text]
        if texts != shown.values.get(name, []):
            draft = _with_option(draft, name, texts)
    for column, role in zip(map(str, form.getlist("column")), map(str, form.getlist("role")), strict=False):
        if role != role_of(shown, column) and role in ("", *ROLES):
            draft = _with_role(draft, column, role)
    if form.get("aim", aim_of(shown)) != aim_of(shown):
        draft = _with_aim(draft, str(form["aim"]))
    for path, use in zip(shown.files, map(str, form.getlist("use")), strict=False):
        if use != shown.files[path]:
            draft = _with_use(draft, path, use if use in uses_of(shown, path, workspace) else "")
    if "answer" in form:
        draft = _answered(draft, str(form["answer"]))
    if "against" in form:
        draft = replace(draft, against=str(form["against"]) or None)
    if draft.task == STUDY and draft.values.get("target") != shown.values.get("target") and "target" in shown.values:
        draft = draft.with_values(**{name: [] for name in _OF_THE_TARGET})
    uploads = [one for one in form.getlist("files") if isinstance(one, UploadFile) and one.filename]
    return _with_uploads(draft, uploads, workspace)


def _with_option(draft: Draft, name: str, texts: list[str]) -> Draft:
    """The newer choice displaces what cannot stand beside it."""
    changes = {
        rival: [column for column in draft.values[rival] if column not in texts]
        for rival in rivals_of(name)
        if rival in draft.values
    }
    if texts:
        own = draft.options[name].excludes
        changes |= {other: [] for other, one in draft.options.items() if other in own or name in one.excludes}
    if texts and name == "panel":
        changes["select"] = []
    return draft.with_values(**changes | {name: texts})


def _with_role(draft: Draft, column: str, role: str) -> Draft:
    draft = draft.with_values(**{name: [one for one in draft.values.get(name, []) if one != column] for name in ROLES})
    return _with_added(draft, role, [column]) if role in draft.options else draft


def _with_added(draft: Draft, name: str, texts: list[str]) -> Draft:
    earlier = draft.values.get(name, []) if draft.options[name].is_repeated else []
    if draft.options[name].is_by_assay:
        earlier = [text for text in draft.values.get(name, []) if _assay_in(text) not in map(_assay_in, texts)]
    return _with_option(draft, name, list(dict.fromkeys([*earlier, *texts])))


def _with_aim(draft: Draft, aim: str) -> Draft:
    panel = draft.values.get("panel", ["auto"]) if aim == "panel" else []
    return draft.with_values(panel=panel, select=[NO] if aim == "all" else [])


def _with_use(draft: Draft, path: str, use: str) -> Draft:
    """A new table makes the old one a sample sheet. No use removes the file."""
    is_single = use in FILE_OPTIONS and not FILE_OPTIONS[use].is_repeated
    files = {other: "samples" if is_single and own == use else own for other, own in draft.files.items()} | {path: use}
    sheets = [other for other, own in files.items() if own == "samples"]
    if use.startswith(ASSAY) and "data" not in files.values() and sheets:  # the sheet is then the table
        files[sheets[0]] = "data"
    draft = replace(draft, files={other: own for other, own in files.items() if own})
    names = {"", *(name for name, _ in draft.assays)}
    by_assay = {name: texts for name, texts in draft.values.items() if draft.options[name].is_by_assay}
    return draft.with_values(
        **{name: [text for text in texts if _assay_in(text) in names] for name, texts in by_assay.items()}
    )


def _assay_in(text: str) -> str:
    return text.rpartition("=")[0]


def _answered(draft: Draft, answer: str) -> Draft:
    try:
        name, *texts = map(str, json.loads(answer))
        return _with_added(draft, name, texts)
    except (ValueError, TypeError, KeyError):
        raise InputError("That is no answer to this form. Load the page again.") from None


def _with_uploads(draft: Draft, uploads: list[UploadFile], workspace: Workspace) -> Draft:
    """The largest is taken for the table, unless there is one. SAS looks for its labels beside the table."""
    catalogs = [one for one in uploads if str(one.filename).lower().endswith(".sas7bcat")]
    by_size = sorted((one for one in uploads if one not in catalogs), key=lambda one: -(one.size or 0))
    paths = [workspace.store(str(upload.filename), upload.file) for upload in by_size]
    for path in paths:
        use = _guessed_use(draft, path, paths, workspace)
        draft = replace(draft, files=draft.files | {path: draft.files.get(path, use)})
    for catalog in catalogs if draft.data else ():
        workspace.store("formats.sas7bcat", catalog.file, beside=draft.data)
    return draft


def _guessed_use(draft: Draft, path: str, paths: list[str], workspace: Workspace) -> str:
    """`paths` came together, the largest first. Three or more are assays, and the smallest is their sheet."""
    offered = [use for use in uses_of(draft, path, workspace) if use.startswith(ASSAY)]
    named = [use for use in offered if use.removeprefix(ASSAY).casefold() in _stem(path).casefold()]
    are_assays = draft.assays or (len(paths) >= 3 and not draft.data) or draft.task != STUDY
    is_sheet = not draft.data and path == paths[-1]
    if are_assays and named and (draft.task != STUDY or not is_sheet):
        return max(named, key=len)
    return "samples" if draft.data or (offered and draft.task != STUDY and not is_sheet and len(paths) > 2) else "data"
