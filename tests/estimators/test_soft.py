"""The soft loss and sparsity, as a user meets them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from sklearn.metrics import log_loss

from lvqkit import GLVQ, GMLVQ, GRLVQ, LGMLVQ, AngleLVQ, InputError, load, save
from support import blobs, every_metric_learner, ring

every_kind = pytest.mark.parametrize("cls", [GLVQ, GRLVQ, GMLVQ, LGMLVQ, AngleLVQ])


@every_kind
def test_probabilities_are_the_mixtures_and_explanations_add_up(cls, tmp_path):
    X, y = blobs(240, n_classes=3)
    model = cls(2, loss="soft", calibration="training").fit(X, y)
    odds = special.softmax(model.offsets_ - model.distances(X) / (2 * model.sigma_**2), axis=1)
    assert_allclose(model.predict_proba(X), odds.reshape(-1, 3, 2).sum(axis=2), atol=1e-12)
    why, (rival, winner) = model.explain(X), np.sort(model.predict_proba(X)).T[-2:]
    assert_allclose(why.contributions.sum(axis=1) + why.offset, np.log(winner / rival), atol=1e-8)
    assert_array_equal(why.winner_label, model.predict(X))
    save(model, tmp_path / "model.lvq")
    assert_array_equal(load(tmp_path / "model.lvq").predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("solver", ["lbfgs", "minibatch"])
def test_probabilities_are_near_the_true_ones_for_gaussian_classes(solver):
    X, y = blobs(3000, shift=1)
    kept = (y == 0) | (np.arange(len(y)) % 6 == 1)
    found = GMLVQ(loss="soft", solver=solver, random_state=0).fit(X[kept], y[kept]).predict_proba(X)[:, 1]
    assert np.abs(found - special.expit(X[:, 0] + X[:, 1] - 1 - np.log(3))).mean() < 0.03


@pytest.mark.parametrize("sparsity", [0, "auto"])
def test_wide_noise_gives_even_odds(sparsity):
    model = GMLVQ(loss="soft", sparsity=sparsity).fit(*blobs(60, 200, shift=0))
    X, y = blobs(500, 200, shift=0, seed=1)
    assert log_loss(y, model.predict_proba(X)) < 0.8


@pytest.mark.parametrize("sparsity", [0, 0.1])
def test_weights_act_as_repeats_and_class_weights_move_the_odds(sparsity):
    (X, y), weight = blobs(shift=1), np.arange(150) % 3
    model = GMLVQ(loss="soft", sparsity=sparsity)
    repeated = model.fit(X.repeat(weight, axis=0), y.repeat(weight)).predict_proba(X)
    assert_allclose(model.fit(X, y, weight).predict_proba(X), repeated, atol=1e-6)
    assert model.set_params(class_weight={0: 1, 1: 5}).fit(X, y).predict_proba(X)[:, 1].mean() > 0.65


def test_partial_fit_learns_the_odds_and_keeps_the_zeros():
    X, y = blobs(2000, shift=1)
    model = GMLVQ(loss="soft", random_state=0)
    for piece in np.split(np.arange(2000), 5) * 3:
        model.partial_fit(X[piece], y[piece], [0, 1])
    assert np.abs(model.predict_proba(X)[:, 1] - special.expit(X[:, 0] + X[:, 1] - 1)).mean() < 0.05
    sparse = GMLVQ(loss="soft", sparsity=0.1, random_state=0).fit(X, y).partial_fit(X, y)
    assert np.flatnonzero(sparse.feature_importances_).tolist() == [0, 1]


def test_a_dask_array_gives_the_same_model():
    da, (X, y) = pytest.importorskip("dask.array"), blobs(600)
    tables = (da.from_array(X, 250), X)
    chunked, whole = (GMLVQ(loss="soft", calibration="training").fit(rows, y) for rows in tables)
    assert_allclose(chunked.predict_proba(X), whole.predict_proba(X), atol=1e-6)


@every_metric_learner
def test_noise_gets_a_relevance_of_exactly_zero(cls, tmp_path):
    X, y = blobs(200, 12)
    X[:, 5] = 1
    model = cls(loss="soft", sparsity="auto").fit(X, y)
    assert np.flatnonzero(model.feature_importances_).tolist() == [0, 1]
    assert model.path_["relevances"].shape == (14, 12) and model.sparsity_ in model.path_["sparsity"]
    save(model, tmp_path / "model.lvq")
    assert_array_equal(load(tmp_path / "model.lvq").predict_proba(X * (np.arange(12) < 2)), model.predict_proba(X))


def test_noise_is_pruned_where_the_signal_lies_in_differences_of_correlated_columns():
    def kept(seed):
        rng, y = np.random.default_rng(seed), np.arange(300) % 2
        X = rng.normal(size=(300, 36))
        X[:, :6] += 3 * rng.normal(size=(300, 1)) + np.outer(y, [1.2, 1.2, 1.2, -0.3, -0.3, -0.3])
        return GMLVQ(loss="soft", sparsity="auto").fit(X, y).feature_importances_ > 0

    masks = np.array([kept(seed) for seed in range(4)])
    assert masks[:, :6].sum(axis=1).min() >= 4 and masks[:, 6:].sum() <= 2


def test_weak_signal_among_many_columns_does_not_let_noise_in():
    def kept(seed):
        rng, y = np.random.default_rng(seed), np.arange(100) % 2
        X = rng.normal(size=(100, 200))
        X[:, :20] += 0.55 * y[:, None]
        return GMLVQ(loss="soft", sparsity="auto").fit(X, y).feature_importances_ > 0

    masks = np.array([kept(seed) for seed in range(4)])
    assert masks[:, :20].sum() >= 12 and masks[:, 20:].sum() <= 0.25 * masks.sum()


def test_a_sparse_model_without_its_path_is_the_same():
    X, y = blobs(150, 20, shift=0.8)
    whole, quick = (GMLVQ(loss="soft", sparsity=0.07, history=level).fit(X, y) for level in ("cost", "least"))
    assert len(whole.path_["sparsity"]) > 5 and quick.path_["sparsity"].tolist() == [0.07]
    assert not whole.feature_importances_.all()
    assert_allclose(quick.feature_importances_, whole.feature_importances_)


def test_a_ring_is_found_by_local_matrices():
    kept = np.flatnonzero(LGMLVQ(loss="soft", sparsity="auto").fit(*ring(400, 10)).feature_importances_)
    assert kept.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        (GMLVQ(sparsity="auto"), "loss='soft'"),
        (GLVQ(loss="soft", sparsity=0.1), "Use GRLVQ"),
        (AngleLVQ(loss="soft", sparsity=0.1), "Use GRLVQ"),
        (GMLVQ(loss="soft", solver="online"), "lbfgs"),
        (GMLVQ(loss="soft", sparsity=-1), "at least 0"),
        (GMLVQ(loss="hard"), "'soft'"),
    ],
    ids=str,
)
def test_what_cannot_work_is_refused_with_what_can(model, remedy):
    with pytest.raises(InputError, match=remedy):
        model.fit(*blobs())
