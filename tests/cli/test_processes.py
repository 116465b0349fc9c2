"""Signals, closed pipes, full disks and inputs past a limit."""

import io
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache, partial

import numpy as np
import pytest

from lvqkit import GLVQ, LGMLVQ, InputError
from support import ROOT, alive_in, blobs, framed

LVQKIT = (sys.executable, "-m", "lvqkit")
SPAWNING = """
import polars  # which rules out a fork
from joblib.externals.loky.backend.context import set_start_method
from lvqkit.cli import main
set_start_method("spawn")
main()
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, or writes to /dev/full")


@cache
def slow_table():
    X, y = blobs(3000, 200, shift=0.3)
    np.savetxt(text := io.StringIO(), np.c_[X, y], "%.3f", ",")
    return text.getvalue()


def started(command, folder):
    """As from a terminal. Where the tests run as a background job, the command would inherit a deaf ear for Ctrl-C."""
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"start_new_session": True, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=folder, preexec_fn=listen, **options)


@on_linux
@pytest.mark.parametrize(
    ("victim", "number", "code", "said"),
    [
        ("command", "SIGTERM", 143, "Interrupted"),
        ("all", "SIGINT", 130, "Interrupted"),
        ("command", "SIGKILL", -9, ""),
        ("worker", "SIGKILL", 1, "memory"),
    ],
)
def test_a_signal_ends_every_worker_and_leaves_nothing(victim, number, code, said, tmp_path):
    (tmp_path / "data.csv").write_text(slow_table())
    arguments = ("select", "data.csv", "--target=-1", "--out=out", "--jobs=2")
    run = started([*LVQKIT, *arguments], tmp_path)
    try:
        while len(alive_in(run.pid)) < 3:
            assert run.poll() is None
            time.sleep(0.1)
        time.sleep(1)  # for them to begin
        worker = max(int(one.name) for one in alive_in(run.pid) if int(one.name) != run.pid)
        os.kill({"command": run.pid, "all": -run.pid, "worker": worker}[victim], getattr(signal, number))
        _, printed = run.communicate(timeout=60)  # the pipe closes only when every process has let go of it
        assert run.returncode == code and said in printed and "Traceback" not in printed
        assert os.listdir(tmp_path) == ["data.csv"]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)


@on_linux
@pytest.mark.parametrize("wait", [0.2, 4])
def test_ctrl_c_is_quiet_with_spawned_workers_also_while_they_start(wait, tmp_path):
    (tmp_path / "data.csv").write_text(slow_table())
    arguments = ("select", "data.csv", "--target=-1", "--out=out", "--jobs=2")
    run = started([sys.executable, "-c", SPAWNING, *arguments], tmp_path)
    try:
        while not any(b"spawn_main" in (one / "cmdline").read_bytes() for one in alive_in(run.pid)):
            assert run.poll() is None
            time.sleep(0.05)
        time.sleep(wait)
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        _, printed = run.communicate(timeout=60)
        assert run.returncode == 130 and "Traceback" not in printed
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)


def test_without_numba_the_demo_runs_and_the_online_solver_says_what_to_install(tmp_path):
    script = f"""
import sys
sys.modules["numba"] = None
sys.path.append({str(ROOT / "tests")!r})
import effort
effort.set_effort()
effort.draw_only("roc")
from lvqkit import GLVQ, cli
try:
    GLVQ(solver="online").fit([[0], [1], [2], [3]], [0, 0, 1, 1])
except ValueError as error:
    print(error)
cli.main(["demo", "--out=out", "--jobs=1"])
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "needs Numba" in done.stdout and (tmp_path / "out/report.html").exists(), done.stderr


@on_linux
def test_a_closed_pipe_is_quiet_and_a_full_disk_is_named(tmp_path):
    read, write = os.pipe()
    os.close(read)
    assert subprocess.run([*LVQKIT, "predict", "--help"], stdout=write, stderr=subprocess.PIPE).stderr == b""
    with open("/dev/full", "w") as full:
        done = subprocess.run([*LVQKIT, "predict", "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and done.stderr == "Error: The disk that holds the output is full. Free some space.\n"


@pytest.mark.parametrize(
    ("flags", "variable"),
    [
        ("--target many --outcome classes", "CLASSES"),
        ("--target y --prototypes 100000000", "PROTOTYPES"),
        ("--target y --categorical id", "LEVELS"),
    ],
)
def test_too_much_is_refused_before_any_fit(flags, variable, command):
    X, y = blobs(1200)
    framed(X).assign(y=y, many=np.arange(1200) // 4, id=np.arange(1200)).to_csv("data.csv", index=False)
    done = command("select", "data.csv", "--out", "out", *flags.split())
    assert done.code == 1 and f"LVQKIT_MAX_{variable}" in done.err and "Selecting" not in done.err


def test_a_model_too_large_for_memory_is_refused_and_the_limit_can_be_moved(monkeypatch):
    with pytest.raises(InputError, match=r"GB.*n_components.*LVQKIT_MAX_MEMORY"):
        LGMLVQ().fit(*blobs(1500, 1500, n_classes=30))
    monkeypatch.setenv("LVQKIT_MAX_PROTOTYPES", "3")
    with pytest.raises(InputError, match="limit of 3 prototypes"):
        GLVQ(2).fit(*blobs())
