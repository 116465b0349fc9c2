import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SELECT = ("select", "data.csv", "--target", "label", "--out", "out", "--jobs", 1)


@pytest.mark.figures
def test_json_and_files_agree(command, frame):
    frame.loc[::9, "f0"] = np.nan
    frame.to_csv("data.csv", index=False)
    done = command(*SELECT, "--json")
    result = json.loads(done.out)
    assert result == json.loads(Path("out/result.json").read_text())
    assert (result["n_samples"], result["n_features"], sorted(result["selected"])) == (90, 5, ["f0", "f1"])
    assert result["score"]["metric"] == "balanced_accuracy" and result["score"]["baseline"] == 0.5
    assert result["score"]["selected"] > 0.85 and result["score"]["all"] > 0.85
    ranked = result["selected"] + result["tentative"] + result["rejected"]
    assert pd.read_csv("out/features.csv")["feature"].tolist() == ranked


def test_flags_reach_the_analysis(command, frame):
    frame.to_csv("data.csv", index=False)
    flags = ("--model", "lgmlvq", "--validation", "holdout", "--seed", 3, "--no-balance", "--scoring", "accuracy")
    settings = json.loads(command(*SELECT, *flags, "--json").out)["settings"]
    expected = {"model": "lgmlvq", "validation": "holdout", "seed": 3, "balance": False, "scoring": "accuracy"}
    assert expected.items() <= settings.items()


def test_pure_noise_ends_well_and_says_so(command, frame):
    frame.drop(columns=["f0", "f1"]).to_csv("data.csv", index=False)
    done = command(*SELECT)
    assert done.code == 0 and "No feature is clearly linked to the outcome" in done.out


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: f.assign(label="ill"), "one class"),
        (lambda f: f.rename(columns={"label": "labels"}), "label"),
        (lambda f: f.assign(f2=[np.inf, *f["f2"][1:]]), "infinit"),
        (lambda f: f.assign(label=["rare", *f["label"][1:]]), "'rare' has only 1 row"),
        (lambda f: f.assign(label=f["f0"]), "computed from the outcome"),
        (None, "data.csv"),
    ],
)
def test_bad_input_is_explained(command, frame, spoil, cause):
    if spoil:
        spoil(frame).to_csv("data.csv", index=False)
    done = command(*SELECT)
    assert done.code == 1 and cause in done.err
    assert not done.out and not Path("out").exists()


def test_demo_never_overwrites_itself(command):
    Path("lvqkit-demo").mkdir()
    result = json.loads(command("demo", "--json", "--jobs", 1).out)
    assert result["score"]["selected"] >= 0.95
    assert Path("lvqkit-demo-2/features.csv").exists()


@pytest.mark.parametrize("size", [2, "auto"])
def test_panel_has_stand_ins_a_curve_and_uncertainty(command, frame, size):
    frame.assign(twin=frame["f0"] + 0.05 * frame["f4"]).to_csv("data.csv", index=False)
    result = json.loads(command(*SELECT, "--panel", size, "--resamples", 4, "--json").out)
    sizes = [row["n_features"] for row in result["panel_curve"]]
    assert len(result["selected"]) == 2 and sizes == ([1, 2, 3, 5, 6] if size == 2 else [1, 2, 3, 4, 5, 6])
    assert result["stand_ins"] in ({"f0": ["twin"], "f1": []}, {"twin": ["f0"], "f1": []})
    assert result["stability"]["over"] == "halves" and result["stability"]["count"] == 4
    row = pd.read_csv("out/features.csv", index_col="feature").loc["f1"]
    assert row["relevance_low"] < row["relevance_mean"] < row["relevance_high"]
    assert (row["highest_in"], row["lowest_in"]) == ("ill", "healthy") and row["frequency"] >= 0.5


def test_the_short_list_comes_first_and_the_rest_differ_too(command, frame):
    echoes = {f"echo{i}": frame["f0"] + (1.2 + 0.2 * i) * frame[f"f{2 + i}"] for i in range(3)}
    frame.drop(columns=["f2", "f3", "f4"]).assign(**echoes).to_csv("data.csv", index=False)
    result, features = json.loads(command(*SELECT, "--folds", 2, "--json").out), pd.read_csv("out/features.csv")
    assert {"f0", "f1"} <= set(result["short_list"]) < set(result["selected"])
    assert set(features.query("model_relevance > 0")["feature"]) == set(result["short_list"])
    assert set(features["selected_by"].dropna()) <= {"model", "test"} and features["q_value"].max() < 0.05
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert page.index("Which features?") < page.index("differ between the classes too")


def test_the_literal_rule_from_flags(command, frame):
    frame.to_csv("data.csv", index=False)
    result = json.loads(command(*SELECT, "--sparsity", "auto", "--threshold", 0, "--folds", 2, "--json").out)
    assert sorted(result["selected"]) == ["f0", "f1"] and result["settings"]["loss"] == "soft"
    assert "with no test against noise" in Path("out/report.html").read_text(encoding="utf-8")
    assert "--loss soft" in command(*SELECT, "--force", "--sparsity", 0.1, "--loss", "margin").err
    assert "--panel" in command(*SELECT, "--force", "--threshold", 0, "--panel", 2).err


def test_a_matrix_with_its_sheet_keeps_its_annotations_and_its_sheet(command, frame):
    samples = [f"S{i}" for i in range(90)]
    matrix = frame.drop(columns="label").set_axis(samples).T.rename_axis("gene")
    matrix.insert(0, "symbol", ["TP53", "BRCA1", "EGFR", "MYC", "KRAS"])
    matrix.to_csv("data.csv")
    Path("out").mkdir()
    for sheet in ("out/features.csv", "sheet.csv"):
        frame[["label"]].assign(sample=samples)[::-1].to_csv(sheet, index=False)
    assert "one of the inputs" in command(*SELECT, "--samples", "out/features.csv", "--force").err
    Path("out/features.csv").unlink()
    assert command(*SELECT, "--samples", "sheet.csv", "--folds", 2).code == 0
    assert set(pd.read_csv("out/features.csv").query("status == 'selected'")["symbol"]) == {"TP53", "BRCA1"}
    assert "<li>BRCA1" in Path("out/report.html").read_text(encoding="utf-8")
