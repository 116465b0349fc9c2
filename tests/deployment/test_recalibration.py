import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lvqkit
from lvqkit import GMLVQ, InputError, NafesSelector, analyze, recalibrate, validate

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def site(size, prevalence=0.5, baseline=0.0, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(size) < prevalence * size
    X = rng.normal(size=(size, 4)) + np.outer(y, [1, 1, 1, 0]) + baseline
    return pd.DataFrame(X).add_prefix("x").assign(label=np.where(y, "case", "control"))


@pytest.fixture(scope="module")
def study():
    return analyze(site(300), "label", sensitivity=0.9, jobs=1)


@pytest.mark.parametrize("size", [60, 400])
def test_a_new_site_gets_its_own_risks_and_the_same_order(size):
    study = analyze(site(300), "label", sensitivity=0.9, model="gmlvq", jobs=1)
    later = site(3000, 0.25, 0.7, seed=2)
    local = recalibrate(study, site(size, 0.25, 0.7, seed=1))
    before, after = (validate(model, later).to_dict() for model in (study, local))
    assert "recalibrate" in " ".join(before["warnings"]) and before["score"]["calibration_intercept"] < -1.5
    assert after["score"]["auc"] == pytest.approx(before["score"]["auc"], abs=1e-6)
    assert lvqkit.predict(local, later)["probability_case"].mean() == pytest.approx(0.25, abs=0.05)
    assert after["score"]["sensitivity"] > 0.85 and after["score"]["specificity"] > 2 * before["score"]["specificity"]
    facts = local.to_dict()
    assert ("only with 29 positive" in " ".join(facts["warnings"])) == (size == 60)
    assert facts["score"]["auc"] == facts["recalibration"]["before"]["auc"]
    assert (facts["recalibration"]["slope"] is None) == (size == 60)


def test_the_old_model_stays_and_the_new_one_knows_it(study, command):
    study.save("old")
    stored, cohort = Path("old/model.lvq").read_bytes(), site(100, 0.3, 0.5, seed=1)
    cohort.to_csv("site.csv", index=False)
    done = command("recalibrate", "old", "site.csv", "--out=new", "--prevalence=0.05", "--json")
    assert json.loads(done.out)["score"]["assumed_prevalence"] == 0.05
    assert command("recalibrate", "old", "site.csv", "--out=old", "--force").code == 1
    assert Path("old/model.lvq").read_bytes() == stored
    new = lvqkit.load("new/model.lvq")
    assert new.provenance_.parent == study.model.provenance_
    assert new.provenance_.settings["recalibrated_from"] == hashlib.sha256(stored).hexdigest()
    assert (new.prototypes_ == study.model.prototypes_).all()
    mixed = pd.concat([cohort, site(300)[::10], site(50, seed=3)])
    assert validate("new", mixed).to_dict()["n_samples"] == 50
    assert command("export", "new", "--out=calculator.html").code == 0


@pytest.mark.parametrize("model", [GMLVQ(), NafesSelector(random_state=0), lvqkit.AutoLVQ()], ids=type)
def test_a_model_without_a_rule_is_asked_for_one(model, command):
    rows, cohort = site(120), site(200, 0.3, 0.5, seed=1)
    lvqkit.save(model.fit(rows.drop(columns="label"), rows.label), "model.lvq")
    with pytest.raises(InputError, match="What is the cut-off for"):
        recalibrate("model.lvq", cohort, target="label")
    recalibrate("model.lvq", cohort, target="label", balanced=True, out="new")
    score = validate("new", site(2000, 0.3, 0.5, seed=2), target="label").to_dict()["score"]
    assert score["sensitivity"] == pytest.approx(score["specificity"], abs=0.12)
    assert lvqkit.load("new/model.lvq").model_.decision.rule == "even"


def test_what_cannot_be_recalibrated_is_refused(study, tmp_path):
    swapped = site(100, seed=1).replace({"case": "control", "control": "case"})
    for cohort, said in [(site(30, 0.2, seed=1), "Too few rows"), (site(40, 0, seed=1), "has 0"), (swapped, "chance")]:
        with pytest.raises(InputError, match=said):
            recalibrate(study, cohort, out=tmp_path / "new")
    assert not list(tmp_path.iterdir())
