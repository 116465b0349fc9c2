"""A draft's files: adding, replacing and removing them, and what each is for."""

import re
from dataclasses import replace
from pathlib import Path

from starlette.datastructures import FormData, UploadFile

from lvqkit.api.files import ASSAY, DATA, SAMPLES, uses_by_content
from lvqkit.api.preview import assays_of_model
from lvqkit.app.drafts import FILE_OPTIONS, STUDY, Draft
from lvqkit.app.workspace import Workspace

_NAMES = "names"  # a use that only the user gives


def uploads_in(form: FormData, name: str) -> list[UploadFile]:
    """The files that were posted in one control."""
    return [upload for upload in form.getlist(name) if isinstance(upload, UploadFile) and upload.filename]


def uses_of(draft: Draft, path: str, workspace: Workspace) -> list[str]:
    """What a file can be for. A study names an assay after its file, and a model has names already."""
    if draft.task != STUDY:
        assays = assays_of_model(workspace.inside(str(draft.model)))
        return [DATA, SAMPLES, *(ASSAY + name for name in assays)]
    use = draft.files.get(path, "")
    return [*FILE_OPTIONS, use if use.startswith(ASSAY) else ASSAY + _assay_name(Path(path).stem)]


def with_files(draft: Draft, form: FormData, workspace: Workspace) -> Draft:
    """The draft after all that a posted form does to its files. Uploads are stored in the workspace."""
    shown = draft
    files = dict(shown.files)
    uploads = uploads_in(form, "files")
    for number, (path, use) in enumerate(shown.files.items()):
        chosen = str(form.get(f"use-{number}", use))
        name = _assay_name(str(form.get(f"name-{number}", "")))
        replacements = uploads_in(form, f"replace-{number}")
        uploads += replacements
        if replacements or form.get("remove") == str(number):
            del files[path]
        elif chosen != use and chosen in uses_of(shown, path, workspace):
            files = _with_use(files, path, chosen)
        elif name and use.startswith(ASSAY) and ASSAY + name != use and draft.task == STUDY:
            files[path] = ASSAY + name

    catalogues = [upload for upload in uploads if str(upload.filename).lower().endswith(".sas7bcat")]
    added = [workspace.store(str(upload.filename), upload.file) for upload in uploads if upload not in catalogues]
    corrected = {Path(path).name for path in added}  # a file of the same name takes the earlier one's place
    files = {path: use for path, use in files.items() if path in added or Path(path).name not in corrected}
    has_lost_its_table = shown.data is not None and shown.data not in files
    if added or has_lost_its_table:
        files = _arranged(draft, files, added, workspace)
    draft = replace(draft, files=files)
    if draft.data:
        for catalogue in catalogues:  # SAS looks for its labels beside the table
            workspace.store("formats.sas7bcat", catalogue.file, beside=draft.data)
    return draft


def _assay_name(text: str) -> str:
    """A text without the signs that an assay's name cannot hold."""
    return re.sub("[:=]", " ", text).strip()


def _with_use(files: dict[str, str], path: str, use: str) -> dict[str, str]:
    """The files with a new use for one. A new table makes the old one a sample sheet."""
    files = dict(files)
    if use in FILE_OPTIONS and not FILE_OPTIONS[use].is_repeated:
        files |= {other: SAMPLES for other in files if files[other] == use}
    files[path] = use
    sheets = [other for other in files if files[other] == SAMPLES]
    if use.startswith(ASSAY) and DATA not in files.values() and sheets:  # the sheet is then the table
        files[sheets[0]] = DATA
    return files


def _arranged(draft: Draft, files: dict[str, str], added: list[str], workspace: Workspace) -> dict[str, str]:
    """The earlier and the added files, each with the use that its content shows. An assay keeps the name it has."""
    kept = {path: use for path, use in files.items() if use == _NAMES}
    paths = [workspace.inside(path) for path in dict.fromkeys([*files, *added]) if path not in kept]
    if not paths:
        return kept
    uses = uses_by_content(paths, workspace.inside(draft.model) if draft.model else None)
    arranged = {workspace.relative(path): use for path, use in uses.items()}
    for path, use in arranged.items():
        earlier = files.get(path, "")
        if use.startswith(ASSAY) and earlier.startswith(ASSAY) and earlier not in arranged.values():
            arranged[path] = earlier
    return arranged | kept
