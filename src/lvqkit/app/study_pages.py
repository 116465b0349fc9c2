"""The pages of finished results."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from lvqkit import api
from lvqkit.app.downloads import Recipe, archive, recipe_of
from lvqkit.app.draft_pages import EXAMPLES
from lvqkit.app.drafts import FILES, OPTIONS, STUDY, Draft, Texts, differences, unfinished
from lvqkit.app.history import History, attempts_in, located
from lvqkit.app.pages import CALLER, Pages, see, to_folder
from lvqkit.app.predictions import prediction_table
from lvqkit.app.result_folders import MODEL, ResultFolder, folders_in, open_folder

# A report needs no script, and gets none even if someone has edited it.
_OF_A_REPORT = "sandbox allow-same-origin allow-downloads; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MOST_PREDICTIONS = 2000


class StudyPages(Pages):
    """The handlers of the list of results, and of each of them."""

    def home(self, request: Request) -> Response:
        """The list of results, runs and unfinished drafts."""
        history = self._history()
        running = self.runs.running
        under_way = [run.draft for run in running.values()]
        attempts = {key: attempt for key, attempt in attempts_in(self.workspace).items() if attempt[0] not in under_way}
        used = [folder.draft for folder in history.folders if folder.draft]
        used += [*under_way, *(draft for draft, _ in attempts.values())]
        return self.page(
            "home",
            history=history,
            running=running,
            attempts=attempts,
            drafts=unfinished(self.workspace, used),
            deleted=self.workspace.deleted_names(),
            just_deleted=request.query_params.get("deleted"),
            examples=list(EXAMPLES),
        )

    def folder(self, request: Request) -> Response:
        """A result: its report or its predictions, its history and its downloads."""
        folder = self._folder(request)
        history = self._history()
        path = folder.predictions
        predictions = prediction_table(path, folder.positive, _MOST_PREDICTIONS + 1) if path else []
        return self.page(
            "folder",
            folder=folder,
            history=history,
            recipe=self._recipe(folder, history),
            predictions=predictions[: _MOST_PREDICTIONS + 1],
            has_more=len(predictions) > _MOST_PREDICTIONS + 1,
        )

    def compare(self, request: Request) -> Response:
        """Two results side by side."""
        pair = [self._folder(request), open_folder(self.workspace, request.query_params.get("with", ""))]
        return self.page("compare", pair=pair, differences=differences(*map(_settings, pair)))

    def next_step(self, request: Request) -> Response:
        """Open the form for another task with a result's model, or for the same one with a change."""
        folder = self._folder(request)
        task = request.query_params.get("task", STUDY)
        if task not in OPTIONS:
            raise HTTPException(404)
        if task == STUDY:
            return self.to_form(located(folder.next_draft(), self.workspace, folder.written))
        return self.to_form(Draft(task, model=folder.name, model_digest=folder.model_digest), step=FILES)

    async def rename(self, request: Request) -> Response:
        folder = self._folder(request)
        async with request.form() as posted:
            folder.rename(str(posted.get("title", "")))
        return to_folder(folder.name)

    def delete(self, request: Request) -> Response:
        folder = self._folder(request)
        self.workspace.delete(folder.name)
        return see(f"/?deleted={quote(folder.name)}")

    def restore(self, request: Request) -> Response:
        return to_folder(self.workspace.restore(request.path_params["name"]))

    def purge(self, request: Request) -> Response:
        """Remove one deleted result for good."""
        if request.path_params["name"] not in self.workspace.deleted_names():
            raise HTTPException(404)
        shutil.rmtree(self.workspace.deleted / request.path_params["name"])
        return see("/")

    def calculator(self, request: Request) -> Response:
        """Download a result's model as a calculator."""
        folder = self._folder(request)
        with tempfile.TemporaryDirectory(dir=self.workspace.scratch) as scratch:
            page = Path(scratch, "calculator.html")
            api.run_export(self.workspace.inside(folder.name, MODEL), page, False, CALLER)
            return _download(page.read_bytes(), f"{folder.file_stem}-calculator.html")

    def archive(self, request: Request) -> Response:
        """Download a result's figures, or its whole folder with or without its tables."""
        folder = self._folder(request)
        if request.path_params["part"] == "figures":
            return _download(archive(folder, "figures"), f"{folder.file_stem}-figures.zip")
        recipe = self._recipe(folder, self._history())
        return _download(archive(folder, "", recipe, "tables" in request.query_params), f"{folder.file_stem}.zip")

    def file(self, request: Request) -> Response:
        """Download one of a result's files, or show its report."""
        name = request.path_params["file"]
        path = self._folder(request).file(name)
        if path is None:
            raise HTTPException(404)
        is_shown = name == "report.html" and "download" not in request.query_params
        return FileResponse(
            path, headers={"Content-Security-Policy": _OF_A_REPORT}, filename=None if is_shown else path.name
        )

    def _history(self) -> History:
        return History(folders_in(self.workspace))

    def _recipe(self, folder: ResultFolder, history: History) -> Recipe | None:
        with suppress(api.InputError):  # a plan that was spoiled by hand must not hide the report
            return recipe_of(folder, history, self.runs.command_line)
        return None

    def _folder(self, request: Request) -> ResultFolder:
        return open_folder(self.workspace, request.path_params["name"])


def _settings(folder: ResultFolder) -> Texts:
    """A result's files and options; none if they are not known."""
    with suppress(api.InputError):
        return folder.own_draft().settings
    return {}


def _download(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"}
    return Response(content, media_type="application/octet-stream", headers=headers)
