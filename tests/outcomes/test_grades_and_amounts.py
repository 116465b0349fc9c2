"""Ordered and continuous outcomes, and several diagnoses."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score
from sklearn.utils import estimator_checks

import lvqkit
from lvqkit import InputError, LVQOrdinal, LVQRegressor, analyze
from lvqkit._base.ordering import natural_order
from lvqkit.outcomes.ordered import OrderedOutcome
from lvqkit.report.class_map import places
from support import asked, blobs, framed, public_file, resolved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"folds": 3, "jobs": 1}
GRADES = ["none", "mild", "moderate", "severe"]


def amounts(n=240, n_features=8, effect=0.8, seed=0):
    """f0 raises the outcome and f1 lowers it."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, n_features)).round(4)
    return framed(X).assign(label=(effect * (X[:, 0] - X[:, 1]) + rng.normal(size=n)).round(3))


def grades(*args, **options):
    frame = amounts(*args, **options)
    return frame.assign(label=np.array(GRADES)[np.digitize(frame["label"], [-1, 0.2, 1.4])])


def skewed(*args, **options):
    frame = amounts(*args, **options)
    return frame.assign(label=np.exp(frame["label"]))


@pytest.fixture(scope="module")
def grading():
    return analyze(grades(400), "label", order=GRADES, **QUICK)


@pytest.fixture(scope="module")
def regression():
    return analyze(skewed(400), "label", **QUICK)


@estimator_checks.parametrize_with_checks([LVQOrdinal(random_state=0), LVQRegressor(random_state=0)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def small_grading():
    rng = np.random.RandomState(5)
    X = np.c_[rng.normal(size=90), rng.rand(90) < 0.4]
    return X, OrderedOutcome([0, 1, 2, 3], np.digitize(X @ [1.0, 0.8] + rng.logistic(size=90), [-1, 0.5, 2]))


def test_proportional_odds_are_those_of_statsmodels():
    """From OrderedModel(distr="logit")."""
    X, outcome = small_grading()
    coefficients, errors = outcome.estimates(X)
    assert_allclose([coefficients, errors], [[1.18376, 0.68241], [0.24532, 0.40949]], atol=1e-4)
    assert_allclose(outcome.thresholds(X @ coefficients), [-0.82724, 0.59609, 2.08973], atol=1e-4)
    assert optimize.check_grad(lambda eta: outcome.loss(eta)[0], lambda eta: outcome.loss(eta)[1], X[:, 0]) < 1e-4


def test_a_level_that_the_rows_lack_gets_no_probability():
    X, outcome = small_grading()
    rows = outcome.indices % 2 == 0
    thresholds = outcome.take(rows).thresholds(X[rows, 0])
    assert thresholds[0] == thresholds[1] < 5 < 30 < thresholds[2]


@pytest.mark.parametrize(
    "levels",
    [
        ["1", "2", "10"],
        ["I", "IV", "IX"],
        ["F0", "F1", "F4"],
        ["Stage IIa", "Stage IIb", "Stage III"],
        ["-1", "0.5", "2"],
    ],
    ids=str,
)
def test_numbers_and_roman_numerals_order_themselves(levels):
    assert natural_order(sorted(levels, reverse=True)) == levels
    assert natural_order([*levels, "normal"]) is None


def test_a_grading_gives_its_thresholds_and_probabilities(grading):
    result, held_out = grading.to_dict(), grading.held_out
    assert (result["outcome"], set(result["selected"]), list(result["classes"])) == ("ordered", {"f0", "f1"}, GRADES)
    levels = held_out["truth"].map(GRADES.index).to_numpy()
    probabilities = held_out[[f"probability_{level}" for level in GRADES]].to_numpy()
    assert result["score"]["concordance"] == pytest.approx(
        (stats.somersd(levels, probabilities @ np.arange(4)).statistic + 1) / 2
    )
    for k, threshold in enumerate(result["score"]["by_threshold"], 1):
        assert threshold["at_least"] == GRADES[k]
        assert threshold["auc"] == pytest.approx(roc_auc_score(levels >= k, probabilities[:, k:].sum(axis=1)))
    assert abs(result["comparators"]["ordinal"]["concordance_difference"]) < 0.02 and not result["warnings"]
    new = grades(3000, seed=1)
    shares = grading.predict(new).filter(like="probability_").mean()
    assert_allclose(shares, new["label"].value_counts(normalize=True)[GRADES], atol=0.04)
    assert len(grading.model.prototypes_) == 4 and grading.features.set_index("feature")["odds_ratio_low"]["f0"] > 1.5


def test_an_amount_gets_its_measures_in_its_own_unit(regression):
    result, held_out = regression.to_dict(), regression.held_out
    assert (result["outcome"], result["outcome_scale"], set(result["selected"])) == ("continuous", "log", {"f0", "f1"})
    assert result["score"]["r2"] == pytest.approx(r2_score(held_out["truth"], held_out["prediction"]))
    assert result["score"]["mae"] == pytest.approx(mean_absolute_error(held_out["truth"], held_out["prediction"]))
    frame = amounts()
    slope = analyze(frame, "label", **QUICK).features.set_index("feature").loc["f0"]
    line = stats.linregress(frame["f0"] / frame["f0"].std(), frame["label"])
    assert [slope["slope"], slope["slope_high"]] == pytest.approx(
        [line.slope, line.slope + stats.t.ppf(0.975, 238) * line.stderr]
    )


@pytest.mark.parametrize("table", [amounts, skewed])
def test_intervals_hold_their_share_of_new_rows(table):
    study = analyze(table(300), "label", **QUICK)
    new = table(3000, seed=1)
    predicted = study.predict(new)
    assert 0.92 < new["label"].between(predicted["prediction_low"], predicted["prediction_high"]).mean() < 0.98
    assert table is amounts or predicted["prediction_low"].min() > 0


def test_a_positive_outcome_that_is_not_skewed_gets_no_negative_limit():
    frame = amounts()
    study = analyze(frame.assign(label=stats.rankdata(frame["label"]) / 7), "label", **QUICK)
    assert study.held_out["prediction_low"].min() == 0


def test_the_direction_of_the_order_and_the_unit_change_no_selection():
    up, down = (
        analyze(grades(120, 30, 0.5), "label", order=order, **QUICK).to_dict() for order in (GRADES, GRADES[::-1])
    )
    frame = skewed(120, 30, 0.5)
    small, large = (
        analyze(frame.assign(label=frame["label"] * unit), "label", **QUICK).to_dict() for unit in (1, 1000)
    )
    for first, second in ((up, down), (small, large)):
        assert first["selected"] and all(first[key] == second[key] for key in ("selected", "tentative", "short_list"))
        assert first["score"]["concordance"] == pytest.approx(second["score"]["concordance"], abs=1e-3)


@pytest.mark.parametrize("options", [{}, {"order": GRADES}], ids=["continuous", "ordered"])
def test_repeated_rows_of_noise_give_nothing(options):
    subjects = (grades if options else amounts)(30, 40, effect=0)
    frame = subjects.loc[subjects.index.repeat(5)].reset_index(names="subject")
    frame.iloc[:, 1:41] += np.random.default_rng(0).normal(scale=0.2, size=(150, 40))
    study = analyze(frame, "label", groups="subject", **QUICK, **options)
    assert not study.has_finding and study.held_out.groupby(frame["subject"])["fold"].nunique().max() == 1


@pytest.mark.parametrize("options", [{}, {"order": GRADES}], ids=["continuous", "ordered"])
def test_centres_covariates_clinical_columns_subgroups_and_a_panel(options, tmp_path):
    rng = np.random.default_rng(1)
    frame = (grades if options else amounts)(300)
    frame = frame.assign(
        hospital=np.resize(["a", "b", "c"], 300), age=rng.normal(60, 9, 300), sex=rng.choice(["f", "m"], 300)
    )
    design = {"centre": "hospital", "clinical": "f0", "adjust": "age", "subgroup": "sex", "panel": 2}
    result = analyze(frame, "label", jobs=1, out=tmp_path, **design, **options).to_dict()
    assert set(result["selected"]) == {"f0", "f1"} and result["comparators"]["clinical"]["adds_value"]
    assert min(one["concordance"] for one in [*result["centres"].values(), *result["subgroups"]["sex"].values()]) > 0.7


def test_levels_and_markers_that_do_not_follow_the_order_are_named():
    frame = grades(400)
    swapped = analyze(frame, "label", order=["none", "moderate", "mild", "severe"], **QUICK).to_dict()["warnings"]
    assert "put 'mild' below 'moderate'" in " ".join(swapped)
    frame["f5"] += 1.5 * (frame["label"] == "mild")
    assert "at a middle level: 'f5'." in " ".join(analyze(frame, "label", order=GRADES, **QUICK).to_dict()["warnings"])


def with_cell(value):
    frame = amounts().astype({"label": object})
    frame.loc[3, "label"] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "flags", "words"),
    [
        (grades(), ("--order=none", "--order=mild"), "omits 'moderate', 'severe'"),
        (grades(), ("--order=none,mild,mild,moderate,severe",), "repeats 'mild'"),
        (grades(), ("--outcome=ordered",), "In which order"),
        (grades(), ("--outcome=continuous",), "does not hold numbers"),
        (grades(), ("--order=none,mild,moderate,severe", "--sensitivity=0.9"), "--sensitivity does not apply"),
        (amounts(), ("--outcome=ordered",), "too many for levels"),
        (amounts(), ("--model=gmlvq",), "--model does not apply"),
        (amounts().assign(label=3.5), ("--outcome=continuous",), "is constant"),
        (amounts().assign(label=np.arange(240) + 1001), ("--outcome=continuous",), "like an identifier"),
        (with_cell(-999), (), "a code for a missing value"),
        (with_cell("high"), (), "'high' is not a number"),
        (amounts().assign(x=lambda rows: rows["label"] * 18), (), "Is 'x' computed from the outcome"),
        (skewed().assign(x=lambda rows: np.log10(rows["label"])), (), "Is 'x' computed from the outcome"),
        (amounts().assign(x=lambda rows: (rows["label"] > 1.5) * 1), (), "Is 'x' computed from the outcome"),
        (
            grades().assign(x=lambda rows: rows["label"].isin(GRADES[2:])),
            ("--order=none,mild,moderate,severe",),
            "Is 'x' computed",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_and_writes_nothing(command, frame, flags, words):
    frame.to_csv("data.csv", index=False)
    done = command("select", "data.csv", "--target=label", "--out=out", *flags)
    assert done.code == 1 and words in " ".join(done.err.split()) and not Path("out").exists()


def test_an_amount_is_read_as_people_write_it(tmp_path):
    frame = skewed().round(2)
    written = frame.assign(label=[f"{value:.2f} mg".replace(".", ",") for value in frame["label"]])
    written.loc[:1, "label"] = ["-", "NA"]
    written.to_csv(tmp_path / "data.csv", sep=";", decimal=",", index=False)
    looked = resolved(tmp_path / "data.csv")
    assert looked.plan.outcome == "continuous" and not looked.questions
    assert_allclose(looked.table.y, frame["label"][2:])


def test_an_order_is_suggested_and_never_guessed():
    looked = resolved(grades())
    assert looked.plan.outcome_kind == "classes" and "possible_order" in [note.code for note in looked.table.messages]
    assert asked(amounts().assign(label=np.arange(240) % 30).rename(columns={"label": "class"}), "class") == [
        "many_classes"
    ]


def test_a_recalibration_is_advised_only_if_it_gains(regression, tmp_path):
    for name, factor in {"alike": 1, "other": 5}.items():
        cohort = skewed(40, seed=3).assign(label=lambda rows, factor=factor: factor * rows["label"])
        result = lvqkit.recalibrate(regression, cohort, out=tmp_path / name).to_dict()
        has_gained = result["score"]["mae"] < result["recalibration"]["before"]["mae"]
        page = (tmp_path / name / "report.html").read_text(encoding="utf-8")
        assert has_gained == (factor == 5) == ("Use the new model" in page) != ("Keep the earlier model" in page)


def test_another_studys_table_is_not_mended_by_zeros():
    with pytest.raises(InputError, match="right table") as refusal:
        lvqkit.validate(analyze(amounts() + 9, "label", select=False, **QUICK), amounts()[["f0"]].assign(ast=1.0))
    assert "absent_as_zero" not in str(refusal.value)


def test_cohorts_are_scored_and_recalibrated(grading, regression, tmp_path):
    cohort = skewed(500, seed=2).assign(label=lambda rows: 5 * rows["label"])
    result = lvqkit.validate(regression, cohort, out=tmp_path / "a").to_dict()
    assert result["score"]["concordance"] > 0.72 and "study's unit" in " ".join(result["warnings"])
    local = lvqkit.recalibrate(regression, cohort, out=tmp_path / "b").to_dict()
    assert local["score"]["share_too_high"] == pytest.approx(0.5, abs=0.06) and local["score"]["coverage"] > 0.92
    cohort = grades(500, seed=2).assign(f0=lambda rows: rows["f0"] + 1)
    assert lvqkit.validate(grading, cohort, out=tmp_path / "c").to_dict()["score"]["calibration_intercept"] < -0.8
    assert (
        abs(lvqkit.recalibrate(grading, cohort, out=tmp_path / "d").to_dict()["score"]["calibration_intercept"]) < 0.2
    )
    assert (
        lvqkit.validate(grading, cohort[cohort["label"] == "mild"], out=tmp_path / "e").to_dict()["score"][
            "concordance"
        ]
        is None
    )
    with pytest.raises(InputError, match="'dead'"):
        lvqkit.validate(grading, cohort.replace({"label": {"severe": "dead"}}))
    with pytest.raises(InputError, match="kind of outcome"):
        lvqkit.validate(grading, cohort, against=regression)


@pytest.mark.parametrize("name", ["grading", "regression"])
def test_the_calculator_gives_the_answer_of_predict(name, request, command, browse):
    study = request.getfixturevalue(name)
    study.save("out")
    assert command("export", "out", "--out=page.html").code == 0
    tab = browse("page.html")
    rows = amounts(5, seed=6).drop(columns="label")
    expected = lvqkit.predict("out", rows).filter(regex="^probability_" if name == "grading" else "^prediction")
    for (_, row), numbers in zip(rows.iterrows(), expected.to_numpy(), strict=True):
        for column in study.model.feature_names_in_:
            tab.fill(f"[name='{column}']", str(row[column]))
        assert_allclose(tab.eval_on_selector_all("#answer data", "found => found.map(data => +data.value)"), numbers)


@pytest.fixture(scope="module")
def diagnoses():
    """Healthy is far from both; cancer and benign differ a little, in f1. f2 is low in benign alone."""
    rng = np.random.default_rng(0)
    label = np.repeat(["healthy", "benign", "cancer"], 80)
    X = rng.normal(size=(240, 40))
    X[:, :3] += np.c_[3 * (label != "healthy"), 0.5 * (label == "cancer"), -0.9 * (label == "benign")]
    return analyze(framed(X).assign(label=label), "label", select=False, **QUICK)


def test_pairs_of_diagnoses_and_the_class_that_a_marker_sets_apart(diagnoses, tmp_path):
    pairs = diagnoses.to_dict()["score"]["by_pair"]
    assert pairs[0]["classes"] == ["benign", "cancer"] and len(pairs) == 3
    for pair in pairs:
        a, b = pair["classes"]
        rows = diagnoses.held_out.query("truth in [@a, @b]")
        assert pair["auc"] == pytest.approx(
            roc_auc_score(rows["truth"] == a, rows[f"probability_{a}"] / rows[f"probability_{b}"])
        )
    features = diagnoses.features.set_index("feature")
    assert features["sets_apart"][["f0", "f2"]].tolist() == ["healthy", "benign"] and features["auc"]["f0"] < 0.05
    diagnoses.save(tmp_path)
    first_screen = (tmp_path / "report.html").read_text(encoding="utf-8").partition("</header>")[0]
    assert (
        "The hardest pair is “benign” against “cancer”" in first_screen
        and "“cancer” is told from “healthy”" in first_screen
    )


def test_the_map_of_noise_shows_no_classes():
    X, y = blobs(90, 300, 3, shift=0)
    analysis = analyze(framed(X).assign(label=y), "label", select=False, **QUICK)._analysis
    points, classes, prototypes = places(analysis, analysis.held_out)
    nearest = np.linalg.norm(points[:, None] - prototypes, axis=2).argmin(axis=1)
    assert np.mean(nearest == classes) < 0.5 < 0.8 < np.mean(analysis.model.predict(X) == y)


def test_the_onset_of_labour_holds_in_its_second_cohort():
    study = analyze(public_file("outcomes/labour_onset.csv.gz"), "outcome", **QUICK)
    result = lvqkit.validate(study, pd.read_csv(public_file("outcomes/labour_onset_external.csv.gz"))).to_dict()
    assert study.to_dict()["n_groups"] == 53 and result["score"]["r2"] > 0.5


@pytest.mark.parametrize("kind", ["ordered", "continuous", "survival"])
def test_predictions_of_every_kind_can_be_replaced(kind, command):
    frame = grades() if kind == "ordered" else amounts()
    options = {"ordered": {"order": GRADES}, "continuous": {}, "survival": {"time": "months"}}[kind]
    if kind == "survival":
        frame = frame.assign(months=np.exp(frame["label"]), label=np.arange(len(frame)) % 3 > 0)
    analyze(frame, "label", select=False, **options, **QUICK).save("out")
    frame.to_csv("new.csv", index=False)
    predict = ("predict", "out", "new.csv", "--explain", "--out", "predictions.csv")
    assert command(*predict).code == command(*predict, "--force").code == 0
