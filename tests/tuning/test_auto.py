import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from lvqkit import LGMLVQ, AutoLVQ, NafesSelector, PanelSelector, load
from lvqkit.estimators.base import BaseLVQ
from lvqkit.plots import RelevanceDisplay
from lvqkit.resampling.sample import Sample
from support import blobs, framed, xor


def checkerboard(n, seed):
    X = np.random.default_rng(seed).uniform(0, 4, size=(n, 2))
    return X, (np.floor(X) @ [1, 2]).astype(int) % 5


def test_a_plain_border_gets_a_plain_model_and_a_reason():
    model = AutoLVQ(random_state=0).fit(*blobs(300, shift=5))
    assert len(model.prototypes_) == 2 and model.relevance_matrix_.ndim == 2
    assert "1 prototype a class" in model.choice_ and model.cv_results_["chosen"].sum() == 1


def test_a_checkerboard_gets_what_it_needs_and_weak_models_leave_early():
    model = AutoLVQ(random_state=0).fit(*checkerboard(800, 0))
    assert model.score(*checkerboard(800, 1)) > 0.9
    results = model.cv_results_
    assert results["n_folds"].min() == 1 and results["n_folds"].max() == 5
    assert set(results["metric"]) == {"averaged", "diagonal", "global", "class", "local"}


def test_few_rows_of_noise_keep_the_averaged_model():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    models = [AutoLVQ(cv=3, random_state=0).fit(rng.normal(size=(40, 45)), y) for _ in range(6)]
    assert all(model.cv_results_["metric"].tolist() == ["averaged"] for model in models)


def test_a_feature_that_only_cancels_noise_earns_a_matrix():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    shared = rng.normal(size=(200, 1))
    X = 5 * shared + rng.normal(size=(200, 2)) + 4 * np.c_[y, 0 * y]
    model = AutoLVQ(cv=3, random_state=0).fit(X, y)
    refit = clone(model.best_estimator_).fit(X, y)
    assert model.score(X, y) > 0.85
    assert_array_equal(refit.predict(X), model.predict(X))


def test_any_other_scoring_decides_by_itself():
    X, y = xor(120, 2)
    worst = AutoLVQ(scoring=lambda model, X, y: -model.score(X, y), cv=2, random_state=0).fit(X, y)
    assert worst.score(X, y) < 0.8 < AutoLVQ(scoring="f1", cv=2, random_state=0).fit(X, y).score(X, y)


def test_the_result_is_an_ordinary_model_for_any_number_of_jobs():
    X, y = xor(200, 3)
    one, two = (AutoLVQ(cv=3, n_jobs=n, random_state=0).fit(framed(X), y) for n in (1, 2))
    assert isinstance(one.best_estimator_, BaseLVQ) and one.choice_ == two.choice_
    assert_array_equal(one.predict_proba(framed(X)), two.best_estimator_.predict_proba(framed(X)))
    assert one.explain(framed(X)).feature_names == ["f0", "f1", "f2"]
    assert set(RelevanceDisplay.from_estimator(one, top=2).names) == {"f0", "f1"}


def test_groups_stay_whole_and_weight_zero_leaves_out(monkeypatch):
    X, y = blobs(120)
    groups, keep, take = np.arange(120) // 4, np.arange(120) >= 8, Sample.take
    left_out = AutoLVQ(cv=3, random_state=0).fit(X[keep], y[keep], groups=groups[keep])

    def whole(sample, rows):
        assert not np.isin(sample.groups[rows], np.delete(sample.groups, rows)).any()
        return take(sample, rows)

    monkeypatch.setattr(Sample, "take", whole)
    assert_allclose(
        AutoLVQ(cv=3, random_state=0).fit(X, y, sample_weight=keep * 1.0, groups=groups).prototypes_,
        left_out.prototypes_,
    )


def test_wide_data_missing_cells_and_a_class_of_one():
    X, y = blobs(40, 300, shift=4)
    X[::3, 5] = np.nan
    assert AutoLVQ(cv=2, random_state=0).fit(X, y).cv_results_["prototypes_per_class"].max() <= 2
    with pytest.warns(UserWarning, match="only one row"):
        assert AutoLVQ().fit(X, [2, *y[1:]]).score(X[1:], y[1:]) > 0.9


@pytest.mark.parametrize("selector", [NafesSelector(), PanelSelector(n_features=2, cv=None)], ids=str)
def test_inside_a_selector(selector):
    selector.set_params(estimator=AutoLVQ(cv=2), random_state=0).fit(*xor(300, 4))
    assert selector.get_support(indices=True).tolist() == [0, 1] and selector.score(*xor(300, 4, seed=1)) > 0.9


@pytest.mark.parametrize("name", ["train", "select"])
def test_the_commands_say_what_was_chosen(command, frame, name):
    frame[["f0", "f1", "f2", "label"]][:40].to_csv("data.csv", index=False)
    flags = ("--target", "label", "--out", ".", "--model", "auto", "--folds", 2, "--jobs", 1, "--json")
    result = json.loads(command(name, "data.csv", *flags).out)
    assert "averaged over its penalty" in result["model_choice"]
    assert "the average of ridge discriminants" in Path("report.html").read_text(encoding="utf-8")
    assert isinstance(load("model.lvq"), BaseLVQ) and result["score"]["all"] > 0.75


def test_many_local_matrices_give_the_distances_of_their_definition():
    X, y = blobs(300, 4, n_classes=3)
    model = LGMLVQ(6, standardize=False).fit(X, y)
    expected = [
        (((X - w) @ omega.T) ** 2).sum(axis=1) for w, omega in zip(model.prototypes_, model.omega_, strict=True)
    ]
    assert_allclose(model.distances(X), np.transpose(expected), atol=1e-10)


def test_a_table_of_lower_rank_than_the_candidates():
    X, y = blobs(130, 3)
    assert AutoLVQ(cv=2, random_state=0).fit(np.tile(X, 35), y).score(np.tile(X, 35), y) > 0.85
