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
from lvqkit.app.runs import DONE, RUNNING, Run, Runs
from lvqkit.app.studies import Study, open_study, studies_in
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
        Route("/studies/{name}", pages.study),
        Route("/studies/{name}/next", pages.next_step, methods=["POST"]),
        Route("/studies/{name}/calculator.html", pages.calculator),
        Route("/studies/{name}/{part}.zip", pages.archive),
        Route("/studies/{name}/files/{file:path}", pages.file),
        Mount("/static", static),
    ]
    handlers: dict[Any, Any] = dict.fromkeys((api.InputError, HTTPException, OSError, Exception), pages.error)
    return Starlette(routes=routes, middleware=[Middleware(Guard, token, port)], exception_handlers=handlers)


class _Pages:
    def __init__(self, workspace: Workspace, runs: Runs) -> None:
        self.workspace, self.runs = workspace, runs
        self.templates = Environment(
            loader=PackageLoader("lvqkit.app"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        self.templates.globals |= {
            "root": workspace.root,
            "counted": api.counted,
            "label_of": label_of,
            "editing": editing,
        }
        self.templates.globals |= {"most_bytes": api.limit("LVQKIT_MAX_BYTES")}

    def home(self, request: Request) -> Response:
        studies, running = studies_in(self.workspace), self.runs.running
        used = [study.draft for study in studies if study.draft] + [run.draft for run in running.values()]
        return self._page("home", studies=studies, running=running, drafts=unfinished(self.workspace, used))

    def example(self, request: Request) -> Response:
        folder = self.workspace.inside("tables/example")
        api.run_example(folder, _CALLER)
        uses = {"metabolites.csv": "data", "samples.csv": "samples"}
        files = {self.workspace.relative(folder / name): use for name, use in uses.items()}
        return self._to_form(Draft(files=files, values={"target": ["diagnosis"]}))

    async def edit(self, request: Request) -> Response:
        async with request.form() as posted:
            return await run_in_threadpool(self._edit, posted)

    def _edit(self, posted: FormData) -> Response:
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
        key, query = request.path_params["key"], request.query_params
        draft = Draft.load(self.workspace, key)
        run = self.runs.by_key.get(query.get("run", ""))
        form = Form(draft, self.workspace, run.refusals if run else [])
        self.runs.warm_up()
        rivals = [one.name for one in studies_in(self.workspace) if one.file("model.lvq")] if draft.model else []
        search, page = query.get("search", ""), query.get("page", "")
        columns = form.columns(search, int(page) if page.isdecimal() and len(page) < 9 else 1)
        is_refused = "refused" in query or bool(run and run.refusals)
        facts: dict[str, Any] = {
            "search": search,
            "columns": columns,
            "rivals": rivals,
            "is_refused": is_refused,
            "run": run,
        }
        response = self._page("form", key=key, form=form, draft=draft, preview=form.preview, **facts)
        response.headers["HX-Replace-Url"] = str(request.url)
        return response

    def run(self, request: Request) -> Response:
        key, run = request.path_params["key"], self._run(request)
        if run.state == RUNNING:
            return self._page("run", key=key, run=run)
        after = _see(f"/studies/{quote(run.study)}") if run.state == DONE else self._to_form(run.draft, run=key)
        return (
            Response(headers={"HX-Redirect": after.headers["location"]}) if "hx-request" in request.headers else after
        )

    def cancel(self, request: Request) -> Response:
        self.runs.cancel(self._run(request))
        return _see(f"/runs/{request.path_params['key']}")

    def study(self, request: Request) -> Response:
        study = self._study(request)
        return self._page("study", study=study, predictions=study.predictions(_MOST_PREDICTIONS))

    def next_step(self, request: Request) -> Response:
        study, task = self._study(request), request.query_params.get("task", STUDY)
        if task not in OPTIONS:
            raise HTTPException(404)
        return self._to_form(study.next_draft() if task == STUDY else Draft(task, model=study.name))

    def calculator(self, request: Request) -> Response:
        study = self._study(request)
        with tempfile.TemporaryDirectory(dir=self.workspace.scratch) as scratch:
            page = Path(scratch, "calculator.html")
            api.run_export(self.workspace.inside(study.name, "model.lvq"), page, False, _CALLER)
            return _download(page.read_bytes(), f"{study.name}-calculator.html")

    def archive(self, request: Request) -> Response:
        study, is_whole = self._study(request), request.path_params["part"] != "figures"
        return _download(
            study.archive("" if is_whole else "figures"), study.name + (".zip" if is_whole else "-figures.zip")
        )

    def file(self, request: Request) -> Response:
        name = request.path_params["file"]
        path = self._study(request).file(name)
        if path is None:
            raise HTTPException(404)
        is_shown = name == "report.html" and "download" not in request.query_params
        return FileResponse(
            path, headers={"Content-Security-Policy": _OF_A_REPORT}, filename=None if is_shown else path.name
        )

    def error(self, request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            status, text = error.status_code, "There is no such page." if error.status_code == 404 else error.detail
        elif isinstance(error, api.InputError | OSError):
            status, text = 400, str(error)
        else:
            status, text = 500, f"{api.OUR_FAULT} {type(error).__name__}: {error}"
        return self._page("error", status, text=text)

    def _run(self, request: Request) -> Run:
        if request.path_params["key"] not in self.runs.by_key:
            raise api.InputError(
                "The app was started again since this run. If it had finished, it is among the studies."
            )
        return self.runs.by_key[request.path_params["key"]]

    def _study(self, request: Request) -> Study:
        return open_study(self.workspace, request.path_params["name"])

    def _to_form(self, draft: Draft, **query: str) -> Response:
        return _see(f"/drafts/{draft.save(self.workspace)}" + f"?{urlencode(query)}" * bool(query))

    def _page(self, template: str, status: int = 200, **content: Any) -> Response:
        page = self.templates.get_template(f"{template}.html").render(content)
        return HTMLResponse(page.encode(errors="backslashreplace"), status)


def _see(address: str) -> Response:
    return RedirectResponse(address, 303)


def _download(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"}
    return Response(content, media_type="application/octet-stream", headers=headers)
