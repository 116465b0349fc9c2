"""How long the app takes to answer on a wide table.

python benchmarks/app.py --data FOLDER
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
from common import path_of, print_table, run


@contextmanager
def client_of_app() -> Iterator[httpx.Client]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lvqkit", "app", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            assert server.stdout is not None
            address = server.stdout.readline().strip()
            client = httpx.Client(
                base_url=address.partition("/?")[0], follow_redirects=True, timeout=600, trust_env=False
            )
            try:
                client.get(address)
                yield client
            finally:
                server.terminate()


def edit(client: httpx.Client, page: httpx.Response, /, **fields: Any) -> httpx.Response:
    return client.post("/drafts", data={"draft": page.url.path.rpartition("/")[2], **fields})


def headline_seconds(table: Path, turns: int) -> float:
    """From the press of Run, for a user who took ten seconds over the form. The best of the turns."""
    times = []
    with client_of_app() as client:
        for _ in range(turns):
            page = client.post("/drafts", files={"files": (table.name, table.read_bytes())})
            page = edit(client, page, target="class")
            time.sleep(10)
            start = time.perf_counter()
            page = edit(client, page, run="1")
            while page.url.path.startswith("/runs/") and 'id="headline"' not in page.text:
                time.sleep(0.15)  # as the page does
                page = client.get(page.url)
            times.append(time.perf_counter() - start)
            if page.url.path.startswith("/drafts"):
                raise SystemExit(f"The app did not run {table.name}.")
    return min(times)


def pages(data: Path) -> None:
    table = path_of(data, "prostate")
    steps = {
        "Choose the outcome": {"target": "class", "go": "outcome"},
        "The files": {"go": "files"},
        "The look": {"go": "look"},
        "Next page of columns": {"page": "2", "go": "columns"},
        "Search the columns": {"search": "99", "go": "columns"},
        "Ask for a panel": {"panel": "5", "go": "aim"},
        "Expert settings": {"go": "expert"},
        "Set the header row": {"header": "1", "go": "aim"},
    }
    with client_of_app() as client:

        def timed(name: str, response: httpx.Response) -> list[Any]:
            response.raise_for_status()
            return [name, sum(one.elapsed.total_seconds() for one in (*response.history, response))]

        page = client.post("/drafts", files={"files": (table.name, table.read_bytes())})
        rows = [timed("Open the table", page)]
        for name, fields in steps.items():
            page = edit(client, page, **fields)
            rows.append(timed(name, page))
        page = edit(client, page, run="1")
        rows.append(timed("Start the run", page))
        while page.url.path.startswith("/runs/"):
            time.sleep(0.5)
            page = client.get(page.url)
        study = page.url.path
        for name, path in {"The study": study, "Its report": f"{study}/files/report.html", "All studies": "/"}.items():
            rows.append(timed(name, client.get(path)))
        rows.append(timed("Run again", client.post(f"{study}/next")))
        page = client.post(f"{study}/next?task=predict")
        new = client.post(
            "/drafts", data={"draft": page.url.path[-16:]}, files={"files": (table.name, table.read_bytes())}
        )
        rows.append(timed("Open new rows", new))
    print_table(["Page, with 12,600 columns", "Seconds"], rows)


if __name__ == "__main__":
    run(__doc__, {"pages": pages})
