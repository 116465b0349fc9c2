"""Comparisons are like with like, and no verdict rests on the cut-off, the seed or a fold without features."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from lvqkit import InputError, analyze, load, validate
from support import blobs, framed

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.full_statistics]
QUICK = {"folds": 3, "jobs": 1, "resamples": 2}


def cohort(n=300, seed=0, shift=0.9):
    X, y = blobs(n, 5, shift=shift, seed=seed)
    return framed(X).assign(label=np.array(["healthy", "ill"])[y])


def said(result):
    return " ".join([*result["notes"], *result["warnings"]])


@pytest.fixture(scope="module")
def screening():
    return analyze(cohort(), "label", select=False, sensitivity=0.98, folds=3, jobs=1)


def test_every_model_of_a_comparison_has_the_cutoff(command):
    study = analyze(cohort(), "label", panel=2, specificity=0.95, out="out", **QUICK)
    result, rows = study.to_dict(), pd.read_csv("out/held_out.csv")
    score, logistic = result["score"], result["comparators"]["logistic"]
    assert (score["specificity"], logistic["specificity"]) == pytest.approx((0.95, 0.95), abs=0.05)
    assert logistic["sensitivity"] == pytest.approx(
        recall_score(rows["truth"], rows["class_by_logistic"], pos_label="ill")
    )
    assert score["all"] == pytest.approx(score["selected"], abs=0.05)


def test_the_verdict_does_not_depend_on_the_cutoff(screening):
    result = screening.to_dict()
    assert result["score"]["specificity"] < 0.4 and "chance" not in said(result)


def test_too_few_cases_for_the_sensitivity_get_the_number_needed():
    result = analyze(cohort(80), "label", select=False, sensitivity=0.98, folds=3, jobs=1).to_dict()
    assert "only with 149 positive samples; there are 40" in said(result)
    assert result["score"]["sensitivity_interval"][0] < 0.93


def test_predictive_values_have_intervals():
    score = analyze(cohort(), "label", select=False, prevalence=0.1, folds=3, jobs=1).to_dict()["score"]
    ratio = score["sensitivity"] / (1 - score["specificity"])
    # Mercaldo, Lau and Zhou (2007), for 150 + 150 rows that count as half.
    error = np.sqrt((1 / score["sensitivity"] - 1 + score["specificity"] / (1 - score["specificity"])) / 75)
    odds = ratio / 9 * np.exp(np.array([-1.96, 1.96]) * error)
    assert score["ppv_interval"] == pytest.approx(odds / (1 + odds), abs=0.025)


@pytest.mark.repeats
def test_a_small_study_averages_the_scores_of_its_divisions(command):
    cohort(60, seed=1, shift=0.25).to_csv("data.csv", index=False)
    done = command("select", "data.csv", "--target=label", "--out=out", "--jobs=1", "--resamples=2")
    result, rows = json.loads(Path("out/result.json").read_text()), pd.read_csv("out/held_out.csv")
    aucs = result["score"]["auc_by_repeat"]
    assert len(set(aucs)) == result["settings"]["repeats"] == 5
    assert result["score"]["auc"] == pytest.approx(np.mean(aucs))
    assert len(rows) == 60 and aucs[0] == pytest.approx(roc_auc_score(rows["truth"] == "ill", rows["probability_ill"]))
    assert "No model was saved" in done.out


def test_the_explanation_is_of_the_class_that_the_cutoff_names(screening):
    answers = screening.predict(cohort(seed=1), explain=True)
    assert ((answers["prediction"] == "ill") & (answers["probability_ill"] < 0.5)).any()
    assert answers["winner_class"].equals(answers["prediction"])


def test_more_training_does_not_drop_the_cutoff(screening, tmp_path):
    screening.save(tmp_path / "out")
    new = cohort(seed=1)
    with pytest.raises(InputError, match="cut-off"):
        load(tmp_path / "out/model.lvq").partial_fit(new.iloc[:, :5], new["label"])


def test_validating_for_the_other_class_keeps_the_models_cutoff(screening):
    other = validate(screening, cohort(seed=1), positive="healthy").to_dict()
    assert other["cutoff"] == pytest.approx(1 - screening.to_dict()["cutoff"])


def test_another_share_of_cases_is_no_shift_and_swapped_labels_are_named(screening):
    new = cohort(600, seed=1)
    mostly_ill = new[(new["label"] == "ill") | (new.index < 40)]
    assert "unit" not in said(validate(screening, mostly_ill).to_dict())
    swapped = said(validate(screening, new.assign(label=new["label"][::-1].to_numpy())).to_dict())
    assert "swapped" in swapped and "unit" not in swapped


def test_validate_scores_only_what_predict_calls(screening):
    new = cohort(seed=1)
    with pytest.raises(InputError, match="'f0'"):
        validate(screening, new.assign(f0=np.nan))
    expected = validate(screening, new[10:]).to_dict()["score"]
    new.iloc[:10, :5] = np.nan
    assert validate(screening, new).to_dict()["score"]["auc"] == expected["auc"]


@pytest.mark.parametrize("answer", [{"keep": "f4"}, {"impute": "low"}])
def test_gaps_that_follow_the_class_get_a_warning_and_no_advice_that_was_taken(answer):
    frame = cohort(120)
    frame["f4"] = np.exp(frame["f4"]).mask((frame["label"] == "healthy") & (frame.index > 20))
    text = said(analyze(frame, "label", select=False, folds=2, jobs=1, **answer).to_dict())
    assert "Gaps follow the class" in text and ("too low to measure" in text) == ("keep" in answer)
