import numpy as np
import pytest
from numpy.testing import assert_allclose

from lvqkit import GMLVQ, InputError
from support import blobs, every_classifier

X, y = blobs(1500, n_classes=3, shift=3)
X = X * [1, 1e3, 1, 1e-3, 1] + 100


@every_classifier
@pytest.mark.parametrize("solver", ["lbfgs", "online"])
def test_pieces_reach_the_batch_result(cls, solver):
    model = cls(solver=solver, random_state=0)
    for rows in np.array_split(np.arange(1500), 15) * 3:
        model.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
    batch = cls().fit(X, y)
    assert model.score(X, y) > batch.score(X, y) - 0.015
    assert np.abs(model.predict_proba(X) - batch.predict_proba(X)).mean() < 0.03


def test_single_rows_a_late_class_and_a_column_that_starts_constant():
    data = np.c_[X, np.where(np.arange(1500) < 200, 0.0, y), np.ones(1500)]
    model = GMLVQ(random_state=0)
    for row in np.flatnonzero(y[:30] < 2):
        model.partial_fit(data[[row]], y[[row]], classes=[0, 1, 2])
    for rows in np.array_split(np.arange(30, 1500), 30) * 4:
        model.partial_fit(data[rows], y[rows])
    assert model.score(data[200:], y[200:]) > 0.97
    assert model.feature_importances_[5] > model.feature_importances_[2:5].max()
    assert model.feature_importances_[6] == 0


def test_scaling_follows_all_pieces():
    model = GMLVQ().partial_fit(X[:10], y[:10], classes=[0, 1, 2]).partial_fit(X[10:], y[10:])
    assert_allclose(model.model_.coordinates.standard.mean, X.mean(axis=0))
    assert_allclose(model.model_.coordinates.standard.scale, X.std(axis=0))


def test_continues_after_fit():
    model = GMLVQ(random_state=0).fit(X, y)
    before, steps = model.predict(X), model.n_iter_
    assert np.mean(model.partial_fit(X[:200], y[:200]).predict(X) == before) > 0.97
    assert model.n_iter_ == steps + 1


def test_classes_are_needed_and_binding():
    with pytest.raises(InputError, match="needs classes"):
        GMLVQ().partial_fit(X, y)
    with pytest.raises(InputError, match=r"labels \[2\]"):
        GMLVQ().partial_fit(X, y, classes=[0, 1])


def test_probabilities_are_calibrated_also_after_many_epochs():
    X, y = blobs(2060, 30, shift=0.8)
    model = GMLVQ(random_state=0)
    for _ in range(20):
        model.partial_fit(X[:60], y[:60], [0, 1])
    assert model.predict_proba(X[60:]).max(axis=1).mean() == pytest.approx(model.score(X[60:], y[60:]), abs=0.1)
