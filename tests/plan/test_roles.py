import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from lvqkit import InputError, analyze, load, predict, read_table
from support import clinic

pytestmark = [pytest.mark.usefixtures("command"), pytest.mark.filterwarnings("ignore::UserWarning")]
QUICK = {"select": False, "folds": 2, "jobs": 1}


@pytest.mark.parametrize("source", ["table", "sheet"])
def test_a_clinical_column_is_not_normalised_with_the_assay(source):
    table = clinic().drop(columns="hospital")
    if source == "table":
        study = analyze(table, "label", normalize="pqn", clinical="age", **QUICK)
    else:
        sheet = table[["sample_id", "age", "label"]]
        study = analyze(table.filter(regex="^(sample|m)"), "label", samples=sheet, keep="age", normalize="pqn", **QUICK)
        assert "'age'" in study.to_dict()["guesses"]["clinical"]
    age = study.features.set_index("feature").loc["age"]
    assert study.to_dict()["roles"]["clinical"] == ["age"]
    assert age["auc"] == pytest.approx(roc_auc_score(table["label"] == "case", table["age"]))
    assert age["median_case"] == pytest.approx(table["age"][table["label"] == "case"].median())
    diluted = table.assign(**{name: 7 * table[name] for name in table.filter(regex="^(m|creat)")})
    assert_allclose(study.predict(diluted)["probability_case"], study.predict(table)["probability_case"])


def test_a_gap_in_a_clinical_column_is_no_low_value():
    table = clinic().drop(columns="hospital")
    study = analyze(table, "label", impute="low", clinical="age", scale="linear", **QUICK)
    row, model = pd.get_dummies(table, columns=["sex"], prefix_sep="=", dtype=float)[:1], study.model
    unknown, typical = (row.assign(age=age)[model.feature_names_in_] for age in (np.nan, table["age"].mean()))
    assert_allclose(model.predict_proba(unknown), model.predict_proba(typical))


def test_every_column_has_one_role(command):
    clinic().assign(note="x").to_csv("data.csv", index=False)
    flags = ["--target=label", "--only=m0", "--only=M1", "--clinical=age", "--adjust=sex", "--center=hospital"]
    result = json.loads(command("inspect", "data.csv", *flags, "--json").out)
    assert result["feature_names"] == ["m0", "m1", "age"]
    assert {role: names for role, names in result["roles"].items() if names} == {
        "target": ["label"],
        "centre": ["hospital"],
        "clinical": ["age"],
        "covariate": ["sex"],
        "identifier": ["sample_id"],
        "left_out": [*(f"m{i}" for i in range(2, 10)), "creatinine", "note"],
    }


@pytest.mark.parametrize(
    "pair", ["clinical drop", "clinical adjust", "groups centre", "keep drop", "only adjust", "centre adjust"]
)
def test_two_roles_for_one_column_are_refused(pair):
    with pytest.raises(InputError, match="'sex' is given as both") as refusal:
        read_table(clinic(), target="label", **dict.fromkeys(pair.split(), "sex"))
    assert all(option in str(refusal.value) for option in pair.split())


def test_a_column_outside_only_is_not_read():
    table = clinic().astype({"m5": object})
    table.loc[3, "m5"] = "1.5 or so"
    assert read_table(table, target="label", only=["m0"]).feature_names == ["m0"]
    with pytest.raises(InputError, match="too few"):
        analyze(table, "label", only=["m0", "m1"], normalize="total")


def test_scores_come_from_centres_that_were_left_out():
    table = clinic(180)
    table.loc[0, "hospital"] = " North"
    study = analyze(table, "label", centre="hospital", jobs=1, out="out")
    rows = pd.read_csv("out/held_out.csv")
    assert rows.groupby(rows["hospital"].str.strip().str.lower())["fold"].agg(set).tolist() == [{1}, {2}, {3}]
    assert not study.features["feature"].str.contains("hospital").any()
    assert len(study.predict(table.drop(columns="hospital"))) == 180


@pytest.mark.parametrize(
    ("centres", "said"), [(["a"], "only one centre"), (["a", "b"], "coincide"), (["a", "b", None], "no gaps")]
)
def test_centres_that_cannot_be_left_out_are_refused(centres, said):
    with pytest.raises(InputError, match=said):
        analyze(clinic().assign(hospital=np.resize(np.array(centres, dtype=object), 90)), "label", centre="hospital")


def test_a_few_large_groups_are_no_pairs():
    study = analyze(clinic(), "label", groups="hospital", **QUICK)
    assert "paired" not in study.to_dict()["score"] and "centre='hospital'" in repr(study)


@pytest.mark.parametrize(
    "keywords",
    [{"model": "gmlvq"}, {"beta": 2}, {"regularization": 0.01}, {"loss": "soft"}, {"select": False, "rank": 1}],
)
def test_settings_and_the_model_say_what_ran(keywords):
    study = analyze(clinic(), "label", normalize="pqn", scale="log", drop="hospital", folds=2, jobs=1, **keywords)
    settings, model = study.to_dict()["settings"], study.model
    assert (settings["loss"], settings["sparsity"], settings["scale"]) == (model.loss, model.sparsity, model.scale)
    assert settings["model"] == "gmlvq" and model.scale == "log" and settings["regularization"] == model.regularization_
    assert hasattr(model, "sparsity_") == hasattr(model, "sigma_") == settings["select"]
    if "beta" in keywords:
        assert settings["beta"] is None and settings["selection_model"]["beta"] == 2


def test_an_included_marker_leaves_a_short_list():
    result = analyze(clinic(), "label", normalize="pqn", folds=2, jobs=1, include="m5").to_dict()
    assert "m5" in result["short_list"] and len(result["short_list"]) < result["n_features"] / 2
    assert result["settings"]["model"] == "auto" and result["settings"]["loss"] is None


def test_the_methods_and_the_hash_are_complete():
    table = clinic().drop(columns="hospital")
    hashes = set()
    for labels in (table["label"], table["label"][::-1].to_numpy()):
        sheet = table[["sample_id"]].assign(label=labels)
        sheet.to_csv("sheet.csv", index=False)
        table.filter(regex="^(sample|m)").to_csv("data.csv", index=False)
        for data, samples in (("data.csv", "sheet.csv"), (table.assign(label=labels), None)):
            analyze(data, "label", samples=samples, out="out", force=True, **QUICK)
            page = Path("out/report.html").read_text(encoding="utf-8")
            hashes.add(load("out/model.lvq").provenance_.data_sha256)
            assert "outliers" in page and any(one in page for one in hashes)
    assert len(hashes) == 4


def test_all_classes_but_one_can_be_merged():
    table = clinic().assign(label=np.resize(["Normal", "lung", "colon", "QC"], 90))
    assert set(read_table(table, target="label", merge="cancer!=Normal").y) == {"Normal", "cancer"}
    assert set(read_table(table, target="label", merge=["cancer!=Normal", "cancer!=QC"]).y) == {
        "Normal",
        "cancer",
        "QC",
    }


def test_a_model_knows_its_roles_its_rule_and_its_origin():
    keywords = {"clinical": "age", "adjust": "sex", "specificity": 0.9, "where": "sample_id!=s7"}
    result = analyze(clinic(), "label", out="out", **QUICK, **keywords).to_dict()
    model = load("out/model.lvq")
    assert model.schema_.roles == {"age": "clinical", "sex": "covariate"}
    assert (model.model_.decision.rule, model.model_.decision.target) == ("specificity", 0.9)
    assert model.provenance_.score["auc"] == result["score"]["auc"] and model.provenance_.classes == result["classes"]
    assert "s7" not in repr(model.provenance_)


def test_dividing_equals_a_table_of_ratios():
    table = clinic()
    ratios = table.assign(**{f"m{i}": table[f"m{i}"] / table["creatinine"] for i in range(10)})
    shared = {"clinical": "age", "adjust": "sex", "panel": 2, "folds": 2, "jobs": 1}
    study = analyze(table, "label", divide_by="creatinine", out="out", **shared)
    by_hand = analyze(ratios, "label", drop="creatinine", **shared)
    assert study.to_dict()["score"] == by_hand.to_dict()["score"] and study.to_dict()["roles"]["divisor"] == [
        "creatinine"
    ]
    assert_allclose(study.features["median_case"], by_hand.features["median_case"])
    needed = table[[*study.to_dict()["selected"], "creatinine", "sex"]]
    assert_allclose(predict("out", needed)["probability_case"], by_hand.predict(ratios)["probability_case"])
    assert "divided by the sample&#39;s creatinine" in Path("out/report.html").read_text(encoding="utf-8")
    for spoiled, said in ((0, "above zero"), (np.nan, "no gaps")):
        bad = table.assign(creatinine=table["creatinine"].where(table.index != 4, spoiled))
        with pytest.raises(InputError, match=said):
            study.predict(bad)
        with pytest.raises(InputError, match=said):
            analyze(bad, "label", divide_by="creatinine")
    with pytest.raises(InputError, match="column of numbers"):
        analyze(table, "label", divide_by="sex")
