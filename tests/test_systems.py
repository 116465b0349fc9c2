"""What differs on Windows and macOS, as far as spawned processes and mocks can show it."""

import errno
import mimetypes
import os
import shlex
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import pytest
import uvicorn
from starlette.testclient import TestClient

from lvqkit import cli
from lvqkit.api import Option
from lvqkit.app.server import serve
from lvqkit.cli import flags
from lvqkit.persistence import writer

WINDOWS = SimpleNamespace(platform="win32")
ORPHAN = """
import multiprocessing, os, time, types
from lvqkit.parallel import workers

def work(parent, ready):
    workers.sys = types.SimpleNamespace(platform="win32")
    os.getppid = lambda: parent
    workers._set_up_worker(parent)
    ready.send(True)
    time.sleep(30)
    print("outlived its parent")

if __name__ == "__main__":
    context = multiprocessing.get_context("spawn")
    here, there = context.Pipe()
    worker = context.Process(target=work, args=(os.getpid(), there))
    worker.start()
    here.recv()
    worker.join(0.2)
    print(worker.is_alive(), flush=True)
    os._exit(0)
"""


def test_a_worker_ends_with_its_parent_where_it_keeps_the_parents_id(tmp_path):
    (tmp_path / "orphan.py").write_text(ORPHAN)
    # The output ends only when the worker, which shares it, has ended.
    done = subprocess.run([sys.executable, tmp_path / "orphan.py"], capture_output=True, text=True, timeout=90)
    assert done.stdout == "True\n", done.stderr


def test_scripts_keep_their_type_whatever_the_registry_says(tmp_path, monkeypatch):
    mimetypes.init()
    for ending in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, ending, "text/plain")
    assert mimetypes.guess_type("app.js")[0] == "text/plain"
    monkeypatch.setattr(tempfile, "tempdir", tempfile.tempdir)  # which the server changes
    monkeypatch.setenv("JOBLIB_TEMP_FOLDER", str(tmp_path))
    addresses = []
    types = []

    def browse(server, sockets):
        client = TestClient(server.config.app)
        for name in ("app.js", "app.css"):
            types.append(client.get(addresses[0].replace("/?", f"/static/{name}?")).headers["content-type"])

    monkeypatch.setattr(uvicorn.Server, "run", browse)
    serve(tmp_path, 0, False, flags.command_line, addresses.append)
    assert [kind.partition(";")[0] for kind in types] == ["text/javascript", "text/css"]


def test_remedies_are_quoted_for_the_command_prompt(monkeypatch):
    monkeypatch.setattr(flags, "sys", WINDOWS)
    assert flags.as_flag(Option("drop", "Patient's age")) == '--drop "Patient\'s age"'
    assert flags.as_flag(Option("drop", 'size 5"')) == r'--drop "size 5\""'
    assert flags.as_flag(Option("long", ("Sample ID", "gene", "a&b"))) == '--long "Sample ID" gene "a&b"'
    line = flags.command_line("select", ["C:\\data\\a.csv"], {"where": "age>=65", "out": "my results\\"})
    assert line == r'lvqkit select C:\data\a.csv --where "age>=65" --out "my results\\"'


@pytest.mark.parametrize("name", ["Patient's age", "a b", "x" * 100])
def test_remedies_survive_a_unix_shell(name, monkeypatch):
    monkeypatch.setattr(flags, "sys", SimpleNamespace(platform="darwin"))
    assert shlex.split(flags.as_flag(Option("drop", name))) == ["--drop", name]


@pytest.mark.parametrize("n_refusals", [2, 99])
def test_a_file_that_another_program_holds_is_waited_for_or_named(n_refusals, tmp_path, monkeypatch):
    writer.write_files(tmp_path, {"a.csv": b"old", "b.csv": b"old"})
    refusals = iter(range(n_refusals))
    replace = os.replace

    def replace_unless_open(source, target):
        if source.name == "b.csv" and next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        replace(source, target)

    monkeypatch.setattr(writer, "sys", WINDOWS)
    monkeypatch.setattr(writer, "_PAUSES", (0, 0, 0))
    monkeypatch.setattr(os, "replace", replace_unless_open)
    new = {"a.csv": b"new", "b.csv": b"new"}
    if n_refusals == 2:
        writer.write_files(tmp_path, new, new)
    else:
        with pytest.raises(PermissionError) as caught:
            writer.write_files(tmp_path, new, new)
        assert cli._cause(caught.value).startswith(f"{tmp_path / 'b.csv'} is read-only or open in another program")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new" if n_refusals == 2 else b"old"] * 2


def test_a_closed_pipe_is_known_on_windows(monkeypatch):
    closed = OSError(errno.EINVAL, "Invalid argument")
    monkeypatch.setattr(cli, "sys", WINDOWS)
    assert cli._is_broken_pipe(closed) and not cli._is_broken_pipe(OSError(errno.EINVAL, "Invalid argument", "a?.csv"))
    monkeypatch.setattr(cli, "sys", SimpleNamespace(platform="linux"))
    assert not cli._is_broken_pipe(closed)
