"""A run replaces only what an earlier run wrote."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from lvqkit import GMLVQ, save
from support import blobs

OPTIONS = ("--target", "label", "--out", "out", "--jobs", 1)


def files():
    return {path.as_posix(): path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


@pytest.fixture
def train(command, frame):
    frame.to_csv("data.csv", index=False)
    Path("out/figures").mkdir(parents=True)
    return lambda *flags, data="data.csv": command("train", data, *OPTIONS, "--folds", 2, *flags)


def test_a_result_is_replaced_only_by_force(train):
    train()
    before, refused = files(), train("--seed", 1)
    assert refused.code == 1 and "--force" in refused.err and files() == before
    assert train("--seed", 1, "--force").code == 0
    assert json.loads(Path("out/result.json").read_text())["settings"]["seed"] == 1


@pytest.mark.parametrize("given", ["out/features.csv", "link.csv", "hard.csv"])
def test_the_input_is_never_replaced(train, given):
    shutil.copy("data.csv", "out/features.csv")
    Path("link.csv").symlink_to("out/features.csv")
    Path("hard.csv").hardlink_to("out/features.csv")
    before, refused = files(), train("--force", data=given)
    assert refused.code == 1 and "one of the inputs" in refused.err and files() == before


def test_nor_is_an_input_that_an_earlier_run_wrote(train):
    train()
    before, refused = files(), train("--force", data="out/features.csv")
    assert "one of the inputs" in refused.err and files() == before


@pytest.mark.parametrize("earlier_run", [False, True])
@pytest.mark.parametrize("name", ["features.csv", "result.json", "report.html", "model.lvq", "figures/roc.svg"])
def test_a_users_file_in_the_way_is_refused(train, name, earlier_run):
    if earlier_run:
        train()
    Path("out", name).write_text("mine")
    before, refused = files(), train("--force")
    assert refused.code == 1 and name in refused.err and files() == before


def test_a_model_that_the_user_saved_is_theirs(train):
    save(GMLVQ().fit(*blobs()), "out/model.lvq")
    before = files()
    assert train("--force").code == 1 and files() == before


def test_users_files_beside_the_result_stay(train):
    for name in ("sweep.csv", "figures/hits.svg", "figures/sweep-error.pdf"):
        Path("out", name).write_text("mine")
    before = files()
    assert train().code == train("--force").code == 0
    assert before.items() <= files().items()


def test_a_folder_without_its_report_is_refused(train):
    train()
    Path("out/report.html").unlink()
    before = files()
    assert train("--force").code == 1 and files() == before


@pytest.mark.parametrize(
    "edit",
    [lambda rows: rows.assign(seen_by="me"), lambda rows: rows.set_index(rows["reason"].rename("ward")).reset_index()],
)
def test_predictions_with_a_column_of_the_users_are_not_replaced(edit, command, frame):
    frame.to_csv("data.csv", index=False)
    assert command("train", "data.csv", "--target=label", "--folds=2", "--jobs=1", "--out=out").code == 0
    predict = ("predict", "out", "data.csv", "--out=p.csv", "--force")
    assert command(*predict, "--explain").code == command(*predict).code == 0
    edit(pd.read_csv("p.csv")).to_csv("p.csv", index=False)
    mine = Path("p.csv").read_bytes()
    assert "will not replace" in command(*predict).err and Path("p.csv").read_bytes() == mine
