"""The app loses no finished study, and shows its token to no other user."""

import os
import stat
import threading
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest

from lvqkit.app import server, workspace
from lvqkit.app.workspace import Workspace


@pytest.fixture
def finished(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "_PAUSES", (0, 0))
    place = Workspace(tmp_path)
    stage = place.stage("key")
    stage.mkdir()
    (stage / "result.json").write_text("{}")
    return place, stage


def failing(function, times):
    calls = iter(range(10**6))

    def call(*arguments):
        if next(calls) < times:
            raise PermissionError(13, "In use")
        return function(*arguments)

    return call


@pytest.mark.parametrize("times", [1, 99])
def test_a_rename_that_fails_is_tried_again_and_then_done_by_a_copy(times, finished, monkeypatch):
    place, stage = finished
    monkeypatch.setattr(Path, "rename", failing(Path.rename, times))
    assert (place.root / place.publish(stage, "study") / "result.json").exists() and not stage.exists()


def test_a_study_that_could_not_be_named_is_listed_at_the_next_start(finished, monkeypatch):
    place, stage = finished
    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(Path, "rename", failing(Path.rename, 99))
        patch.setattr("shutil.copytree", failing(None, 99))
        place.publish(stage, "study")
    os.utime(stage, (0, 0))
    place.clear_up()
    assert (place.root / "recovered-1" / "result.json").exists()


def test_the_browser_gets_a_private_file_and_not_the_token(tmp_path, monkeypatch):
    told, seen, is_open = [], {}, threading.Event()

    def open_browser(address):
        path = Path(url2pathname(urlparse(address).path))
        seen.update(address=address, path=path, page=path.read_text(), mode=stat.S_IMODE(path.stat().st_mode))
        is_open.set()

    monkeypatch.setattr("webbrowser.open", open_browser)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: is_open.wait(10))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.setenv("JOBLIB_TEMP_FOLDER", str(tmp_path))
    server.serve(tmp_path, 0, True, lambda *_: "", told.append)
    assert "token" not in seen["address"].rpartition("/")[2] and told[0] in seen["page"] and not seen["path"].exists()
    assert seen["mode"] == 0o600 or os.name == "nt"
