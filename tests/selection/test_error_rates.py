"""The literal rule, what `tentative` means, and designs that look like signal."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from lvqkit import GMLVQ, LGMLVQ, NafesSelector, PanelSelector
from lvqkit.resampling.sample import Sample
from lvqkit.selection.noise import compare_with_noise
from lvqkit.selection.permutation_test import _null_maxima, permutation_test
from lvqkit.selection.rank_tests import q_values, z_scores
from support import blobs, xor

SPARSE = {"loss": "soft", "sparsity": "auto"}


def test_the_literal_rule_keeps_exactly_what_the_model_uses():
    selector = NafesSelector(LGMLVQ(**SPARSE), threshold=0, max_prototypes=1).fit(*blobs(150, 8))
    in_use = np.diagonal(selector.full_estimator_.relevance_matrix_, axis1=1, axis2=2) != 0
    assert selector.hits_.tolist() == in_use.sum(axis=0).tolist() == [2, 2] + [0] * 6
    assert selector.selected_by_.tolist() == ["model"] * 2 + [""] * 6 and selector.n_rounds_ == 0


@pytest.mark.parametrize("validation", ["mutation", "holdout"])
def test_the_prototype_search_changes_the_literal_selection(validation):
    X, y = blobs(300, 5, shift=0)
    X[:, 0] += 0.8 * y
    X[:, 3] = 0.5 * X[:, 3] + y * np.resize([3, 3, -3, -3], 300)  # either way, so one prototype cannot use it
    one, searched = (
        NafesSelector(GMLVQ(**SPARSE), threshold=0, validation=validation, max_prototypes=most, random_state=0).fit(
            X, y
        )
        for most in (1, 2)
    )
    assert one.support_[0] and not one.support_[3]
    assert searched.support_[3] and searched.full_estimator_.prototypes_per_class == 2


def test_selected_by_tells_the_model_from_the_test():
    X, y = xor(300, 8)
    selector = NafesSelector(LGMLVQ(), max_prototypes=1, random_state=0).fit(X, y)
    assert selector.selected_by_[:2].tolist() == ["model"] * 2 and selector.q_values_[:2].min() > 0.05
    X, y = blobs(100, 41, shift=0)
    X[:, 1:21] = (X[:, 0] + 1.5 * y)[:, None] + 0.4 * X[:, 1:21]
    assert "test" in NafesSelector(max_prototypes=1, random_state=0).fit(X[:, 1:], y).selected_by_


def test_q_values_are_benjamini_and_hochbergs_and_set_what_is_tentative():
    X, y = blobs(100, 200, shift=0)
    X[:, :30] += 0.6 * y[:, None]
    scores = stats.norm.ppf(stats.rankdata(X, axis=0) / 101)
    expected = stats.false_discovery_control(stats.ttest_ind(scores[y == 0], scores[y == 1], equal_var=False).pvalue)
    assert_allclose(q_values(Sample.of(X, y)), expected, rtol=1e-6)
    selector = NafesSelector(fdr=0.1, max_prototypes=1, random_state=0).fit(X, y)
    tentative = selector.status_ == "tentative"
    assert tentative.any() and (tentative == (expected <= 0.1) & ~selector.support_).all()


def test_skewed_noise_is_no_signal_when_one_class_gives_more_rows():
    def fires(rng):
        groups = np.repeat(np.arange(80), [5] * 40 + [1] * 40)
        sample = Sample.of(rng.lognormal(size=(240, 30)), groups < 40, groups=groups)
        return permutation_test(sample, rng, None).evidence.max() > 1 or q_values(sample).min() < 0.05

    assert sum(fires(np.random.default_rng(seed)) for seed in range(10)) <= 1


def test_a_wider_spread_selects_nothing():
    X, y = blobs(100, 40, shift=0)[0], np.arange(100) < 10
    X[y] *= 3
    assert not NafesSelector(random_state=0).fit(X, y).support_.any()


@pytest.mark.parametrize("shape", [(60, 80), (100, 6)])
def test_an_automatic_panel_of_noise_is_empty(shape):
    X, y = blobs(*shape, shift=0)
    panel = PanelSelector(cv=2, random_state=0).fit(X, y)
    assert panel.n_features_ == 0 and panel.estimator_ is None and (panel.predict_proba(X) == 0.5).all()


@pytest.mark.parametrize("size", [4, "auto"])
def test_a_wide_panel_finds_its_features(size):
    X, y = blobs(100, 100, shift=0)
    X[:, :4] += 1.2 * y[:, None]
    panel = PanelSelector(n_features=size, cv=2, max_prototypes=1, random_state=0).fit(X, y)
    assert panel.method_ == "projection" and panel.get_support(indices=True).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("n_classes", "flip"), [(2, False), (3, True)])
def test_sifting_finds_the_same_best_feature_of_each_shuffle(n_classes, flip, monkeypatch):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((30, 500)) < 0.1, np.nan, rng.normal(size=(30, 500)))
    sample = Sample.of(X, np.arange(30) % n_classes, rng.integers(1, 4, 30))
    sifted = _null_maxima(sample := z_scores(sample), flip, 0)
    monkeypatch.setattr("lvqkit.selection.permutation_test._WORTH_SCREENING", 501)
    assert sifted == pytest.approx(_null_maxima(sample, flip, 0))


@pytest.mark.parametrize("cls", [GMLVQ, LGMLVQ])
def test_rounds_in_the_span_give_the_evidence_of_rounds_on_all_columns(cls):
    X, y = np.random.default_rng(0).normal(size=(30, 80)), np.arange(30) % 2
    X[:, :3] += 2 * y[:, None]
    fitted = cls().fit(X, y)
    # Weights, even equal ones, rule the shared rotation out.
    shared, apart = (
        compare_with_noise(fitted, Sample.of(X, y, w), np.False_, False, 8, np.random.default_rng(0), None).evidence
        for w in (None, np.ones(30))
    )
    assert shared == pytest.approx(apart, abs=1e-3)
