"""Covariates, pairs, contrasts and the steps of a study, from raw rows."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from lvqkit import InputError, NafesSelector, PanelSelector, analyze, read_table
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places, sample_of
from lvqkit.resampling.partialling import partial_out
from lvqkit.resampling.sample import Sample
from lvqkit.selection.permutation_test import permutation_test
from lvqkit.selection.rank_tests import q_values
from lvqkit.study.cross_validation import run_fold
from lvqkit.study.preparation import Preparation
from lvqkit.study.tasks import task_of
from support import blobs, expression, framed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"jobs": 1, "folds": 2}
EVERY_STEP = {"normalize": "pqn", "impute": "knn", "scale": "rank", "adjust": ["site", "age"]}


def batched(rng, n=200, n_true=3):
    """Fifteen columns follow a batch that agrees with the class in 85% of the rows."""
    y = np.arange(n) % 2
    batch, X = np.where(rng.random(n) < 0.85, y, 1 - y), rng.normal(size=(n, 30))
    X[:, :n_true] += 1.2 * y[:, None]
    X[:, 15:] += 2 * batch[:, None]
    return X, y, batch


@pytest.fixture
def raw():
    X, y = blobs(90, 12)
    rng = np.random.default_rng(1)
    X = np.where(rng.random(X.shape) < 0.05, np.nan, np.exp(X) * rng.lognormal(size=(90, 1)))
    others = {"site": rng.choice(["north", "south", "west"], 90), "age": rng.uniform(20, 80, 90).round(1)}
    return framed(X).assign(**others, label=np.array(["healthy", "ill"])[y])


def test_the_plain_t_of_partialled_rows_is_the_regressions():
    X, y, batch = batched(np.random.default_rng(0), 60)
    X[::7, 0] = np.nan
    units, lost = partial_out(Sample(X, y, covariates=batch[:, None] * 1.0))
    for i in (0, 20):
        seen = ~np.isnan(X[:, i])
        design = np.c_[y, batch, np.ones(60)][seen]
        coefficients, (squares,), *_ = np.linalg.lstsq(design, X[seen, i])
        t = coefficients[0] / np.sqrt(squares / (seen.sum() - 3) * np.linalg.inv(design.T @ design)[0, 0])
        assert_allclose(stats.ttest_ind(units.X[seen & (y == 1), i], units.X[seen & (y == 0), i]).statistic, t)
    assert lost == 1


def test_paired_q_values_are_the_paired_t_tests():
    X, y = blobs(40, 6, shift=0.5)
    X += 3 * np.random.default_rng(1).normal(size=(20, 6)).repeat(2, axis=0)
    scores = stats.norm.ppf(stats.rankdata(X, axis=0) / 41)
    expected = stats.false_discovery_control(stats.ttest_rel(scores[::2], scores[1::2]).pvalue)
    assert_allclose(q_values(Sample.of(X, y, groups=np.arange(40) // 2)), expected, rtol=1e-6)


@pytest.mark.parametrize("mostly_zeros", [False, True])
def test_an_unbalanced_batch_is_no_signal(mostly_zeros):
    def fires(rng):
        X, y, batch = batched(rng, n_true=0)
        sample = Sample(np.maximum(X - 1, 0) if mostly_zeros else X, y, covariates=batch[:, None] * 1.0)
        return permutation_test(sample, rng, None).evidence.max() > 1

    assert sum(fires(np.random.default_rng(seed)) for seed in range(15)) <= 1


def test_adjusting_finds_the_true_columns_and_scores_the_covariate():
    X, y, batch = batched(np.random.default_rng(0))
    study = analyze(framed(X).assign(batch=np.array(["a", "b"])[batch], y=y), "y", adjust="batch", **QUICK)
    result = study.to_dict()
    assert sorted(result["selected"]) == ["f0", "f1", "f2"] and result["n_features"] == 30
    assert result["score"]["covariates"] == pytest.approx((batch == y).mean(), abs=0.01)
    assert set(study.model.feature_names_in_) == {*result["short_list"], "batch=b"}
    assert sorted(result["short_list"][:3]) == ["f0", "f1", "f2"]


def test_a_paired_design_is_tested_and_scored_within_subjects():
    rng, after = np.random.default_rng(0), np.arange(60) % 2
    X = 3 * rng.normal(size=(30, 8)).repeat(2, axis=0) + 0.3 * rng.normal(size=(60, 8))
    X[:, :2] += np.outer(after, [0.8, -0.8])
    frame = framed(X).assign(subject=np.arange(60) // 2, time=np.array(["before", "after"])[after])
    study = analyze(frame, "time", groups="subject", **QUICK)
    assert study.features.set_index("feature")["highest_in"][["f0", "f1"]].tolist() == ["after", "before"]
    result = study.to_dict()
    assert sorted(result["selected"]) == ["f0", "f1"] and result["score"]["paired"] >= 0.9
    assert "The design is paired" in repr(study) and "chance findings" not in repr(study)


def test_changing_a_held_out_row_changes_no_fitted_step(raw, monkeypatch):
    fits, split, keywords = [], (np.arange(60), np.arange(60, 90)), dict(EVERY_STEP)
    adjust = keywords.pop("adjust")
    apply = Preparation.apply
    monkeypatch.setattr(Preparation, "apply", lambda self, rows: fits[-1].append(self) or apply(self, rows))
    for row in (None, 70, 10):
        fits.append([])
        changed = raw.copy()
        if row is not None:
            changed.loc[row, ["f0", "f3", "age"]] = 500.0
        table = read_table(changed, target="label", adjust=adjust)
        plan = Plan(select=False, **keywords)
        run_fold(task_of(plan), Places.of(table, plan), sample_of(table), split)
    plain, held_out_changed, training_changed = map(pickle.dumps, fits)
    assert plain == held_out_changed != training_changed


@pytest.mark.parametrize(
    "steps", [EVERY_STEP, {"normalize": "clr", "impute": "low"}, {"scale": "log", "impute": "median"}]
)
def test_a_saved_model_takes_raw_rows(steps, raw, command):
    study = analyze(raw, "label", out="out", **steps, **QUICK)
    raw[raw.columns[::-1]].to_csv("new.csv", index=False)
    assert command("predict", "out", "new.csv", "--out", "answers.csv").code == 0
    saved, direct = pd.read_csv("answers.csv"), study.predict(raw)
    assert_allclose(saved["probability_ill"], direct["probability_ill"], atol=1e-9)
    assert (saved["prediction"] == raw["label"]).mean() > 0.7
    if "adjust" in steps:
        page = Path("out/report.html").read_text(encoding="utf-8")
        assert all(words in page for words in ("quotient", "nearest set", "ranks", "on site, age"))
        for spoiled, cause in [
            (raw.replace("west", "east"), "'east'.*'north'"),
            (raw.assign(age=np.nan), "'age' is empty"),
        ]:
            with pytest.raises(InputError, match=cause):
                study.predict(spoiled)


@pytest.mark.full_statistics
def test_shuffled_labels_score_at_chance_with_every_step():
    (X, y), rng = expression(), np.random.default_rng(0)
    X = framed(np.where(rng.random(X.shape) < 0.02, np.nan, X.to_numpy().clip(1)))
    frame = pd.concat([X, pd.DataFrame({"site": rng.choice(["a", "b"], 72), "age": rng.uniform(2, 70, 72)})], axis=1)
    frame["y"] = rng.permutation(y)
    score = analyze(frame, "y", panel=5, jobs=1, folds=3, **EVERY_STEP).to_dict()["score"]
    assert score["selected_interval"][0] < 0.5 and score["selected"] < 0.62


def test_rows_are_filtered_and_merged_before_classes_are_chosen(raw):
    raw["label"] = np.resize(["0=well", "mild", "severe", "QC"], 90)
    table = read_table(
        raw,
        target="label",
        where=["site=North", "age>=30"],
        merge={"ill": ["mild", "severe"]},
        classes=["0=well", "ill"],
    )
    expected = raw.query("site == 'north' and age >= 30 and label != 'QC'")
    assert table.y.tolist() == expected["label"].replace(["mild", "severe"], "ill").tolist()
    assert_allclose(table.X[:, 0], expected["f0"])
    assert table.roles["site"] == "constant" and "age" in table.feature_names
    assert f"where='site=North' left out {(raw['site'] != 'north').sum()} rows." in table.notes
    assert set(read_table(raw, target="label", where="label!=QC").y) == {"0=well", "mild", "severe"}
    assert len(read_table(raw, target="label", where=["site=north", "site=west"]).y) == (raw["site"] != "south").sum()


@pytest.mark.parametrize(
    ("spoil", "flags", "causes"),
    [
        (lambda f: f.assign(f3=-f["f3"]), "--scale log", ["'f3'", "--scale rank"]),
        (lambda f: f.assign(f3=-f["f3"]), "--normalize clr", ["'f3'", "--normalize"]),
        (
            lambda f: f.drop(columns="age").assign(**{f"f{i}": f[f"f{i}"] * (f.index != 4) for i in range(12)}),
            "--normalize total",
            ["Row 6", "total of zero"],
        ),
        (lambda f: f.assign(age=f["age"].where(f.index != 4)), "--adjust age", ["Row 6, column 'age'", "Fill"]),
        (lambda f: f.assign(site=f["label"]), "--adjust site", ["read off 'site'", "--drop"]),
        (lambda f: f.assign(age=f["age"] + 70 * (f["label"] == "ill")), "--adjust age", ["read off 'age'"]),
        (lambda f: f, "--where label=ill", ["--where", "only the class 'ill'"]),
        (lambda f: f, "--where site=nort", ["'site'", "'north', 'south', 'west'"]),
        (lambda f: f, "--classes il --classes healthy", ["--classes", "'healthy', 'ill'"]),
        (lambda f: f, "--include f99", ["--include", "nearest"]),
        (lambda f: f.replace("west", "north"), "--groups site", ["--adjust"]),
    ],
)
def test_bad_input_names_the_column_and_the_remedy(spoil, flags, causes, raw, command):
    spoil(raw).to_csv("data.csv", index=False)
    done = command("select", "data.csv", "--target", "label", "--out", "out", *flags.split())
    assert done.code == 1 and all(cause in done.err for cause in causes), done.err
    assert not Path("out").exists()


@pytest.mark.parametrize("width", [6, 60])
def test_an_included_feature_stays_and_makes_its_twin_needless(width):
    X, y = blobs(100, width)
    X[:, 4] = X[:, 0] + 0.3 * X[:, 4]
    panel = PanelSelector(n_features=3, include=["f3", "f4"], cv=None, max_prototypes=1).fit(framed(X), y)
    assert panel.get_feature_names_out().tolist() == ["f1", "f3", "f4"]
    assert NafesSelector(include=[3], max_prototypes=1, random_state=0).fit(X, y).selected_by_[3] == "include"


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda X, y, rng: rng.poisson(np.outer(1 + 2 * y, np.linspace(50, 500, 20))), "--normalize pqn"),
        (lambda X, y, rng: np.where(rng.random(X.shape) < 0.03 + 0.2 * y[:, None], np.nan, X), "Gaps follow the class"),
        (
            lambda X, y, rng: X + 900 * np.outer(np.isin(np.arange(60), [4, 35]), np.arange(20) == 1),
            "In 'f1', 909.367 (row 6)",
        ),
    ],
)
def test_inspect_warns_of_what_would_mislead(spoil, expected, command):
    X, y = blobs(60, 20, shift=0)
    framed(spoil(X + 10, y, np.random.default_rng(0))).assign(label=y).to_csv("data.csv", index=False)
    facts = json.loads(command("inspect", "data.csv", "--target", "label", "--json", "--out", "look").out)
    (warning,) = (*facts["questions"], *facts["warnings"])
    assert expected in warning and ("Row 37" in warning) == expected.startswith("Row")
    assert "Principal components, by label" in Path("look/report.html").read_text(encoding="utf-8")
