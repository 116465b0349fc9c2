import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lvqkit import GMLVQ, InputError, NafesSelector, load, read_table, save
from support import blobs, run_python

PREDICT = ("predict", "model.lvq", "new.csv", "--out", "p.csv")


@pytest.fixture
def trained(command, frame):
    frame.insert(0, "patient id", [f"00{i}" for i in range(len(frame))])
    frame["site"] = np.resize(["north", "south", "west"], len(frame))
    frame.to_csv("data.csv", index=False)
    table = read_table("data.csv", target="label")
    model = GMLVQ().fit(table.X, table.y)
    save(model, "model.lvq", table=table)
    return frame, model.predict_proba(table.X)


def written():
    return pd.read_csv("p.csv", dtype={"patient id": str}, float_precision="round_trip")


def test_columns_are_matched_by_name_and_labels_are_scored(command, trained):
    frame, probabilities = trained
    frame[frame.columns[::-1]].assign(extra="<5 or so").to_csv("new.csv", index=False, sep=";", decimal=",")
    summary = json.loads(command(*PREDICT, "--json").out)
    assert written().columns[:4].tolist() == ["patient id", "prediction", "probability_healthy", "probability_ill"]
    assert written()["patient id"].tolist() == frame["patient id"].tolist()
    assert_allclose(written().iloc[:, 2:4], probabilities, rtol=1e-12)
    assert summary["score"]["accuracy"] == (written()["prediction"] == frame["label"]).mean() > 0.85


def test_one_row_with_one_level_and_no_label(command, trained):
    frame, probabilities = trained
    frame.iloc[[4]].drop(columns="label").to_csv("new.csv", index=False)
    assert command(*PREDICT).code == 0
    assert_allclose(written().iloc[0, 2:4].astype(float), probabilities[4])


def test_unseen_levels_missing_columns_and_slips_are_named(command, trained):
    frame = trained[0]
    frame.assign(site=["east", *frame["site"][1:]]).to_csv("new.csv", index=False)
    assert "the level 'east'" in command(*PREDICT).err and written()["prediction"].isna().sum() == 1
    for spoiled, cause in [
        (frame.replace({"site": {"west": "east"}}), "'site' has levels that the model does not know: 'east'"),
        (frame.drop(columns=["f1", "f3"]), "'f1', 'f3'"),
        (frame.assign(f2="high"), "Row 2, column 'f2'"),
    ]:
        spoiled.to_csv("new.csv", index=False)
        done = command(*PREDICT, "--force")
        assert done.code == 1 and cause in done.err and len(written()) == len(frame)


def test_nothing_is_overwritten_unasked(command, trained):
    trained[0].to_csv("new.csv", index=False)
    Path("p.csv").write_text("precious")
    assert "--force" in command(*PREDICT).err and Path("p.csv").read_text() == "precious"
    assert "one of the inputs" in command(*PREDICT[:-1], "new.csv", "--force").err


def test_doubtful_and_far_rows(command, trained):
    frame = trained[0]
    frame.loc[0, "f0"] = 500
    frame.to_csv("new.csv", index=False)
    assert "'f0' is 500, far outside" in command(*PREDICT, "--min-confidence", 0.9).err
    assert written().index[written()["far_from_prototypes"]].tolist() == [0]
    undecided = written()["prediction"].isna()
    assert 0 < undecided.sum() < len(frame) and undecided.equals(~(written().iloc[:, 2:4].max(axis=1) >= 0.9))


def test_explanations_add_up_and_mark_imputed_cells(command, trained):
    frame = trained[0]
    frame.loc[3, "f1"] = np.nan
    frame.to_csv("new.csv", index=False)
    command(*PREDICT, "--explain")
    assert_allclose(written().filter(like="contribution_").sum(axis=1), written()["margin"])
    assert written()["imputed"].dropna().to_dict() == {3: "f1"}


@pytest.mark.parametrize("name", ["select", "train"])
def test_the_commands_models_need_only_their_own_columns(command, frame, name):
    frame.rename(columns={"f0": "=1+1"}).replace({"ill": "@ill"}).to_csv("data.csv", index=False)
    assert command(name, "data.csv", "--target", "label", "--out", ".", "--jobs", 1).code == 0
    model = load("model.lvq")
    assert len(model.feature_names_in_) == {"select": 2, "train": 5}[name]
    rows = pd.read_csv("data.csv", float_precision="round_trip")[model.feature_names_in_]
    rows.to_csv("new.csv", index=False)
    command(*PREDICT)
    assert_allclose(written()["probability_@ill"], model.predict_proba(rows)[:, 0], rtol=1e-12)
    for file in ("p.csv", "features.csv"):
        cells = [cell for row in csv.reader(Path(file).read_text().splitlines()) for cell in row]
        assert "'@ill" in cells and not any(cell.startswith(("=", "@")) for cell in cells)


def test_tables_without_names_are_matched_by_position_only_if_that_is_safe(command, frame):
    frame = frame[["label", "f0", "f1", "f2"]]
    frame.to_csv("data.csv", index=False, header=False)
    command("train", "data.csv", "--target", 0, "--out", ".", "--jobs", 1)
    frame.drop(columns="label").to_csv("new.csv", index=False, header=False)
    command(*PREDICT)
    assert (written()["prediction"] == frame["label"]).mean() > 0.85
    frame[["f0", "f1"]].to_csv("new.csv", index=False, header=False)
    assert "without names" in command(*PREDICT, "--force").err


def test_models_from_arrays_and_selectors_without_a_selection(command, frame):
    frame.to_csv("new.csv", index=False)
    save(NafesSelector(random_state=0).fit(*blobs(90)), "model.lvq")
    assert "by position" in command(*PREDICT).err and (written()["prediction"] == blobs(90)[1]).mean() > 0.85
    save(NafesSelector(random_state=0).fit(*blobs(90, shift=0)), "model.lvq")
    assert "selected no feature" in command(*PREDICT, "--force").err


def test_predict_needs_no_scikit_learn(trained):
    code = f"import sys, lvqkit.cli; lvqkit.cli.main({[*PREDICT[:2], 'data.csv', *PREDICT[3:]]}); print(*sys.modules)"
    assert not {"sklearn", "scipy", "matplotlib", "numba"} & set(run_python(code).split())


def test_inspect_shows_the_reading(command, trained):
    shown = command("inspect", "data.csv", "--target", "label").out
    assert (
        "left out: row counter" in shown and "'north', 'south', 'west'" in shown and "healthy (45), ill (45)" in shown
    )
    assert json.loads(command("inspect", "data.csv", "--drop", "f0", "--json").out)["n_features"] == 8


def test_a_small_class_is_refused_with_a_flag_that_gets_past_it(command, frame):
    frame.assign(label=["rare", "rare", *frame["label"][2:]]).to_csv("data.csv", index=False)
    train = ("train", "data.csv", "--target", -1, "--out", "out", "--jobs", 1, "--json")
    assert "--min-class-size 3" in command(*train).err
    assert json.loads(command(*train, "--min-class-size", 3).out)["n_samples"] == 88


@pytest.mark.filterwarnings("error")
def test_a_model_saved_with_its_table_knows_the_names_in_python_too(trained):
    model, table = load("model.lvq"), read_table("data.csv", target="label")
    named = pd.DataFrame(table.X, columns=table.feature_names)
    assert_allclose(model.predict_proba(named), model.predict_proba(table.X))
    assert model.explain(table.X).feature_names == table.feature_names
    with pytest.raises(InputError, match="same order"):
        model.predict(named[named.columns[::-1]])
    with pytest.raises(InputError, match="needs the columns"):
        model.predict(named.rename(columns={"f0": "other"}))
    save(NafesSelector(random_state=0).fit(table.X, table.y), "selector.lvq", table=table)
    selector = load("selector.lvq")
    assert selector.get_feature_names_out().tolist() == ["f0", "f1"]
    assert selector.estimator_.explain(selector.transform(named)).feature_names == ["f0", "f1"]


def test_a_row_that_lacks_most_markers_is_undecided(command, trained):
    frame = trained[0][:2].copy()
    frame.loc[0, ["f0", "f1", "f2", "f3"]] = np.nan
    frame.to_csv("new.csv", index=False)
    assert "most of the model" in command(*PREDICT).err and written()["prediction"].isna().tolist() == [True, False]
