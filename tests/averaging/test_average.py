"""The averaged model and its short lists, against closed forms and invariances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from lvqkit import GMLVQ, AutoLVQ
from lvqkit.averaging.average import Average
from lvqkit.averaging.design import Design
from lvqkit.averaging.projection import forward_path
from lvqkit.averaging.ridge import PENALTIES, ridge_directions
from lvqkit.core.relevance import separating_shares
from lvqkit.resampling.sample import Sample
from support import blobs, ring, xor


def correlated(n_rows, n_columns, n_classes=2, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(n_rows) % n_classes
    X = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 1))
    return X + 0.6 * rng.normal(size=(n_classes, n_columns))[y], y


@pytest.mark.parametrize("n_columns", [7, 90], ids=["narrow", "wide"])
def test_the_plain_directions_are_scikit_learns_ridge_regressions(n_columns):
    X, y = correlated(40, n_columns)
    design = Design.of(Sample.of(X, y))
    directions = ridge_directions(design.residuals(X), design.targets, np.ones(n_columns))
    for direction, penalty in zip(directions, PENALTIES, strict=False):
        expected = Ridge(alpha=penalty * n_columns).fit(X, y).coef_
        expected /= (X @ expected).std()
        assert_allclose(np.abs(direction[:, 0]), np.abs(expected), rtol=1e-6)


def test_residuals_are_those_of_a_regression_on_centres_and_covariates():
    rng = np.random.default_rng(0)
    X, y = correlated(60, 3)
    centres, covariates = rng.integers(3, size=60), rng.normal(size=(60, 2))
    design = Design.of(Sample(X, y, covariates=covariates, centres=centres))
    others = np.c_[centres[:, None] == np.arange(3), covariates]
    assert_allclose(design.residuals(X) * np.sqrt(60), X - others @ np.linalg.lstsq(others, X)[0], atol=1e-9)


@pytest.mark.parametrize("pull", [0, 1])
def test_each_step_of_a_projection_is_the_best_by_a_regression_written_out(pull):
    X, y = correlated(80, 9)
    X = stats.zscore(X)
    dense = np.random.default_rng(1).normal(size=(9, 1))

    def loss(kept):
        stacked = np.vstack((X, np.sqrt(10) * np.eye(9)))  # the penalty as further rows
        return np.linalg.lstsq(stacked[:, kept], np.vstack((X @ dense, np.sqrt(10) * pull * dense)))[1][0]

    expected = [3]
    while len(expected) < 9:
        expected.append(min(set(range(9)) - set(expected), key=lambda j: loss([*expected, j])))
    average = Average.fit(Sample.of(X, y), [], np.zeros(9, dtype=bool))
    path = forward_path(average, np.arange(80), dense, np.arange(9) == 3, 9, pull)
    assert path.order.tolist() == expected


@pytest.mark.parametrize("n_classes", [2, 4])
def test_with_many_rows_it_is_fishers_discriminant_with_the_class_means_as_prototypes(n_classes):
    X, y = correlated(4000, 5, n_classes)
    model = AutoLVQ(scale="linear", random_state=0).fit(X, y)
    assert_allclose(model.prototypes_, [X[y == c].mean(axis=0) for c in range(n_classes)], atol=1e-9)
    fisher = LinearDiscriminantAnalysis().fit(X, y)
    assert np.abs(model.predict_proba(X) - fisher.predict_proba(X)).mean() < 0.02


def test_a_class_between_two_others_is_not_masked():
    y = np.arange(600) % 3
    X = np.random.default_rng(0).normal(size=(600, 4)) + np.outer(y, [3, 3, 0, 0])
    assert (AutoLVQ(random_state=0).fit(X, y).predict(X[y == 1]) == 1).mean() > 0.9


def test_signal_that_lies_in_a_difference_is_used():
    rng, y = np.random.default_rng(0), np.arange(2200) % 2
    X = rng.normal(size=(2200, 20))
    X[:, 1] = X[:, 0] + 0.3 * X[:, 1] + 0.6 * y
    model = AutoLVQ(random_state=0).fit(X[:200], y[:200])
    assert roc_auc_score(y[200:], model.predict_proba(X[200:])[:, 1]) > 0.85  # column 1 alone has 0.66


def test_units_and_the_order_of_columns_change_no_probability():
    X, y = correlated(60, 12)
    changed = (X * np.geomspace(1e-3, 1e4, 12))[:, ::-1]
    first, second = (AutoLVQ(random_state=0).fit(own, y).predict_proba(own) for own in (X, changed))
    assert_allclose(first, second, atol=1e-5)


@pytest.mark.parametrize(("table", "bends"), [(xor(300, 12), True), (ring(300, 4), True), (blobs(300, 12), False)])
def test_trained_models_are_tried_and_win_only_where_the_border_bends(table, bends):
    results = AutoLVQ(cv=3, random_state=0).fit(*table).cv_results_
    assert (len(results["metric"]) > 1) == (not results["chosen"][0]) == bends


def test_shares_are_the_terms_of_the_distance_between_the_class_means():
    X, y = correlated(200, 5)
    X = stats.zscore(X)
    model = GMLVQ(random_state=0).fit(X, y)
    gap = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    terms = np.abs(gap * (model.relevance_matrix_ @ gap))
    assert_allclose(separating_shares(model.model_, Sample.of(X, y).chunk), terms / terms.sum(), rtol=1e-5)
