"""Whatever opens a folder next finishes or takes back what an interrupted run left there."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import lvqkit
from lvqkit.persistence import writer
from support import blobs

FILES = {"result.json": b"new", "b": b"new"}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_ctrl_c_in_the_last_clearing_up_leaves_the_new_result_alone(tmp_path, monkeypatch):
    writer.write_files(tmp_path, dict.fromkeys(FILES, b"old"))
    remove = shutil.rmtree

    def interrupted(*_, **__):
        monkeypatch.setattr(shutil, "rmtree", remove)
        raise KeyboardInterrupt

    monkeypatch.setattr(shutil, "rmtree", interrupted)
    with pytest.raises(KeyboardInterrupt):
        writer.write_files(tmp_path, FILES, FILES)
    assert names(tmp_path) == ["b", "result.json"] and (tmp_path / "b").read_bytes() == b"new"


def test_old_files_that_a_kill_left_hidden_are_removed(tmp_path, monkeypatch):
    writer.write_files(tmp_path, dict.fromkeys(FILES, b"old"))
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)
        writer.write_files(tmp_path, FILES, FILES)
    assert len(names(tmp_path)) == 3
    writer.recover(tmp_path)
    assert names(tmp_path) == ["b", "result.json"] and (tmp_path / "b").read_bytes() == b"new"


@pytest.mark.parametrize("use", [lvqkit.load, lambda path: lvqkit.predict(path.parent, pd.DataFrame(blobs()[0]))])
def test_a_half_installed_model_is_never_used(use, tmp_path, monkeypatch):
    path, models = tmp_path / "model.lvq", []
    for seed in (0, 1):
        lvqkit.save(lvqkit.GLVQ().fit(*blobs(seed=seed)), path)
        models.append(path.read_bytes())
    writer.write_files(tmp_path, {"result.json": b"old", "model.lvq": models[0]})
    move = os.replace

    def killed_before_the_last_move(source, target):
        if Path(target) == tmp_path / "result.json":
            raise SystemExit
        move(source, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "replace", killed_before_the_last_move)
        patch.setattr(writer, "_take_back", lambda *_: None)
        writer.write_files(tmp_path, {"result.json": b"new", "model.lvq": models[1]}, ["result.json", "model.lvq"])
    assert path.read_bytes() == models[1]
    use(path)
    assert path.read_bytes() == models[0] and names(tmp_path) == ["model.lvq", "result.json"]
