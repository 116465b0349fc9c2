"""The figures of a diagnostic study, and of a finished model on another cohort."""

import json
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.metrics import recall_score, roc_auc_score

from lvqkit import GLVQ, GMLVQ, GRLVQ, analyze, load, validate
from lvqkit.core.calibration import cutoff_for
from lvqkit.core.reference import Reference
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places, sample_of
from lvqkit.study.cross_validation import run_fold
from lvqkit.study.tasks import task_of
from lvqkit.tables.table import Table
from support import blobs, framed, held_out, public_file, ring

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.full_statistics]
QUICK = {"select": False, "folds": 3, "jobs": 1}
TRAIN = ("train", "data.csv", "--target", "label", "--out", "out", "--jobs", 1, "--folds", 3)
VALIDATE = ("validate", "out", "new.csv", "--out", "checked")


def cohort(n=200, seed=0, labels=("healthy", "disease")):
    X, y = blobs(n, 4, n_classes=len(labels), shift=1, seed=seed)
    return framed(np.exp(X / 2)).assign(id=[f"p{seed}-{i}" for i in range(n)], label=np.array(labels)[y])


@pytest.mark.parametrize("labels", [("healthy", "disease"), ("a", "b", "c")])
def test_every_figure_can_be_recomputed(labels, command):
    frame = cohort(labels=labels).round(1)
    frame.loc[::9, "f0"] = np.nan
    frame.to_csv("data.csv", index=False)
    result, rows = json.loads(command(*TRAIN, "--json").out), pd.read_csv("out/held_out.csv")
    assert rows["id"].equals(frame["id"]) and rows["truth"].equals(frame["label"]) and set(rows["fold"]) == {1, 2, 3}

    def figures(label, prefix="probability_"):
        truth, named = rows["truth"] == label, rows["prediction"] == label
        return roc_auc_score(truth, rows[prefix + label]), recall_score(truth, named), recall_score(~truth, ~named)

    about = ["disease"] if len(labels) == 2 else labels
    assert result["positive"] == ("disease" if len(labels) == 2 else None)
    assert_allclose(
        [result["score"][key] for key in ("auc", "sensitivity", "specificity")], np.mean([*map(figures, about)], axis=0)
    )
    assert_allclose(result["comparators"]["logistic"]["auc"], np.mean([figures(one, "logistic_")[0] for one in about]))
    if len(labels) == 2:
        ill, well = (frame["f0"][frame["label"] == label].dropna() for label in labels[::-1])
        expected = (
            stats.mannwhitneyu(ill, well).statistic / len(ill) / len(well),
            ill.median(),
            ill.median() / well.median(),
        )
        found = pd.read_csv("out/features.csv", index_col="feature").loc["f0", ["auc", "median_disease", "fold_change"]]
        assert_allclose(found.astype(float), expected)


def test_a_centred_column_has_no_fold_change(command):
    frame = cohort(60)
    frame.assign(f3=frame["f3"] - frame["f3"].quantile(0.1)).to_csv("data.csv", index=False)
    command(*TRAIN)
    found = pd.read_csv("out/features.csv", index_col="feature")
    assert found.loc["f3", "median_healthy"] > 0 and found.index[found["fold_change"].isna()].tolist() == ["f3"]


@pytest.mark.parametrize("repeats", [1, 4])
def test_the_interval_of_the_auc_is_as_wide_as_its_spread(repeats):
    rng, y = np.random.default_rng(0), (np.arange(200) % 2).repeat(repeats)
    studies = special.expit(rng.normal(size=(200, 200)).repeat(repeats, axis=1) + y)
    auc = held_out(y, studies[0], np.arange(200).repeat(repeats), are_folds=False).concordance
    assert (auc.high - auc.low) / 3.92 == pytest.approx(np.std([roc_auc_score(y, one) for one in studies]), rel=0.2)


def test_a_cutoff_gives_new_rows_its_target():
    draws = np.random.default_rng(0).normal(size=(2000, 30))
    for targets, share in [((0.9, None), 0.1), ((None, 0.8), 0.8)]:
        cutoffs = [cutoff_for(one, np.arange(30) < 15, *targets) for one in draws]
        assert stats.norm.cdf(cutoffs).mean() == pytest.approx(share, abs=0.01)


def test_the_cutoff_and_the_prevalence_are_in_the_saved_model(command):
    plain, study = (
        analyze(cohort(600), "label", **QUICK, **more) for more in ({}, {"sensitivity": 0.95, "prevalence": 0.1})
    )
    study.save("out")
    new, result = cohort(4000, seed=1), study.to_dict()
    answers, score = study.predict(new), result["score"]
    assert (answers["prediction"] == "disease")[new["label"] == "disease"].mean() == pytest.approx(0.95, abs=0.03)
    assert ((answers["prediction"] == "disease") == (answers["probability_disease"] > result["cutoff"])).all()
    assert (load("out/model.lvq").predict(new.iloc[:, :4]) == answers["prediction"]).all()
    balanced = special.logit(plain.predict(new)["probability_disease"])
    assert_allclose(special.logit(answers["probability_disease"]), balanced + np.log(1 / 9), atol=1e-6)
    assert score["ppv"] == pytest.approx(score["sensitivity"] / (score["sensitivity"] + 9 * (1 - score["specificity"])))
    assert Path("out/figures/decision-curve.svg").exists()


def test_held_out_labels_change_no_probability_or_cutoff():
    (X, y), split = blobs(90, shift=1), (np.arange(60), np.arange(60, 90))
    answers = []
    for labels in (y, np.r_[y[:60], 1 - y[60:]]):
        table = Table(X, labels, list("abcde"))
        plan = Plan(select=False, positive="1", sensitivity=0.9)
        fold = run_fold(task_of(plan), Places.of(table, plan), sample_of(table), split)
        answers.append(np.column_stack(astuple(fold.predictions["result"])))
    assert (answers[0] == answers[1]).all()


@pytest.mark.parametrize("cls", [GLVQ, GRLVQ, GMLVQ])
def test_monotone_probabilities_never_turn_back(cls):
    (X, y), rising = blobs(), np.outer(np.linspace(0, 300, 200), np.arange(5) == 0)
    plain, monotone = (cls(monotone=flag).fit(X, y) for flag in (False, True))
    assert (np.diff(monotone.predict_proba(rising)[:, 1]) >= 0).all() and np.diff(
        plain.predict_proba(rising)[:, 1]
    ).min() < 0
    assert (monotone.predict(X) == plain.predict(X)).all()


def test_the_risk_of_hepatitis_rises_with_ast():
    frame = pd.read_csv(public_file("wild/hcv_r_write_csv.csv"), index_col=0)
    frame["Category"] = np.where(frame["Category"].str.startswith("0"), "donor", "patient")
    rising = frame.iloc[[0] * 100].assign(AST=np.geomspace(10, 3 * frame["AST"].max(), 100))
    risk = analyze(frame, "Category", **QUICK).predict(rising, same_units="all")["probability_patient"].dropna()
    assert (np.diff(risk) >= 0).all() and risk.iloc[-1] > 0.9 and len(risk) > 50


def test_a_better_comparator_is_named():
    X, y = blobs(300, 3, shift=0)
    X[:, :2] = 5 * X[:, [2]] + 0.3 * X[:, :2] + np.outer(y, [1, 0])
    result = analyze(framed(X[:, :2]).assign(y=y), "y", model="glvq", **QUICK).to_dict()
    assert result["comparators"]["logistic"]["auc_difference_interval"][1] < 0
    assert any(warning.startswith("Logistic regression on all features is better") for warning in result["warnings"])
    curved = analyze(framed(ring(300, 2)[0]).assign(y=ring(300, 2)[1]), "y", model="lgmlvq", **QUICK).to_dict()
    assert curved["comparators"]["logistic"]["auc_difference_interval"][0] > 0


@pytest.fixture
def trained(command):
    cohort().to_csv("data.csv", index=False)
    assert command(*TRAIN, "--sensitivity", 0.9).code == 0

    def on(frame, *flags):
        frame.to_csv("new.csv", index=False)
        return command(*VALIDATE, "--json", "--force", *flags)

    return on


def test_a_yes_or_no_marker_that_moved_is_given_by_its_shares(tmp_path):
    def treated(frame, every):
        return frame.assign(treated=(np.arange(len(frame)) // 2 % every == 0).astype(int))

    analyze(treated(cohort(), 10), "label", select=False, folds=2, jobs=1).save(tmp_path / "study")
    validate(tmp_path / "study", treated(cohort(seed=1), 2)).save(tmp_path / "checked")
    assert "treated,10%,50%,5" in (tmp_path / "checked/tables/shifts.csv").read_text(encoding="utf-8-sig")


def test_another_cohort_is_scored_by_the_frozen_model(trained):
    new, model = cohort(300, seed=1), load("out/model.lvq")
    result, ill = json.loads(trained(new[new.columns[::-1]]).out), new["label"] == "disease"
    assert result["score"]["auc"] == pytest.approx(roc_auc_score(ill, model.predict_proba(new.iloc[:, :4])[:, 0]))
    assert result["score"]["sensitivity"] == pytest.approx(
        recall_score(ill, model.predict(new.iloc[:, :4]) == "disease")
    )
    assert result["shifted"] == result["warnings"] == [] and validate("out", new).to_dict()["score"] == result["score"]

    assert json.loads(trained(new.assign(f2=8 * new["f2"])).out)["shifted"] == ["f2"]
    assert "<h1>The scales differ" in Path("checked/report.html").read_text(encoding="utf-8")
    assert json.loads(trained(new.assign(f2=1.5 * new["f2"])).out)["shifted"] == ["f2"]
    page = Path("checked/report.html").read_text(encoding="utf-8")
    assert "The cohort differs from the training table in 1 of" in page and "Check the units" not in page
    assert json.loads(trained(pd.concat([new, cohort()[:3]])).out)["n_training_rows"] == 3
    cases = json.loads(trained(new[ill]).out)
    assert cases["shifted"] == [] and cases["score"]["auc"] is cases["score"]["specificity"] is None
    assert cases["score"]["sensitivity"] == result["score"]["sensitivity"]
    renamed = trained(new.replace("disease", "sick"), "--merge", "disease=sick")
    assert json.loads(renamed.out)["score"] == result["score"]


def test_a_bad_cohort_writes_nothing(trained, command):
    for frame, cause in [
        (cohort().drop(columns="f1"), "'f1'"),
        (cohort().drop(columns="label"), "'label'"),
        (cohort().replace("disease", "sick"), "'sick'"),
    ]:
        done = trained(frame)
        assert done.code == 1 and cause in done.err and not Path("checked").exists()
    assert "one of the inputs" in command("validate", "out", "data.csv", "--out", "out", "--force").err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--positive ill", "'disease', 'healthy'"),
        ("--sensitivity 90", "between 0 and 1"),
        ("--prevalence 0", "--prevalence"),
        ("--sensitivity 0.9 --specificity 0.9", "Give one"),
    ],
)
def test_bad_targets_are_refused(flags, cause, command):
    cohort().to_csv("data.csv", index=False)
    done = command(*TRAIN, *flags.split())
    assert done.code == 1 and cause in done.err and not Path("out").exists()


def test_a_like_cohort_of_another_class_mix_is_seldom_shifted():
    def fires(seed):
        (X, y), kept = blobs(400, 10, seed=seed), np.arange(200, 400)
        X, kept = np.c_[np.exp(X), X[:, 3] > 1], kept[(y[kept] == 0) | (kept < 240)]
        return (
            Reference.of(X[:200], np.ones(X.shape[1], bool), y[:200], np.ones(2), X[:200])
            .shifted(X[kept], y[kept])
            .any()
        )

    assert sum(map(fires, range(100))) <= 5


def test_one_of_three_classes_can_be_the_positive_one():
    X, y = blobs(90, n_classes=3)
    result = analyze(
        framed(X).assign(label=np.array(["a", "b", "c"])[y]), "label", positive="b", select=False
    ).to_dict()
    assert result["score"]["auc"] == result["score"]["by_class"]["b"]["auc"] > 0.9
    assert result["cutoffs"]
