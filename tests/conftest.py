import gc
import itertools
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from effort import set_effort
from lvqkit.cli import main
from support import blobs, framed


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    # The tests themselves run side by side.
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True, scope="session")
def _collecting_seldom():
    gc.freeze()  # or each collection would look through all the modules and tests
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _no_luck(monkeypatch):
    """Generators without a seed still differ from each other, but are the same in every run."""
    seeds, make = itertools.count(10**6), np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed=None: make(next(seeds) if seed is None else seed))


def _follow_markers(node, patch):
    patch.setenv("LOKY_MAX_CPU_COUNT", "1")  # starting workers takes longer than these tables do
    set_effort({marker.name for marker in node.iter_markers()}, patch.setattr)


@pytest.fixture(autouse=True, scope="module")
def _less_work_in_shared_studies(request):
    """A fixture that a module's tests share follows the module's markers, whichever test asks for it first."""
    with pytest.MonkeyPatch.context() as patch:
        _follow_markers(request.node, patch)
        yield


@pytest.fixture(autouse=True)
def _less_work(monkeypatch, request):
    _follow_markers(request.node, monkeypatch)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run `lvqkit ...` in a scratch folder. What the command calls its own fault fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
            code = 0
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        assert code != 70, err
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def frame():
    X, y = blobs(90)
    return framed(X).assign(label=[["healthy", "ill"][c] for c in y])


@pytest.fixture
def chromium():
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if browser is None and not os.environ.get("LVQKIT_NEEDS_BROWSER"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser, args=quiet)


@pytest.fixture
def browse(chromium):
    """Open a page in Chromium, offline and at a phone's width. It must fit, and raise no error, dialog or request."""
    events, opened = [], []
    tab = chromium.new_page(offline=True, viewport={"width": 360, "height": 700})
    for kind in ("console", "pageerror", "dialog"):
        tab.on(kind, lambda event: events.append(str(event)))
    tab.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))

    def open_page(path):
        opened.append(Path(path).resolve().as_uri())
        tab.goto(opened[-1])
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        return tab

    yield open_page
    assert events == opened
