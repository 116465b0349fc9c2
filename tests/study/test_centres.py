"""Centres and subgroups."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import lvqkit
from lvqkit import InputError, analyze
from lvqkit.evaluation.pooling import meta_analysis
from lvqkit.resampling.sample import Sample
from lvqkit.study.classification import balancing_weights
from lvqkit.training.splits import permutation
from support import public_file

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("command")]


def hospitals(seed=0, effect=1.0, size=50):
    """x0 to x2 are true, and x3 to x7 follow only the hospital, as the prevalence does."""
    rng = np.random.default_rng(seed)
    prevalence = np.repeat([0.15, 0.4, 0.6, 0.85], size)
    y = rng.random(len(prevalence)) < prevalence
    X = rng.normal(size=(len(y), 10))
    X[:, :3] += effect * y[:, None]
    X[:, 3:8] += 6 * prevalence[:, None]
    frame = pd.DataFrame(X).add_prefix("x")
    return frame.assign(hospital=np.repeat(list("abcd"), size), label=np.where(y, "case", "control"))


def run(frame, **options):
    study = analyze(frame, "label", jobs=1, out="out", force=True, **{"select": False} | options)
    return study.to_dict(), pd.read_csv("out/held_out.csv")


# metafor 3.8: rma(y, v, method="REML", test="adhoc") and predict(). τ², the mean, and the two intervals.
@pytest.mark.parametrize(
    ("estimates", "variances", "expected"),
    [
        ([1.9, 2.1, 1.2, 0.9], [0.025, 0.035, 0.29, 0.045], [0.29244, 1.57343, 0.60882, 2.53805, -0.39946, 3.54633]),
        ([1.05, 0.76, 0.70], [0.09, 0.022, 0.056], [0, 0.78890, 0.29015, 1.28765, 0.29015, 1.28765]),
        (
            [0.2, 0.25, 0.22, 0.18, 0.3, 0.21],
            [0.04, 0.05, 0.03, 0.1, 0.2, 0.06],
            [0, 0.21939, -0.02570, 0.46449, -0.02570, 0.46449],
        ),
        ([2.4, 0.3], [0.1, 0.02], [2.14500, 1.33095, -12.00837, 14.67027]),
    ],
)
def test_pooling_equals_metafor(estimates, variances, expected):
    result = meta_analysis(np.array(estimates), np.array(variances))
    assert [result.between, result.mean, *result.interval, *(result.prediction or ())] == pytest.approx(
        expected, abs=1e-4
    )


def test_what_only_marks_a_centre_is_not_selected():
    result, rows = run(hospitals(), select=True)
    assert sorted(result["selected"]) == ["x0", "x1", "x2"] and "centre" in result["guesses"]
    for name, own in rows.groupby("hospital"):
        assert own.fold.nunique() == 1
        assert result["centres"][name]["auc"] == pytest.approx(roc_auc_score(own.truth == "case", own.probability_case))
    features = pd.read_csv("out/features.csv").set_index("feature")
    assert (features.centres_agreeing[result["selected"]] == 4).all() and features.auc["x3"] < 0.65
    assert lvqkit.predict("out", hospitals(1)[["x0", "x1", "x2"]][:1])["prediction"].notna().all()
    assert analyze(hospitals(), plan="out", jobs=1).to_dict()["score"] == result["score"]


@pytest.mark.parametrize("options", [{}, {"model": "gmlvq"}, {"select": True}])
@pytest.mark.full_statistics
def test_knowing_the_prevalence_earns_nothing(options):
    result, _ = run(hospitals(effect=0.0), **options)
    low, high = result["score"]["auc_interval"]
    assert low < 0.5 < high and result["score"]["auc_mixed_folds"] < 0.62 and not result.get("selected")


@pytest.mark.parametrize("options", [{}, {"select": True, "sensitivity": 0.9}, {"select": True, "panel": 2}])
def test_a_centre_has_no_part_in_the_model_that_scores_it(options):
    frame = hospitals()
    changed = frame.copy()
    changed.iloc[10:50, :10] = 5 * np.random.default_rng(1).normal(size=(40, 10))
    changed.iloc[10:50, -1] = np.resize(["case", "control"], 40)
    first, second = (run(one, folds=2, **options)[1][:10] for one in (frame, changed))
    assert first.probability_case.tolist() == second.probability_case.tolist()
    assert first.prediction.tolist() == second.prediction.tolist()


def test_weights_give_every_centre_one_mix_and_shuffles_stay_inside():
    frame = hospitals()
    y, centres = (frame.label == "case").to_numpy(), frame.hospital.factorize()[0]
    weight = balancing_weights(y, centres)
    assert np.bincount(centres, weight * y) / np.bincount(centres, weight) == pytest.approx(y.mean())
    for groups in (None, np.arange(200) // 2):
        donors = permutation(Sample(y, y, groups=groups, centres=centres).sampling, np.random.default_rng(0))
        assert (centres[donors] == centres).all() and sorted(donors) == list(range(200)) != list(donors)


def test_the_model_leans_on_what_holds_within_the_centres():
    relevances = analyze(hospitals(size=150), "label", select=False, jobs=1).features.set_index("feature")["relevance"]
    assert relevances[["x0", "x1", "x2"]].sum() > 0.9


def test_centres_of_one_class_two_centres_and_many():
    frame = hospitals()
    result, _ = run(frame[(frame.hospital != "a") | (frame.label == "control")])
    assert [result["centres"]["a"][key] is None for key in ("auc", "sensitivity", "specificity")] == [True, True, False]
    two = analyze(frame[frame.hospital.isin(["b", "c"])], "label", select=False, jobs=1)
    assert two.has_finding and "two single trials" in repr(two)
    assert two.to_dict()["score"]["auc_prediction_interval"] is None
    result, rows = run(frame.assign(hospital=np.arange(200) % 25))
    assert len(result["centres"]) == 25 and rows.fold.nunique() == 10
    assert (rows.groupby("hospital").fold.nunique() == 1).all()


def test_spellings_of_a_centre_are_one():
    frame = hospitals()
    frame.loc[:5, "hospital"] = " A"
    assert list(run(frame)[0]["centres"]) == list("abcd")


def test_a_column_that_may_be_the_centre_is_asked_about():
    frame = hospitals()
    for table in (frame.rename(columns={"hospital": "Site"}), pd.get_dummies(frame, columns=["hospital"], dtype=int)):
        with pytest.raises(InputError, match=r"at which (hospital|centre)"):
            run(table)
    assert "centres" not in run(frame, allow_confounder="hospital")[0]
    assert "Site=a" in run(frame.rename(columns={"hospital": "Site"}), keep="Site")[0]["short_list"]


def test_subgroups_have_their_own_figures():
    frame = (
        hospitals().drop(columns="hospital").assign(age=40 + np.arange(200) * 7 % 45, sex=np.resize(list("fmm"), 200))
    )
    frame["stage"] = np.where(frame.label == "case", np.resize(["I", "II"], 200), None)
    result, rows = run(frame, subgroup=["sex", "stage", "age>=65"])
    assert result["roles"]["left_out"] == ["stage"] and {"age", "sex=m"} <= set(result["short_list"])
    is_case, found = rows.truth == "case", result["subgroups"]
    for figures, own, against in [
        (found["sex"]["f"], frame.sex == "f", frame.sex == "f"),
        (found["age>=65"]["age<65"], frame.age < 65, frame.age < 65),
        (found["stage"]["I"], rows.stage == "I", (rows.stage == "I") | ~is_case),
    ]:
        assert figures["n"] == own.sum() and figures["auc_interval"][0] < figures["auc"]
        assert figures["auc"] == pytest.approx(roc_auc_score(is_case[against], rows.probability_case[against]))
        assert figures["sensitivity"] == pytest.approx((rows.prediction == "case")[own & is_case].mean())
    assert found["stage"]["I"]["specificity"] is None
    cohort = hospitals(1).assign(age=frame.age, sex=frame.sex)
    assert lvqkit.validate("out", cohort, subgroup="hospital").to_dict()["subgroups"]["hospital"]["a"]["n"] == 50
    with pytest.raises(InputError, match="age>=65"):
        run(frame, subgroup="age")


@pytest.mark.figures
def test_heart_hospitals_reach_the_forest_plot(command, browse):
    data = public_file("studies/heart_hospitals.csv.gz")
    assert command("train", data, "--target=class", "--centre=centre", "--subgroup=male", "--out=out").code == 0
    page = browse("out/report.html")
    assert page.locator("#forest").count() == 1 and "At a new site" in page.inner_text("header")
