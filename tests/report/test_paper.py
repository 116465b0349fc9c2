"""What a paper needs: effect sizes, exact tests, single markers, added value, the next cohort and the formula."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.metrics import roc_auc_score

from lvqkit import analyze
from lvqkit.evaluation.class_odds import conditional_estimates
from lvqkit.resampling.sample import Sample
from lvqkit.selection.rank_tests import q_values
from support import blobs, framed, held_out, public_file, resolved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"folds": 3, "jobs": 1}


def chart():
    """`rare` is found in cases alone."""
    rng, n = np.random.RandomState(4), 120
    age, marker, smoker = rng.normal(60, 10, n).round(), rng.lognormal(0, 1, n).round(2), (rng.rand(n) < 0.3) * 1
    label = (rng.rand(n) < special.expit(0.05 * (age - 60) + 0.6 * np.log2(marker) + smoker - 0.5)) * 1
    blood, rare = rng.choice(["a", "b", "c"], n), label * (rng.rand(n) < 0.12)
    return pd.DataFrame({"age": age, "marker": marker, "smoker": smoker, "blood": blood, "rare": rare, "label": label})


def odds(study, feature, prefix=""):
    row = study.features.set_index("feature").loc[feature]
    return [row[f"{prefix}odds_ratio{end}"] for end in ("", "_low", "_high")]


def table_of(study, name):
    (table,) = (table for table in study._page.tables if table.name == name)
    return table


@pytest.fixture(scope="module")
def study():
    return analyze(chart(), "label", clinical=["age", "smoker"], select=False, **QUICK)


def test_odds_ratios_are_those_of_r(study):
    """From glm with confint.default and, for the empty cell, brglm2's Firth fit."""
    assert_allclose(odds(study, "marker"), [1.5113, 1.1551, 1.9775], rtol=1e-4)
    assert_allclose(odds(study, "smoker"), [0.89286, 0.38028, 2.0963], rtol=1e-4)
    assert_allclose(odds(study, "age"), [1.2591, 0.87137, 1.8194], rtol=1e-4)
    assert_allclose(odds(study, "marker", "adjusted_"), [1.663, 1.2417, 2.2273], rtol=1e-4)
    assert_allclose(odds(study, "smoker", "adjusted_"), [0.94938, 0.40011, 2.2527], rtol=1e-4)
    assert_allclose(odds(study, "rare", "adjusted_"), [20.063, 0.94781, 424.7], rtol=1e-3)
    (a, b), (c, d) = pd.crosstab(chart()["rare"], chart()["label"]).to_numpy() + 0.5
    assert odds(study, "rare")[0] == pytest.approx(a * d / b / c, rel=1e-4)  # which is Haldane's
    assert_allclose(
        odds(
            analyze(chart()[["marker", "age", "smoker", "label"]], "label", select=False, **QUICK), "marker", "joint_"
        ),
        [1.663, 1.2417, 2.2273],
        rtol=1e-4,
    )
    steps = study.features.set_index("feature")["per"]
    assert steps[["marker", "smoker", "blood=a", "blood=c"]].tolist() == ["doubling", "1 against 0", "a against c", ""]


def test_conditional_odds_ratios_are_those_of_r():
    """From survival's clogit."""
    study = analyze(
        pd.read_csv(public_file("wild/salmonella_matched.csv")),
        "case",
        groups="set",
        clinical="fruit",
        select=False,
        **QUICK,
    )
    assert_allclose(odds(study, "plant7"), [4.4687, 1.6149, 12.366], rtol=1e-4)
    assert_allclose(odds(study, "plant7", "adjusted_"), [4.4653, 1.4161, 14.08], rtol=1e-3)


@pytest.mark.parametrize(("n_for", "n_against", "ratio"), [(12, 4, 3.0), (7, 0, 15.0)])
def test_in_pairs_the_odds_ratio_is_that_of_the_discordant_ones(n_for, n_against, ratio):
    exposed = np.repeat([[1, 0], [0, 1], [1, 1]], [n_for, n_against, 9], axis=0).reshape(-1, 1) * 1.0
    rows = np.arange(len(exposed))
    (coefficient,), (error,) = conditional_estimates(exposed, rows % 2 == 0, rows // 2)
    assert np.exp(coefficient) == pytest.approx(ratio)
    assert not n_against or error == pytest.approx(np.sqrt(1 / n_for + 1 / n_against))


def test_a_rare_exposure_is_found_and_counted():
    X, _ = blobs(858, 5, shift=0)
    frame = framed(X).assign(exposed=np.repeat([1, 0, 1, 0], [6, 49, 12, 791]), label=np.repeat([1, 0], [55, 803]))
    row = analyze(frame, "label", folds=2, jobs=1).features.set_index("feature").loc["exposed"]
    assert row["q_value"] == pytest.approx(6 * stats.fisher_exact([[6, 49], [12, 791]]).pvalue)
    assert (row["status"], row["count_1"], row["count_0"], row["highest_in"]) == ("selected", 6, 12, "1")


def test_rare_columns_of_noise_keep_the_false_discovery_rate():
    rng = np.random.default_rng(0)
    y = np.arange(300) < 25
    tables = (
        (rng.random((300, 30)) < rng.uniform(0.005, 0.1, 30)) * rng.integers(1, [2] * 15 + [5] * 15, (300, 30))
        for _ in range(200)
    )
    assert np.mean([q_values(Sample.of(X * 1.0, y)).min() <= 0.05 for X in tables]) <= 0.05


def test_the_first_table_has_every_variable_once(study):
    frame = chart()
    table = table_of(study, "participants")
    rows = {row[0]: row[1:] for row in table.rows}
    assert table.header == ["", "All", "0", "1"]
    assert list(rows) == ["Samples", "age", "marker", "smoker", "blood", "  a", "  b", "  c", "rare"]
    assert rows["  b"][0] == f"43 ({43 / 120:.0%})" and rows["smoker"][2].startswith(
        f"{frame.query('label == 1')['smoker'].sum()} ("
    )
    assert (
        "on 5 features" in study.summary()[0]
        and [row[0] for row in table_of(study, "markers").rows].count("blood") == 1
    )


def test_a_markers_own_cutoff_is_in_its_unit_and_is_held_out():
    X, y = blobs(400, 200, shift=0)
    X[:, 0] = 100 - 10 * (X[:, 0] + 2 * y)
    study = analyze(framed(X).assign(label=y), "label", **QUICK)
    features = study.features.set_index("feature")
    best = features.loc["f0"]
    assert best["cutoff_side"] == "<=" and best["cutoff"] == pytest.approx(90, abs=4)
    assert best["cutoff_sensitivity"] + best["cutoff_specificity"] == pytest.approx(2 * stats.norm.cdf(1), abs=0.12)


def test_one_marker_that_does_as_well_is_named(tmp_path):
    X, y = blobs(300, 6, shift=0)
    X[:, 3] += 2 * y
    analyze(framed(X).assign(label=y), "label", panel=3, out=tmp_path, **QUICK)
    assert "The best single marker, here f3, does about as well" in (tmp_path / "report.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(("own_shift", "adds"), [(0.0, False), (0.8, True)])
def test_added_value_has_a_test_that_a_copy_on_another_scale_fails(own_shift, adds):
    rng, y = np.random.default_rng(0), np.arange(500) % 2
    established = rng.normal(size=500) + 2.5 * y
    frame = framed(np.c_[established + 0.1 * rng.normal(size=500), rng.normal(size=500) + own_shift * y])
    result = analyze(frame.assign(known=np.exp(established), label=y), "label", clinical="known", **QUICK).to_dict()
    clinical = result["comparators"]["clinical"]
    assert clinical["adds_value"] == adds == (clinical["p_value"] < (0.001 if adds else 0.05))


@pytest.mark.parametrize(("shift", "share"), [(0.8, 0.5), (1.5, 0.15), (2.2, 0.4)])
def test_cohorts_of_the_advised_size_give_the_promised_width(shift, share):
    rng = np.random.default_rng(0)
    y = (np.arange(3000) < 3000 * share) * 1
    cohort = held_out(y, special.expit(rng.normal(size=3000) + shift * y)).next_cohort
    y = np.repeat([0, 1], list(cohort.sizes.values()))
    aucs = [roc_auc_score(y, rng.normal(size=len(y)) + shift * y) for _ in range(300)]
    assert 2 * 1.96 * np.std(aucs) == pytest.approx(cohort.width, rel=0.15) and cohort.width <= 0.1


@pytest.mark.learning_curve
def test_the_learning_curve_rises_where_rows_are_few():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    frame = framed(rng.normal(size=(300, 300)) + 0.18 * y[:, None] * (np.arange(300) < 150)).assign(label=y)
    study = analyze(frame, "label", select=False, **QUICK)
    sizes, scores = zip(
        *((point["n"], point["score"]) for point in study.to_dict()["planning"]["learning_curve"]), strict=True
    )
    assert sizes == (50, 100, 200) and scores[0] < scores[1] < scores[2] == study.to_dict()["score"]["auc"]
    small = analyze(frame.assign(f0=frame["f0"] + 4 * y).loc[:17, ["f0", "f1", "label"]], "label", **QUICK)
    assert "needs more samples" in small._page.content["more_subjects"]


def test_a_reader_can_compute_the_model_from_its_formula(study):
    (_, constant), *terms = table_of(study, "formula").rows
    frame, total = chart(), float(constant)
    for name, cell in terms:
        values, points = zip(*(pair.split(": ") for pair in cell.split("; ")), strict=True)
        by_value = dict(zip(values, map(float, points), strict=True))
        total += (
            frame[name].map(by_value)
            if name == "blood"
            else np.interp(frame[name], np.array(values, float), np.array(points, float))
        )
    assert (special.expit(total) - study.predict(frame)["probability_1"]).abs().max() < 0.03


@pytest.mark.learning_curve
def test_the_report_of_nine_columns_is_short(tmp_path):
    X, y = blobs(300, 8, shift=0)
    study = analyze(framed(np.exp(X + 0.6 * y[:, None])).assign(label=y), "label", jobs=1, out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8").partition("<body>")[2]
    assert page.count("<figure") <= 8 and len(re.sub("<[^>]*>", " ", page).split()) <= 1800
    assert "prototypes" in study.figure_names and not (tmp_path / "figures" / "prototypes.svg").exists()


def test_a_report_is_not_written_about_the_rest():
    X, y = blobs(60)
    assert resolved(framed(X).assign(label=np.array(["other", "invasive"])[y])).plan.positive == "invasive"
