"""What all pages of the app share: the templates, the redirects and the page of an error."""

from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from lvqkit import api
from lvqkit.app import editing, words
from lvqkit.app.drafts import IN_A_FORM, Draft, label_of
from lvqkit.app.runs import Runs
from lvqkit.app.workspace import Workspace

CALLER = api.Caller(api.Command(), IN_A_FORM)


class Pages:
    """The base of a group of handlers."""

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
            "words": words,
            "most_bytes": api.limit("LVQKIT_MAX_BYTES"),
        }

    def error(self, request: Request, error: Exception) -> Response:
        """The page for any exception. One that is no refusal is called a fault of ours."""
        if isinstance(error, HTTPException):
            text = "There is no such page." if error.status_code == 404 else error.detail
            return self.page("error", error.status_code, text=text)
        if isinstance(error, api.InputError | OSError):
            return self.page("error", 400, text=str(error))
        return self.page("error", 500, text=f"{api.OUR_FAULT} {type(error).__name__}: {error}")

    def to_form(self, draft: Draft, **query: str) -> Response:
        """Save a draft, and redirect to its form."""
        address = f"/drafts/{draft.save(self.workspace)}"
        return see(f"{address}?{urlencode(query)}" if query else address)

    def page(self, template: str, status: int = 200, **content: Any) -> Response:
        text = self.templates.get_template(f"{template}.html").render(content)
        return HTMLResponse(text.encode(errors="backslashreplace"), status)


def see(address: str) -> Response:
    """A redirect that the browser follows with a GET."""
    return RedirectResponse(address, 303)


def to_folder(name: str) -> Response:
    """A redirect to a result's page."""
    return see(f"/studies/{quote(name)}")
