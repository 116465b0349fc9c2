"""A study of a time to an event, from its table to its cohort and its calculator."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import lvqkit
from lvqkit import InputError, LVQSurvival, analyze
from lvqkit.outcomes.survival import SurvivalOutcome
from support import asked, framed, public_file, resolved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"time": "months", "folds": 3, "jobs": 1}


def followed(n=240, n_features=8, effect=0.8, seed=0, factor=1.0):
    """f0 raises the hazard and f1 lowers it. About half are censored."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, n_features))
    until_event = rng.exponential(40 / factor * np.exp(-effect * (X[:, 0] - X[:, 1])))
    until_loss = rng.uniform(5, 60, n)
    months = np.minimum(until_event, until_loss).round(1)
    return framed(X.round(4)).assign(months=months, status=(until_event <= until_loss) * 1)


def true_risk(frame, horizon, factor=1.0):
    return -np.expm1(-horizon * factor / 40 * np.exp(0.8 * (frame["f0"] - frame["f1"])))


def codes(frame, **options):
    return [question.code for question in resolved(frame, "status", time="months", **options).questions]


@pytest.fixture(scope="module")
def study():
    return analyze(followed(400), "status", **QUICK, horizon=24)


def test_it_finds_the_markers_and_their_risks(study):
    result = study.to_dict()
    new = followed(2000, seed=1)
    assert (result["outcome"], result["horizon"], set(result["selected"])) == ("survival", 24, {"f0", "f1"})
    assert result["n_events"] == followed(400)["status"].sum() == study.held_out["event"].sum()
    assert abs(result["score"]["concordance"] - result["comparators"]["cox"]["concordance"]) < 0.02
    assert {"auc", "brier", "calibration_slope", "observed_expected"} <= result["score"].keys()
    assert (study.predict(new)["risk"] - true_risk(new, 24)).abs().mean() < 0.05
    features = study.features.set_index("feature")
    assert features.loc["f0", "hazard_ratio_low"] > 1 > features.loc["f1", "hazard_ratio_high"]
    at_risk, with_event = pd.DataFrame(study.model.prototypes_, columns=study.model.feature_names_in_)["f0"]
    assert with_event > at_risk


def test_the_high_risk_group_as_a_test_agrees_with_the_true_risks(study, tmp_path):
    cohort = followed(3000, seed=1)
    score = lvqkit.validate(study, cohort, out=tmp_path).to_dict()["score"]
    is_high, risk = study.predict(cohort)["risk_group"] == "high", true_risk(cohort, 24)
    assert score["sensitivity"] == pytest.approx(np.average(is_high, weights=risk), abs=0.025)
    assert score["specificity"] == pytest.approx(np.average(~is_high, weights=1 - risk), abs=0.025)
    assert f"a sensitivity of {score['sensitivity']:.0%} (" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_each_q_value_follows_from_the_p_values(study):
    features = study.features
    assert_allclose(features["q_value"], stats.false_discovery_control(features["p_value"]))


def test_held_out_risks_do_not_know_their_own_outcome():
    frame = followed(90, 300, effect=0)
    result = analyze(frame, "status", **QUICK).to_dict()
    assert not result["selected"] and not result["short_list"] and result["score"]["all_concordance"] < 0.6


def test_a_column_of_the_censoring_is_no_marker():
    frame = followed(400, effect=0)
    until_loss = 30 * np.exp(frame["f2"])
    frame = frame.assign(
        status=frame["status"] * (frame["months"] <= until_loss), months=frame["months"].clip(upper=until_loss)
    )
    assert analyze(frame, "status", **QUICK).to_dict()["selected"] == []


def test_the_unit_of_time_changes_no_risk():
    frame = followed()
    in_months = analyze(frame, "status", **QUICK, horizon=24)
    in_days = analyze(frame.assign(months=frame["months"] * 32), "status", **QUICK, horizon=24 * 32)
    assert_allclose(in_months.held_out["risk"], in_days.held_out["risk"], atol=1e-9)


@pytest.mark.parametrize(
    "levels",
    [
        *[(1, 2), ("alive", "dead"), ("0:LIVING", "1:DECEASED"), ("No", "Yes"), (False, True), ("censored", "AML")],
        *[("0:DiseaseFree", "1:Recurred/Progressed"), ("no relapse", "relapse")],
    ],
    ids=str,
)
def test_a_status_is_read_as_people_write_it(levels):
    frame = followed()
    looked = resolved(frame.assign(status=np.array(levels)[frame["status"]]), "status", time="months")
    assert not looked.questions and (looked.task.sample(looked.table).outcome.event == frame["status"]).all()


def test_a_status_that_is_not_plain_is_a_question():
    frame = followed()
    assert codes(frame.assign(status=np.array(["A", "B"])[frame["status"]])) == ["positive"]
    for name in ("censored", "CNSR", "survived", "alive"):
        assert asked(frame.rename(columns={"status": name}), name, time="months") == ["positive"]
    # All were followed for five years, and 1 stands for those who lived that long.
    swapped = frame.assign(months=np.where(frame["status"], frame["months"], 60), status=1 - frame["status"])
    assert codes(swapped) == ["positive"] and codes(swapped, positive=0) == []


def test_a_further_level_is_a_question_whose_answers_work():
    frame = followed()
    frame["status"] = np.where(
        (frame.index < 30) & (frame["status"] == 0), "transplant", np.array(["alive", "dead"])[frame["status"]]
    )
    (question,) = resolved(frame, "status", time="months").questions
    counts = []
    for answer in question.answers:
        looked = resolved(frame, "status", time="months", **{answer.name: answer.value})
        assert not looked.questions
        counts.append(looked.task.facts(looked.table)["n_events"])
    assert counts == [(frame["status"] != "alive").sum(), (frame["status"] == "dead").sum()]
    numbered = frame.assign(status=frame["status"].map({"alive": 0, "transplant": 1, "dead": 2}))
    assert codes(numbered) == ["positive"]
    assert codes(numbered, positive=2) == codes(numbered, positive=2, censored=0) == ["further_status"]
    assert codes(numbered, censored=1) == []


def with_cell(value):
    frame = followed().astype({"months": object})
    frame.loc[3, "months"] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "flags", "words"),
    [
        (with_cell(-2), (), "is negative"),
        (with_cell(None), (), "is empty"),
        (with_cell("12+"), (), "'12+' is not a number"),
        (with_cell(9999), (), "a code for a missing value"),
        (followed().assign(months="2020-01-05"), (), "is not a number"),
        (followed().assign(months=5), (), "the same time"),
        (followed(16), (), "Too few events"),
        (followed().assign(status=0), ("--positive=0", "--censored=0"), "given as both"),
        (followed(), ("--horizon=61",), "beyond the longest follow-up"),
        (followed(), ("--horizon=0.01",), "Give a later --horizon"),
        (followed().assign(patient=np.arange(240) // 2), (), "several rows for 120 subjects"),
        (followed().assign(relapse=np.arange(240) % 2), (), "Is 'relapse' another outcome"),
        (followed().assign(pfs_months=np.arange(240) * 7 % 50 + 0.5), (), "Is 'pfs_months' another outcome"),
        (followed().assign(x=followed()["months"] * 30.4), (), "Is 'x' another outcome"),
        *(
            (followed(), (flag,), flag.split("=")[0] + " does not apply")
            for flag in ("--sensitivity=0.9", "--model=gmlvq", "--rank=1", "--classes=1")
        ),
        (followed(), ("--outcome=classes",), "--time does not apply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_and_writes_nothing(command, frame, flags, words):
    frame.to_csv("data.csv", index=False)
    done = command("select", "data.csv", "--target=status", "--time=months", "--out=out", *flags)
    assert done.code == 1 and words in " ".join(done.err.split()) and not Path("out").exists()


def test_a_time_of_zero_and_a_study_without_censoring_are_fine():
    frame = followed().assign(status=1)
    frame.loc[:5, "months"] = 0
    assert analyze(frame, "status", **QUICK).to_dict()["n_events"] == 240


def test_the_question_about_a_follow_up_time_is_answered_by_time():
    (question,) = resolved(followed(), "status").questions
    assert (question.answers[0].name, question.answers[0].value) == ("time", "months")


def test_centres_covariates_clinical_columns_subgroups_and_a_panel():
    frame = followed(360)
    rng = np.random.default_rng(1)
    frame["hospital"] = np.resize(["a", "b", "c"], 360)
    # A hospital's shift in a marker and in the times must not make that marker.
    frame.loc[frame["hospital"] == "c", ["f2", "months"]] *= [1, 0.3]
    frame["f2"] += 2 * (frame["hospital"] == "c")
    frame = frame.assign(age=rng.normal(60, 9, 360), sex=rng.choice(["f", "m"], 360))
    options = {"centre": "hospital", "clinical": "f0", "adjust": "age", "subgroup": "sex"}
    study = analyze(frame, "status", time="months", jobs=1, **options)
    result = study.to_dict()
    assert set(result["selected"]) == {"f0", "f1"} and result["comparators"]["clinical"]["adds_value"]
    assert min(one["concordance"] for one in [*result["centres"].values(), *result["subgroups"]["sex"].values()]) > 0.65
    assert "forest" in study.figure_names and study.features["adjusted_hazard_ratio"].notna().all()
    for panel in (2, "auto"):
        assert set(analyze(followed(), "status", **QUICK, panel=panel).to_dict()["selected"]) == {"f0", "f1"}


def test_assays_and_a_plan_that_repeats(command):
    frame = followed().assign(sample=[f"s{i}" for i in range(240)])
    frame[["sample", "status", "months"]].to_csv("sheet.csv", index=False)
    frame[["sample", "f0", "f1", "f2"]].to_csv("a.csv", index=False)
    frame[["sample", "f3", "f4", "f5"]].to_csv("b.csv", index=False)
    flags = (
        "--target=status",
        "--time=months",
        "--assay=a=a.csv",
        "--assay=b=b.csv",
        "--folds=2",
        "--jobs=1",
        "--json",
    )
    result = json.loads(command("select", "sheet.csv", *flags, "--out=out").out)
    assert result["assays"]["a"]["concordance"] > 0.7 > 0.6 > result["assays"]["b"]["concordance"]
    again = json.loads(command("select", "--plan=out", "--jobs=1", "--json", "--out=again").out)
    assert again["score"] == result["score"]


def test_an_effect_that_ends_is_named():
    rng = np.random.default_rng(0)
    frame = followed(600, effect=0)
    early = rng.exponential(30 * np.exp(-1.5 * frame["f0"]))
    frame = frame.assign(months=np.where(early < 8, early, 8 + rng.exponential(15, 600)).round(2), status=1)
    warnings = analyze(frame, "status", **QUICK).to_dict()["warnings"]
    assert [text for text in warnings if "changes over time for 'f0'." in text]


def test_a_steady_effect_is_not(study):
    assert study.to_dict()["warnings"] == []


def test_a_cohort_is_scored_and_recalibrated(study, tmp_path):
    cohort = followed(800, seed=2, factor=2)
    result = lvqkit.validate(study, cohort).to_dict()
    assert result["score"]["concordance"] > 0.7 and result["score"]["observed_expected"] > 1.25
    assert [text for text in result["warnings"] if "recalibrate" in text]
    local = lvqkit.recalibrate(study, cohort, out=tmp_path)
    assert local.to_dict()["score"]["observed_expected"] == pytest.approx(1, abs=0.05)
    new = followed(500, seed=3)
    assert (lvqkit.predict(tmp_path, new)["risk"] - true_risk(new, 24, 2)).abs().mean() < 0.05
    compared = lvqkit.validate(local, followed(800, seed=4, factor=2), against=study, horizon=12).to_dict()
    assert compared["horizon"] == 12 and compared["comparators"]["against"]["brier_difference"] < 0


def test_a_cohort_keeps_its_own_coding_and_must_have_the_models_unit(study):
    cohort = followed(200, seed=2)
    plain = lvqkit.validate(study, cohort).to_dict()["score"]
    for levels in ([1, 2], ["Alive", "Dead"]):
        assert (
            lvqkit.validate(study, cohort.assign(status=np.array(levels)[cohort["status"]])).to_dict()["score"] == plain
        )
    for changed, options, words in (
        (cohort.assign(months=cohort["months"] * 30), {}, "in the model's unit"),
        (cohort.assign(months=cohort["months"] / 12), {}, "beyond the longest follow-up"),
        (cohort.rename(columns={"months": "days"}), {"time": "days"}, "is in days"),
        (cohort.drop(columns="months"), {}, "'months'"),
        (cohort, {"horizon": 200}, "beyond the follow-up that the model learned from"),
        (cohort, {"prevalence": 0.1}, "does not apply"),
    ):
        with pytest.raises(InputError, match=words):
            lvqkit.validate(study, changed, **options)


def test_a_row_that_lacks_a_leading_marker_gets_no_risk(study):
    rows = followed(4, seed=5)
    rows.loc[0, "f0"] = np.nan
    predicted = study.predict(rows, explain=True)
    assert (
        predicted["risk"].isna().tolist() == [True, False, False, False] and "'f0' is missing" in predicted["reason"][0]
    )
    assert np.ptp(predicted["offset"]) < 1e-9
    with pytest.raises(InputError, match="does not apply"):
        study.predict(rows, min_confidence=0.9)


def test_the_report_has_the_curves_and_the_words(study, tmp_path):
    study.save(tmp_path)
    page = " ".join((tmp_path / "report.html").read_text(encoding="utf-8").split())
    assert {"kaplan-meier", "calibration", "decision-curve", "hazard-ratios"} <= set(study.figure_names)
    assert re.search(r"By 24 months, \d+% .* of the high-risk group had the event", page)
    held_out = study.held_out
    counts = [int(text.get_text()) for text in study.figure("kaplan-meier").axes[1].texts]
    assert counts[0] == (held_out["risk_group"] == "low").sum()
    assert counts[-1] == ((held_out["risk_group"] == "high") & (held_out["time"] >= 45)).sum()


def test_the_calculator_gives_the_risk_of_predict_or_none(study, command, browse):
    study.save("out")
    assert command("export", "out", "--out=page.html").code == 0
    tab = browse("page.html")
    rows = followed(12, seed=6)
    rows.loc[0, "f1"] = np.nan
    for (_, row), risk in zip(rows.iterrows(), study.predict(rows)["risk"], strict=True):
        for name in study.model.feature_names_in_:
            tab.fill(f"[name='{name}']", "" if np.isnan(row[name]) else str(row[name]))
        shown = tab.eval_on_selector_all("#prediction data", "found => found.map(data => +data.value)")
        assert shown == ([] if np.isnan(risk) else [pytest.approx(risk)])
        assert tab.locator("#drawing polyline").count() == 2 * len(shown)


def test_the_estimator_follows_scikit_learn_and_is_saved(tmp_path):
    frame = followed()
    X, y = frame.iloc[:, :8], np.rec.fromarrays([frame["status"] == 1, frame["months"]], names="dead,months")
    model = LVQSurvival(n_features=2, random_state=0).fit(X, y)
    assert cross_val_score(clone(model), X, y, cv=3).min() > 0.65
    assert set(np.flatnonzero(model.feature_importances_)) == {0, 1}
    curves = model.predict_risk(X, [0, 10, 20])
    assert (np.diff(curves) > 0).all() and model.horizon_ == 20
    assert curves[:, 2].mean() == pytest.approx(SurvivalOutcome(y.dead, y.months).risk_with_interval(20)[0], abs=0.03)
    lvqkit.save(model, tmp_path / "model.lvq")
    assert_allclose(lvqkit.load(tmp_path / "model.lvq").predict_risk(X), lvqkit.predict(model, X)["risk"])
    with pytest.raises(InputError, match="structured array"):
        LVQSurvival().fit(X, frame["months"])


def test_rotterdam_holds_in_the_german_cohort():
    study = analyze(public_file("outcomes/rotterdam.csv.gz"), "event", time="time", horizon=1826, folds=2, jobs=1)
    assert (
        lvqkit.validate(study, public_file("outcomes/rotterdam_external.csv.gz")).to_dict()["score"]["concordance"]
        > 0.64
    )
