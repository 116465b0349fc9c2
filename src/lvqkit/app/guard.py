"""Who may speak to the server. Any page in the user's browser can send a request to it, and so can other users."""

import secrets
from collections.abc import Awaitable, Callable

from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

from lvqkit.api import InputError, check_limit

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard(BaseHTTPMiddleware):
    """Lets in only requests from the app's own pages that have its token, and adds protective headers."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        super().__init__(app)
        self.token = token
        self.hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self.cookie = f"lvqkit-{port}"  # browsers share cookies among ports

    async def dispatch(self, request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        refusal = self._refusal(request)
        if refusal is not None:
            status, text = refusal
            return PlainTextResponse(text, status, _HEADERS)
        response = await call_next(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        if "token" in request.query_params:
            response.set_cookie(self.cookie, self.token, httponly=True, samesite="strict")
        return response

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        """The status and the text with which a request is refused; None if it is let in."""
        host = request.headers.get("host")
        if host not in self.hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "lvqkit answers only its own pages, on this computer."
        offered = (request.query_params.get("token", ""), request.cookies.get(self.cookie, ""))
        if not any(secrets.compare_digest(token.encode(), self.token.encode()) for token in offered):
            return 403, "Open the address that lvqkit app printed when it started. It changes with every start."
        if "transfer-encoding" in request.headers:
            return 411, "An upload must state its length."
        try:
            check_limit("LVQKIT_MAX_BYTES", int(request.headers.get("content-length", 0)), "The upload has")
        except InputError as error:
            return 413, str(error)
        return None
