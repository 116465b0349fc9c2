import html
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest


class App:
    """A running `lvqkit app`, and a client that has its cookie."""

    def __init__(self, folder, process):
        self.folder, self.process = folder, process
        self.address = process.stdout.readline().strip()
        self.origin = self.address.partition("/?")[0]
        self.client = httpx.Client(base_url=self.origin, follow_redirects=True, timeout=60, trust_env=False)
        self.client.get(self.address).raise_for_status()

    def open(self, files, page=None):
        return self.post(page, files=[("files", (name, content)) for name, content in files.items()])

    def post(self, page, files=None, **fields):
        """Post from the step that a page shows."""
        shown = {} if page is None else {"draft": page.url.path.rpartition("/")[2], "step": self.step(page)}
        return self.client.post("/drafts", data=shown | fields, files=files)

    def run(self, page):
        """The page of the result."""
        page = self.finish(self.post(page, run="1"))
        assert page.url.path.startswith("/studies/"), self.said(page)
        return page

    def draft(self, page):
        return json.loads((self.folder / ".lvqkit" / f"{page.url.path[1:]}.json").read_text())

    def uses(self, page):
        return {path.rpartition("/")[2]: use for path, use in self.draft(page)["files"].items()}

    def finish(self, page):
        deadline = time.monotonic() + 120
        while page.url.path.startswith("/runs/"):
            assert time.monotonic() < deadline
            time.sleep(0.1)
            page = self.client.get(page.url)
        return page

    @staticmethod
    def step(page):
        return re.search(r'name="step" value="(\w+)"', page.text)[1]

    @staticmethod
    def said(page):
        """The errors and questions on a page."""
        found = re.findall(r'class="message (?:error|question)" tabindex="-1">\s*(?:<p>)?(.*?)</p>', page.text, re.S)
        return html.unescape(" ".join(found))

    @staticmethod
    def answers(page):
        return [html.unescape(answer) for answer in re.findall(r'name="answer" value="(.*?)">', page.text)]

    @staticmethod
    def text(page):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.text)).split())


@contextmanager
def running(folder, quick=True, **environment):
    program = [str(Path(__file__).with_name("quick_app.py"))] if quick else ["-m", "lvqkit"]
    command = [sys.executable, *program, "app", str(folder), "--no-browser"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, env=os.environ | environment, **options) as process:
        try:
            yield App(folder, process)
        finally:
            with suppress(ProcessLookupError):
                if hasattr(os, "killpg"):
                    os.killpg(process.pid, signal.SIGKILL)
                else:
                    process.kill()  # its workers follow it


@pytest.fixture
def start():
    return running


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    with running(tmp_path_factory.mktemp("app") / "studies", LVQKIT_MAX_BYTES="1000000", LOKY_MAX_CPU_COUNT="1") as one:
        yield one
