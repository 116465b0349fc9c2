"""Runs are child processes, and a study is there whole or not at all."""

import os
import signal
import sys
import time

import pandas as pd
import pytest

from support import alive_in, blobs, clinic, framed

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@on_linux
def test_a_cancelled_run_and_a_killed_server_leave_nothing(start, tmp_path):
    X, y = blobs(1500, 200, shift=0.3)
    with start(tmp_path, quick=False) as app:
        form = app.post(app.open({"slow.csv": framed(X.round(3)).assign(label=y).to_csv(index=False)}), target="label")

        def under_way():
            page = app.post(form, run="1")
            wait_for(lambda: "<progress value=" in app.client.get(page.url).text)
            assert page.url.path in app.client.get("/").text
            return page

        page = under_way()
        busy = set(alive_in(app.process.pid))
        assert "was cancelled" in app.client.post(f"{page.url.path}/cancel").text
        assert "It was cancelled" in app.client.get("/").text
        wait_for(lambda: len(busy & set(alive_in(app.process.pid))) <= 2)  # the server, and Python's own helper
        under_way()
        os.kill(app.process.pid, signal.SIGKILL)
        wait_for(lambda: not alive_in(app.process.pid))
        assert "Traceback" not in app.process.stderr.read()
    assert {path.name for path in tmp_path.iterdir()} == {".lvqkit", "tables"}
    with start(tmp_path) as app:
        assert "slow.csv gave no result. The app was stopped while it ran." in app.text(app.client.get("/"))


@on_linux
def test_two_runs_at_once_do_not_mix_and_outlast_the_server(start, tmp_path):
    with start(tmp_path, LOKY_MAX_CPU_COUNT="1") as app:
        form = app.open({"table.csv": clinic().drop(columns="hospital").to_csv(index=False)})
        runs = {size: app.post(form, target="label", folds="2", panel=size, run="1") for size in (1, 2)}
        names = {size: app.finish(page).url.path.rpartition("/")[2] for size, page in runs.items()}
        app.process.send_signal(signal.SIGTERM)
        wait_for(lambda: not alive_in(app.process.pid))
    for size, name in names.items():
        assert (pd.read_csv(tmp_path / name / "features.csv")["status"] == "selected").sum() == size
        (tmp_path / name / ".form.json").unlink()  # as if the command had written it
    with start(tmp_path) as app:
        assert all(f"A panel of {size} of" in app.client.get("/").text for size in names)
        again = app.client.post(f"/studies/{names[2]}/next")
        assert "Find a panel of 2 features" in again.text and "in 2 folds" in again.text
        (table,) = tmp_path.glob("tables/*/table.csv")
        content = table.read_bytes()
        table.unlink()  # as if it were elsewhere
        asking = app.client.post(f"/studies/{names[2]}/next")
        assert "Add it, and the other choices are kept" in asking.text
        assert "Find a panel of 2 features" in app.post(app.open({"table.csv": content}, asking), go="aim").text
