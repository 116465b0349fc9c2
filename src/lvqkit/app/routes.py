"""The app's addresses."""

from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from lvqkit import api
from lvqkit.app.draft_pages import DraftPages
from lvqkit.app.guard import Guard
from lvqkit.app.runs import Runs
from lvqkit.app.study_pages import StudyPages
from lvqkit.app.workspace import Workspace


def create_app(workspace: Workspace, runs: Runs, token: str, port: int) -> Starlette:
    drafts = DraftPages(workspace, runs)
    studies = StudyPages(workspace, runs)
    static = StaticFiles(packages=[("lvqkit.app", "static"), ("lvqkit.report", "templates")])
    routes = [
        Route("/", studies.home),
        Route("/example", drafts.example, methods=["POST"]),
        Route("/drafts", drafts.edit, methods=["POST"]),
        Route("/drafts/{key}", drafts.form),
        Route("/drafts/{key}/forget", drafts.forget, methods=["POST"]),
        Route("/runs/{key}", drafts.run),
        Route("/runs/{key}/cancel", drafts.cancel, methods=["POST"]),
        Route("/studies/{name}", studies.folder),
        Route("/studies/{name}/compare", studies.compare),
        Route("/studies/{name}/next", studies.next_step, methods=["POST"]),
        Route("/studies/{name}/rename", studies.rename, methods=["POST"]),
        Route("/studies/{name}/delete", studies.delete, methods=["POST"]),
        Route("/studies/{name}/calculator.html", studies.calculator),
        Route("/studies/{name}/{part}.zip", studies.archive),
        Route("/studies/{name}/files/{file:path}", studies.file),
        Route("/deleted/{name}/restore", studies.restore, methods=["POST"]),
        Route("/deleted/{name}/purge", studies.purge, methods=["POST"]),
        Mount("/static", static),
    ]
    handlers: dict[Any, Any] = dict.fromkeys((api.InputError, HTTPException, OSError, Exception), studies.error)
    return Starlette(routes=routes, middleware=[Middleware(Guard, token, port)], exception_handlers=handlers)
