"""What the pages say, without their figures."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lvqkit
from support import clinic, public_file

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("command")]


def text_of(folder="out"):
    page = Path(folder, "report.html").read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def study(table=None, **options):
    options = {"target": "label", "drop": "hospital", "folds": 3, "jobs": 1, "out": "out", "force": True} | options
    return lvqkit.analyze(clinic() if table is None else table, **options)


def test_participants_and_the_flow_of_rows():
    table = clinic(120)
    table.loc[:3, "label"] = None
    table.loc[10, "age"] = np.nan
    study(pd.concat([table, table[20:21]]), where="m5<3", clinical=["age", "sex"], select=False)
    kept = table[(table.m5 < 3) & table.label.notna()]
    flow = pd.read_csv("out/tables/flow.csv").set_index("Step").Samples
    assert (
        flow.tolist()[:5] == [121, (table.m5 >= 3).sum(), (table.m5[:4] < 3).sum(), 1, len(kept)]
        and flow["In the table"] == 121
    )
    people, cases = pd.read_csv("out/tables/participants.csv", index_col=0).case, kept[kept.label == "case"]
    assert people["age"].startswith(f"{cases.age.median():.3g} (")
    assert people["sex: m"] == f"{(cases.sex == 'm').sum()} ({(cases.sex == 'm').mean():.0%})"
    assert f"case, n = {len(cases)}" in text_of() and "4 samples without an outcome" in text_of()


def test_each_outcome_has_its_own_words():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 8))).add_prefix("x")
    noise["label"] = ["case", "control"] * 150
    study(noise, drop=())
    assert "Report that nothing was found" in text_of()
    failed = study(noise, drop=(), panel=2).to_dict()["score"]
    assert f"AUC, panel of 2 {failed['auc']:.2f}" in text_of() and "panel does not predict" in text_of()
    study(noise.assign(x0=noise.x0 + 0.72 * (noise.label == "case")), drop=())
    assert "weak or uncertain" in text_of() and "leads for a larger study" in text_of()


@pytest.mark.parametrize("rows", [["key,name", "m0,Citrate", "m1,=Urea"], ["M0;Citrate", "m1;=Urea", "m2;x"]])
def test_features_are_shown_by_their_names_and_known_by_their_keys(command, rows):
    Path("names.csv").write_text("\n".join(rows))
    clinic().to_csv("data.csv", index=False)
    result = study("data.csv", names="names.csv", panel=2, divide_by="creatinine").to_dict()
    assert result["names"] == {"m0": "Citrate", "m1": "=Urea"} and "Citrate ↑" in text_of()
    assert pd.read_csv("out/features.csv").set_index("feature").name["m1"] == "'=Urea"
    assert lvqkit.predict("out", clinic(seed=1))["prediction"].notna().mean() > 0.9
    assert json.loads(command("select", "--plan=out", "--out=again", "--json").out)["names"] == result["names"]
    Path("names.csv").write_text("a,b\nc,d\n")
    assert "names none" in command("inspect", "data.csv", "--names=names.csv").err


def test_names_come_from_a_second_sheet_or_a_lineage():
    table = lvqkit.read_table(public_file("wild/gastric_cancer_nmr.xlsx"), target="Class", drop="SampleType")
    assert table.schema.names["M3"] == "1_7-Dimethylxanthine" and "M3" in table.feature_names
    taxa = {"m0": "k__Bacteria|p__Fusobacteria|g__Fusobacterium", "m1": "k__Bacteria;f__Lachnospiraceae;g__"}
    names = lvqkit.read_table(clinic().rename(columns=taxa), target="label").schema.names
    assert list(names.values()) == ["Fusobacterium", "Lachnospiraceae, unclassified"]


def test_validate_sets_a_model_beside_its_study_and_another(command):
    good = study(only=["m0", "m1"], select=False, out="good")
    study(pd.concat([clinic(), clinic(seed=1)[:10]]), only="age", select=False, out="poor", independent_rows=True)
    clinic(300, seed=1).to_csv("cohort.csv", index=False)
    result = json.loads(command("validate", "good", "cohort.csv", "--against=poor", "--out=out", "--json").out)
    other, rows = result["comparators"]["against"], pd.read_csv("out/held_out.csv")
    assert result["training"]["auc"] == good.to_dict()["score"]["auc"] and len(rows) == result["n_samples"]
    assert other["auc_difference"] == pytest.approx(result["score"]["auc"] - other["auc"])
    assert other["sensitivity"] == pytest.approx((rows.against_prediction == "case")[rows.truth == "case"].mean())
    for words in ("better than the other model", "in its own study", "Guessing 0.50", "What next?"):
        assert words in text_of()
    assert (
        lvqkit.validate("good", "cohort.csv", against="good").to_dict()["comparators"]["against"]["auc_difference"] == 0
    )


def test_inspect_opens_with_a_verdict_and_finds_repeats(command):
    table = clinic().drop(columns="hospital").assign(copy=lambda rows: rows.m3)
    table.loc[::9, "m4"] = 0.0375
    table.to_csv("data.csv", index=False)
    assert command("inspect", "data.csv", "--target=label", "--out=out").out.startswith("Ready to run")
    remarks = pd.read_csv("out/tables/columns.csv").set_index("Column").Remark.dropna()
    assert sorted(remarks.index) == ["copy", "m3", "m4"] and "0.0375" in text_of()
    assert command("inspect", "data.csv").out.startswith("Not ready yet: 1 question")
