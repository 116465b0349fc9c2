import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from lvqkit import GMLVQ, GRLVQ, LGMLVQ, InputError, PanelSelector
from lvqkit.resampling.sample import Sample
from lvqkit.selection.panel.elimination import Panel, panel_sizes
from support import blobs, framed, xor


@pytest.mark.parametrize("estimator", [GRLVQ(2), GMLVQ(), LGMLVQ(2)], ids=str)
@pytest.mark.parametrize("shape", [(60, 5), (15, 20)])
def test_rises_equal_replacing_each_feature_by_its_regression(estimator, shape):
    X, y = blobs(*shape, n_classes=3)
    X[:, 2] += X[:, 0]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    panel = Panel.fit(estimator, Sample.of(X, y), np.arange(X.shape[1]))
    omega = panel.fitted.omega_
    omega = omega if omega.ndim == 3 else [omega] * len(panel.fitted.prototypes_)
    own = y[:, None] == panel.fitted.prototype_labels_

    def cost(rows, prototypes):
        d = np.array([(((rows - w) @ o.T) ** 2).sum(axis=1) for w, o in zip(prototypes, omega, strict=True)]).T
        right, wrong = np.where(own, d, np.inf).min(axis=1), np.where(own, np.inf, d).min(axis=1)
        return np.logaddexp(0, 4 * (right - wrong) / (right + wrong)).mean() / 4

    expected = []
    for i in range(X.shape[1]):
        ridge = Ridge(alpha=len(X), fit_intercept=False).fit(np.delete(X, i, axis=1), X[:, i])
        replaced = X.copy(), panel.fitted.prototypes_
        for part in replaced:
            part[:, i] = ridge.predict(np.delete(part, i, axis=1))
        expected.append(cost(*replaced) - cost(X, panel.fitted.prototypes_))
    assert_allclose(panel.rises(), expected, atol=1e-9)


def test_sizes_halve_then_lose_a_fifth_then_one():
    sizes = panel_sizes(2000, 45)
    assert sizes[:4] == [2000, 1000, 500, 400] and sizes[-30:] == list(range(30, 0, -1)) and 45 in sizes


def test_auto_keeps_one_of_two_twins_and_names_the_other():
    X, y = blobs(300, 8)
    X[:, 5] = X[:, 0] + 0.1 * X[:, 5]
    selector = PanelSelector(random_state=0).fit(framed(X), y)
    assert selector.stand_ins_ in ({"f0": ["f5"], "f1": []}, {"f5": ["f0"], "f1": []})
    assert selector.get_feature_names_out().tolist() == sorted(selector.stand_ins_)
    curve = selector.cv_results_
    assert curve["n_features"].tolist() == list(range(1, 9))
    assert curve["mean_test_score"][1] > curve["mean_test_score"][0] + 0.03


def test_a_correlated_feature_that_cannot_do_the_job_is_no_stand_in():
    X, y = blobs(400, 4, shift=0)
    X[:, 2] = X[:, 0] + 0.1 * X[:, 2]
    X[:, 0] += 1.2 * y
    X[:, 1] = 0.3 * X[:, 1] + 0.2 * y
    assert np.corrcoef(X[:, 0], X[:, 2])[0, 1] > 0.8
    stand_ins = PanelSelector(n_features=1, cv=None).fit(X, y).stand_ins_
    assert stand_ins == {0: []}


def test_the_panel_gets_the_prototypes_that_its_border_needs():
    selector = PanelSelector(n_features=2, cv=None, random_state=0).fit(*xor(600, 8))
    assert selector.get_support(indices=True).tolist() == [0, 1]
    assert selector.score(*xor(600, 8, seed=1)) > 0.9


def test_constant_columns_go_first():
    X, y = blobs()
    X[:, 3] = 1
    assert PanelSelector(n_features=5, cv=None).fit(X, y).ranking_[3] == 5


@pytest.mark.xdist_group("workers")  # which are then started once
def test_pipeline_missing_cells_weight_zero_and_jobs():
    X, y = blobs(120, 6, shift=1)
    X[::7, 0] = np.nan
    keep = np.arange(len(y)) % 5 > 0
    pipeline = make_pipeline(SimpleImputer(), GMLVQ(n_components=3))
    weighted = PanelSelector(pipeline, n_jobs=2, random_state=0).fit(X, y, sample_weight=keep * 1.0)
    left_out = PanelSelector(pipeline, random_state=0).fit(X[keep], y[keep])
    assert_array_equal(weighted.ranking_, left_out.ranking_)
    assert_allclose(weighted.predict_proba(X), left_out.predict_proba(X))


def test_eight_wdbc_features_beat_the_published_seventeen():
    selector = PanelSelector(n_features=8, cv=None, max_stand_ins=0, random_state=0)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(selector, *load_breast_cancer(return_X_y=True), cv=folds).mean() >= 0.96


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"n_features": 6}, "more than the table has"), ({"n_features": 0}, "n_features"), ({"cv": None}, "needs folds")],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        PanelSelector(**settings).fit(*blobs())


def test_given_splits_still_count_the_rows_of_weight_zero():
    X, y = blobs(90)
    fold, kept = np.arange(90) // 30, np.arange(90) % 7 > 0
    weighted = PanelSelector(cv=PredefinedSplit(fold), random_state=0).fit(X, y, sample_weight=kept * 1.0)
    plain = PanelSelector(cv=PredefinedSplit(fold[kept]), random_state=0).fit(X[kept], y[kept])
    assert weighted.cv_results_["mean_test_score"] == pytest.approx(plain.cv_results_["mean_test_score"])
