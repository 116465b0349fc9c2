"""The app's addresses, and the page that each shows."""

import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from lvqkit import api
from lvqkit.app import editing
from lvqkit.app.drafts import IN_A_FORM, OPTIONS, STUDY, Draft, label_of, unfinished
from lvqkit.app.form import Form
from lvqkit.app.guard import Guard
from lvqkit.app.result_folders import ResultFolder, folders_in, open_folder
from lvqkit.app.runs import DONE, RUNNING, Run, Runs
from lvqkit.app.workspace import Workspace

# A report needs no script, and gets none even if someone has edited it.
_OF_A_REPORT = "sandbox allow-same-origin allow-downloads; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_CALLER = api.Caller(api.Command(), IN_A_FORM)
_MOST_PREDICTIONS = 200


def create_app(workspace: Workspace, runs: Runs, token: str, port: int) -> Starlette:
    pages = _Pages(workspace, runs)
    static = StaticFiles(packages=[("lvqkit.app", "static"), ("lvqkit.report", "templates")])
    routes = [
        Route("/", pages.home),
        Route("/example", pages.example, methods=["POST"]),
        Route("/drafts", pages.edit, methods=["POST"]),
        Route("/drafts/{key}", pages.form),
        Route("/runs/{key}", pages.run),
        Route("/runs/{key}/cancel", pages.cancel, methods=["POST"]),
        Route("/studies/{name}", pages.folder),
        Route("/studies/{name}/next", pages.next_step, methods=["POST"]),
        Route("/studies/{name}/calculator.html", pages.calculator),
        Route("/studies/{name}/{part}.zip", pages.archive),
        Route("/studies/{name}/files/{file:path}", pages.file),
        Mount("/static", static),
    ]
    handlers: dict[Any, Any] = dict.fromkeys((api.InputError, HTTPException, OSError, Exception), pages.error)
    return Starlette(routes=routes, middleware=[Middleware(Guard, token, port)], exception_handlers=handlers)


class _Pages:
    """The handler of each address."""

    def __init__(self, workspace: Workspace, runs: Runs) -> None:
        self.workspace = workspace
        self.runs = runs
        self.templates = Environment(
            loader=PackageLoader("lvqkit.app"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        self.templates.globals |= {
            "root": workspace.root,
            "counted": api.counted,
            "label_of": label_of,
            "editing": editing,
            "most_bytes": api.limit("LVQKIT_MAX_BYTES"),
        }

    def home(self, request: Request) -> Response:
        """The list of results, runs and unfinished drafts."""
        folders = folders_in(self.workspace)
        running = self.runs.running
        used = [folder.draft for folder in folders if folder.draft] + [run.draft for run in running.values()]
        return self._page("home", folders=folders, running=running, drafts=unfinished(self.workspace, used))

    def example(self, request: Request) -> Response:
        """Write the simulated study into the workspace, and open its form."""
        folder = self.workspace.inside("tables/example")
        api.run_example(folder, _CALLER)
        uses = {"metabolites.csv": "data", "samples.csv": "samples"}
        files = {self.workspace.relative(folder / name): use for name, use in uses.items()}
        return self._to_form(Draft(files=files, values={"target": ["diagnosis"]}))

    async def edit(self, request: Request) -> Response:
        async with request.form() as posted:
            return await run_in_threadpool(self._edit, posted)

    def _edit(self, posted: FormData) -> Response:
        """Apply a posted form to its draft, and start a run if that is asked for and nothing stops it."""
        shown = Draft.load(self.workspace, str(posted["draft"])) if "draft" in posted else Draft()
        draft = editing.edited(shown, posted, self.workspace)
        view = {name: str(posted[name]) for name in ("search", "page") if posted.get(name)}
        if "run" not in posted:
            return self._to_form(draft, **view)
        form = Form(draft, self.workspace, [])
        if not form.is_ready:
            return self._to_form(draft, refused="1", **view)
        draft.save(self.workspace)
        return _see(f"/runs/{self.runs.start(draft, form.given)}")

    def form(self, request: Request) -> Response:
        """A draft's form, with the refusals of the run that led back to it, if any."""
        key = request.path_params["key"]
        query = request.query_params
        draft = Draft.load(self.workspace, key)
        run = self.runs.by_key.get(query.get("run", ""))
        form = Form(draft, self.workspace, run.refusals if run else [])
        self.runs.warm_up()
        rivals = []
        if draft.model:
            rivals = [folder.name for folder in folders_in(self.workspace) if folder.file("model.lvq")]
        search = query.get("search", "")
        page = query.get("page", "")
        page_number = int(page) if page.isdecimal() and len(page) < 9 else 1
        response = self._page(
            "form",
            key=key,
            form=form,
            draft=draft,
            preview=form.preview,
            search=search,
            columns=form.columns(search, page_number),
            rivals=rivals,
            is_refused="refused" in query or bool(run and run.refusals),
            run=run,
        )
        response.headers["HX-Replace-Url"] = str(request.url)
        return response

    def run(self, request: Request) -> Response:
        """A run's progress. Once it has ended, this leads to its result or back to its form."""
        key = request.path_params["key"]
        run = self._run(request)
        if run.state == RUNNING:
            return self._page("run", key=key, run=run)
        if run.state == DONE:
            redirect = _see(f"/studies/{quote(run.folder_name)}")
        else:
            redirect = self._to_form(run.draft, run=key)
        if "hx-request" in request.headers:
            return Response(headers={"HX-Redirect": redirect.headers["location"]})
        return redirect

    def cancel(self, request: Request) -> Response:
        self.runs.cancel(self._run(request))
        return _see(f"/runs/{request.path_params['key']}")

    def folder(self, request: Request) -> Response:
        """A result: its report or its predictions, and its downloads."""
        folder = self._folder(request)
        return self._page("folder", folder=folder, predictions=folder.predictions(_MOST_PREDICTIONS))

    def next_step(self, request: Request) -> Response:
        """Open the form for another task with a result's model, or for the same one with a change."""
        folder = self._folder(request)
        task = request.query_params.get("task", STUDY)
        if task not in OPTIONS:
            raise HTTPException(404)
        return self._to_form(folder.next_draft() if task == STUDY else Draft(task, model=folder.name))

    def calculator(self, request: Request) -> Response:
        """Download a result's model as a calculator."""
        folder = self._folder(request)
        with tempfile.TemporaryDirectory(dir=self.workspace.scratch) as scratch:
            page = Path(scratch, "calculator.html")
            api.run_export(self.workspace.inside(folder.name, "model.lvq"), page, False, _CALLER)
            return _download(page.read_bytes(), f"{folder.name}-calculator.html")

    def archive(self, request: Request) -> Response:
        """Download a result's figures, or its whole folder."""
        folder = self._folder(request)
        if request.path_params["part"] == "figures":
            return _download(folder.archive("figures"), f"{folder.name}-figures.zip")
        return _download(folder.archive(""), f"{folder.name}.zip")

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

    def error(self, request: Request, error: Exception) -> Response:
        """The page for any exception. One that is no refusal is called a fault of ours."""
        if isinstance(error, HTTPException):
            text = "There is no such page." if error.status_code == 404 else error.detail
            return self._page("error", error.status_code, text=text)
        if isinstance(error, api.InputError | OSError):
            return self._page("error", 400, text=str(error))
        return self._page("error", 500, text=f"{api.OUR_FAULT} {type(error).__name__}: {error}")

    def _run(self, request: Request) -> Run:
        if request.path_params["key"] not in self.runs.by_key:
            raise api.InputError(
                "The app was started again since this run. If it had finished, it is among the studies."
            )
        return self.runs.by_key[request.path_params["key"]]

    def _folder(self, request: Request) -> ResultFolder:
        return open_folder(self.workspace, request.path_params["name"])

    def _to_form(self, draft: Draft, **query: str) -> Response:
        """Save a draft, and redirect to its form."""
        address = f"/drafts/{draft.save(self.workspace)}"
        return _see(f"{address}?{urlencode(query)}" if query else address)

    def _page(self, template: str, status: int = 200, **content: Any) -> Response:
        page = self.templates.get_template(f"{template}.html").render(content)
        return HTMLResponse(page.encode(errors="backslashreplace"), status)


def _see(address: str) -> Response:
    """A redirect that the browser follows with a GET."""
    return RedirectResponse(address, 303)


def _download(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"}
    return Response(content, media_type="application/octet-stream", headers=headers)
