"""Inputs on which LVQ implementations are known to fail."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import recall_score

from lvqkit import GLVQ, GMLVQ, GRLVQ, LGMLVQ, InputError
from lvqkit.solvers import LBFGS
from support import blobs, every_classifier, every_metric_learner, framed

X, y = blobs()


def assert_same_fit(first, second, X_first, X_second, order=slice(None)):
    assert_array_equal(first.predict(X_first), second.predict(X_second))
    assert_allclose(first.feature_importances_[order], second.feature_importances_, atol=1e-3)


@every_classifier
@pytest.mark.parametrize("value", [0.0, 0.1, 1e8 + 0.1, np.nan])
def test_constant_or_empty_column_has_no_relevance(cls, value):
    model = cls().fit(np.insert(X, 2, value, axis=1), y)
    assert model.feature_importances_[2] == 0
    assert model.feature_importances_.sum() == pytest.approx(1)


@every_classifier
@pytest.mark.parametrize("changed", [X * np.logspace(-9, 9, 5), X + 1e8], ids=["scaled", "offset"])
def test_units_do_not_matter(cls, changed):
    assert_same_fit(cls().fit(X, y), cls().fit(changed, y), X, changed)


@every_classifier
@pytest.mark.parametrize("count", [1, 3])
def test_column_order_does_not_matter(cls, count):
    order = [3, 0, 4, 2, 1]
    assert_same_fit(cls(count).fit(X, y), cls(count).fit(X[:, order], y), X, X[:, order], order)


@every_classifier
def test_reordered_frame_is_refused_by_name(cls):
    with pytest.raises(InputError, match="'f1' where 'f0' was"):
        cls().fit(framed(X), y).predict(framed(X)[["f1", "f0", "f2", "f3", "f4"]])


def test_rows_match_by_position():
    labels = pd.Series(y, index=np.arange(len(y))[::-1] + 1000)
    assert_same_fit(GMLVQ().fit(X, y), GMLVQ().fit(framed(X), labels), X, framed(X))


@every_classifier
def test_dependent_column(cls):
    padded = np.c_[X, X[:, 0] + X[:, 2]]
    assert cls().fit(padded, y).score(padded, y) > 0.88


@every_classifier
@pytest.mark.parametrize("rows", [X[:20], np.array([[0.0, 0.0], [1.0, 2.0], [-1.0, -2.0]])])
def test_same_rows_in_two_classes(cls, rows):
    model = cls().fit(np.vstack([rows, rows]), np.repeat([0, 1], len(rows)))
    assert np.isfinite(model.prototypes_).all() and np.isfinite(model.omega_).all()
    assert_allclose(model.predict_proba(rows), 0.5, atol=0.05)


@every_classifier
def test_balanced_weights_find_a_rare_class(cls):
    def draw(seed):
        labels = (np.arange(2000) < 60).astype(int)
        return np.random.default_rng(seed).normal(size=(2000, 5)) + 1.2 * labels[:, None], labels

    (train, labels), (test, _) = draw(0), draw(1)
    assert recall_score(labels, cls(class_weight="balanced").fit(train, labels).predict(test)) > 0.83


@every_classifier
@pytest.mark.parametrize("labels", [[100, -1, 7], ["b", "a", "µ"], [True, False]])
def test_labels_come_back_as_given(cls, labels):
    data, indices = blobs(n_classes=len(labels), shift=12)
    given = np.array(labels)[indices]
    model = cls().fit(data, given)
    assert model.predict(data).dtype == given.dtype
    assert_array_equal(model.predict(data), given)
    assert_array_equal(model.prototype_labels_, sorted(labels))


@every_classifier
@pytest.mark.parametrize(
    ("data", "target", "cause"),
    [
        (X, np.zeros(len(X)), "one class"),
        (np.where(X > 3, np.inf, X), y, "infinity"),
        (X * 1e200, y, "too large"),
        (X[:0], y[:0], "0 sample"),
        (X, X[:, 0], "continuous"),
        (np.ones_like(X), y, "constant"),
        (X, [None, *map(str, y[1:])], "row 0"),
    ],
)
def test_unusable_data_names_the_cause(cls, data, target, cause):
    with pytest.raises(InputError, match=cause):
        cls().fit(data, target)


@every_classifier
def test_tiny_classes_are_named(cls):
    labels = np.array(["rare", *map(str, y[1:])])
    with pytest.warns(UserWarning, match="'rare' has only one row"):
        cls().fit(X, labels)
    with pytest.raises(InputError, match="'rare' has 1 rows, too few for 2 prototypes"):
        cls(2).fit(X, labels)


@every_classifier
def test_missing_cells_take_the_training_mean(cls):
    holed = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    model = cls().fit(holed, y)
    filled = np.where(np.isnan(holed), np.nanmean(holed, axis=0), holed)
    assert model.score(holed, y) > 0.85
    for method in {"predict", "predict_proba", "decision_function", "distances", "transform"} & set(dir(model)):
        assert_allclose(getattr(model, method)(holed), getattr(model, method)(filled), atol=1e-9)


def test_second_eigenvalue_rises_with_the_penalty():
    second = [GMLVQ(n_components=2, regularization=eta).fit(X, y).eigenvalues_[1] for eta in (0.001, 0.01, 0.1, 2.0)]
    assert (np.diff(second) > 0).all()
    assert second[-1] == pytest.approx(0.5, abs=0.02)


CHANGES = {
    "calibration": "training",
    "prototypes_per_class": {0: 1, 1: 3},
    "n_components": 2,
    "symmetric": True,
    "matrix_per": "class",
    "regularization": 0.5,
    "activation": "sigmoid",
    "beta": 2.0,
    "solver": LBFGS(tol=0.5),
    "prototype_init": "auto",
    "omega_init": "random",
    "standardize": False,
    "class_weight": {0: 5},
    "history": "full",
    "random_state": 1,
    "verbose": True,
    "loss": "soft",
    "scale": "rank",
    "monotone": True,
    "shrinkage": 0.5,
}


@pytest.mark.parametrize(
    ("cls", "name"),
    [(cls, name) for cls in (GLVQ, GRLVQ, GMLVQ, LGMLVQ) for name in cls().get_params() if name != "sparsity"],
)
def test_every_parameter_changes_the_result(cls, name, capsys):
    def outcome(**changes):
        model = cls(2, prototype_init="subset", random_state=0).set_params(**changes).fit(X[:60], y[:60])
        return model.predict_proba(X).tolist(), list(model.history_), bool(capsys.readouterr().err)

    assert outcome() == outcome()
    assert outcome() != outcome(**{name: CHANGES[name]})


@pytest.mark.parametrize("settings", [{"n_components": 1}, {"regularization": 0, "activation": "identity"}])
def test_rank_one_matrix_projects(settings):
    model = GMLVQ(**settings).fit(X, y)
    assert model.eigenvalues_[0] > 0.99 and (model.eigenvalues_ >= 0).all()
    assert np.isfinite(model.transform(X)).all()


@every_classifier
def test_wide_data_forms_no_square_matrix(cls):
    wide, labels = blobs(60, 5000)
    tracemalloc.start()
    importances = cls().fit(wide, labels).feature_importances_
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * wide.nbytes
    assert importances.sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["prototype_init", "omega_init"])
def test_start_of_the_wrong_shape(name):
    with pytest.raises(InputError, match=r"\(3, 4\).*\([25], 5\)"):
        GMLVQ(**{name: np.ones((3, 4))}).fit(X, y)


@every_classifier
def test_most_probable_class_is_the_prediction(cls):
    data, labels = blobs(n_classes=4)
    model = cls(2).fit(data, labels)
    anywhere = np.random.default_rng(0).normal(scale=5, size=(500, 5))
    assert_array_equal(model.predict_proba(anywhere).argmax(axis=1), model.predict(anywhere))


@every_classifier
@pytest.mark.parametrize("convert", [np.float32, np.int64, np.asfortranarray, np.array])
def test_array_kinds_agree_and_stay_unchanged(cls, convert):
    whole = np.round(X * 10)
    given = convert(whole)
    given.flags.writeable = False
    assert_same_fit(cls().fit(whole, y), cls().fit(given, y), whole, given)
    assert_array_equal(given, whole)


@every_classifier
def test_stopping_early_says_what_to_change(cls):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        cls(solver=LBFGS(max_iter=2)).fit(X, y)


@every_metric_learner
@pytest.mark.parametrize(
    "settings", [{"beta": 0}, {"activation": "relu"}, {"regularization": -1}, {"solver": "sgd"}, {"omega_init": "pca"}]
)
def test_bad_settings_are_named(cls, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        cls(**settings).fit(X, y)
