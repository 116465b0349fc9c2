"""Whatever fails, and whenever, a folder holds one whole result and all of the user's files."""

import errno
import itertools
import os
import shutil
from pathlib import Path

import pytest

from lvqkit import GLVQ, GMLVQ, InputError, analyze, save
from lvqkit.persistence import writer
from support import blobs, run_python

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MINE = {"notes.txt": b"mine", "figures/mine.svg": b"<svg/>", "sweep.csv": b"my,sweep"}


def files():
    return {path.relative_to("out").as_posix(): path.is_file() and path.read_bytes() for path in Path("out").rglob("*")}


def failing_at(call, real, error, calls):
    def function(*arguments):
        if next(calls) == call:
            raise error
        return real(*arguments)

    return function


@pytest.fixture
def study(command, frame):
    return lambda seed: analyze(frame, "label", select=False, folds=2, jobs=1, seed=seed)


@pytest.mark.parametrize("earlier", [True, False])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()], ids=repr)
def test_each_write_and_rename_may_fail(earlier, error, study, monkeypatch):
    Path("out/figures").mkdir(parents=True)
    if earlier:
        study(0).save("out")
    for name, content in MINE.items():
        Path("out", name).write_bytes(content)
    before, new = files(), study(1)
    for call in itertools.count():
        with monkeypatch.context() as patch:
            calls = itertools.count()
            for name in ("replace", "fsync"):
                patch.setattr(os, name, failing_at(call, os.replace if name == "replace" else id, error, calls))
            try:
                new.save("out", force=True)
                break
            except type(error) as raised:
                assert isinstance(raised, KeyboardInterrupt) or "disk that holds out is full" in str(raised)
        assert files() == before
    assert call > 20 and MINE.items() <= files().items() and b'"seed": 1' in files()["result.json"]
    assert not [name for name in files() if "sweep-" in name or name.startswith(".")]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_killed_run_mixes_nothing_and_the_next_brings_the_old_result_back(tmp_path):
    code = """
import os, pathlib
from lvqkit.persistence.writer import recover, write_files
out, names, real = pathlib.Path("out"), ["a", "b", "figures/c"], os.replace
write_files(out, dict.fromkeys(names, b"old"))
for last in range(6):
    if not os.fork():
        calls = iter(range(99))
        os.replace = lambda *paths: os._exit(0) if next(calls) == last else real(*paths)
        write_files(out, dict.fromkeys(names, b"new"), names)
    os.wait()
    assert len({(out / name).read_bytes() for name in names if (out / name).exists()}) <= 1
    recover(out)
    assert [(out / name).read_bytes() for name in names] == [b"old"] * 3 and len(os.listdir(out)) == 3
print(last)
"""
    assert run_python(code, cwd=tmp_path) == "5\n"


def test_a_failed_first_run_leaves_no_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing_at(1, id, OSError("broken"), itertools.count()))
    with pytest.raises(OSError, match="broken"):
        writer.write_files(tmp_path / "new" / "out", {"a": b"", "figures/b": b""})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["features.csv", "held_out.csv", "result.json", "report.html"])
def test_an_edited_file_is_the_users(name, study):
    study(0).save("out")
    Path("out", name).write_bytes(Path("out", name).read_bytes().replace(b"0", b"00", 1))
    before = files()
    with pytest.raises(InputError, match=name):
        study(1).save("out", force=True)
    assert files() == before


def test_save_and_predict_replace_only_their_own_kind(command, frame):
    frame.to_csv("data.csv", index=False)
    shutil.copy("data.csv", "other.csv")
    model = GMLVQ().fit(frame.iloc[:, :5], blobs(90)[1])
    for _ in range(2):
        save(model, "model.lvq")
        assert command("predict", "model.lvq", "data.csv", "--out", "p.csv", "--force").code == 0
    with pytest.raises(InputError, match="not a model file"):
        save(model, "other.csv")
    assert "will not replace" in command("predict", "model.lvq", "data.csv", "--out", "other.csv", "--force").err
    assert Path("other.csv").read_bytes() == Path("data.csv").read_bytes()


def test_no_folder_is_made_private_to_its_owner(tmp_path, monkeypatch):
    """On Windows, the mode 0o700 gives access rights that the files keep when they are moved out."""
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: modes.append(mode) or mkdir(path, mode))
    save(GLVQ().fit(*blobs()), tmp_path / "new" / "model.lvq")
    assert modes and 0o700 not in modes
