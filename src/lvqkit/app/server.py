"""Starting and stopping the app's server."""

import gc
import mimetypes
import os
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

import uvicorn

from lvqkit.api import InputError
from lvqkit.app.routes import create_app
from lvqkit.app.runs import CommandLine, Runs
from lvqkit.app.workspace import Workspace

# On Windows, Python takes these from the registry, where other programs change them. A browser then refuses the file.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


def serve(folder: Path, port: int, opens_browser: bool, command_line: CommandLine, tell: Callable[[str], None]) -> None:
    """Serve the app until it is interrupted. `tell` gets its address, once that answers."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError):
        raise InputError(f"Port {port} is in use or not allowed. Choose another, or none for a free one.") from None
    for ending, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, ending)
    with listener:
        port = listener.getsockname()[1]
        token = secrets.token_urlsafe(24)
        workspace = Workspace(folder)
        workspace.clear_up()
        # Uploads and the arrays that workers share are patients' data too.
        tempfile.tempdir = os.environ["JOBLIB_TEMP_FOLDER"] = str(workspace.scratch)
        runs = Runs(workspace, command_line)
        app = create_app(workspace, runs, token, port)
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off", timeout_graceful_shutdown=2))
        address = f"http://127.0.0.1:{port}/?token={token}"
        tell(address)
        redirect_page = workspace.scratch / f"open-{port}.html"
        if opens_browser:
            _write_redirect(address, redirect_page)
            threading.Thread(target=webbrowser.open, args=(redirect_page.as_uri(),), daemon=True).start()
        gc.freeze()  # or each wide table's many small objects would set off searches through all that was imported
        try:
            server.run([listener])
        finally:
            runs.close()
            redirect_page.unlink(missing_ok=True)


def _write_redirect(address: str, path: Path) -> None:
    """Write a page that leads to the address, for this user alone. Other users can read a browser's command line."""
    path.unlink(missing_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as page:
        page.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">')
        page.write(f'<title>lvqkit</title><a href="{address}">Open lvqkit</a>')
