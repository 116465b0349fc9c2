import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from lvqkit import GMLVQ, LGMLVQ, load
from support import blobs, every_classifier, framed


@every_classifier
@pytest.mark.parametrize("shape", [(300, 5), (45, 200)])
def test_the_most_probable_class_is_the_prediction(cls, shape):
    model = cls(2).fit(*blobs(*shape, n_classes=3))
    X = 3 * blobs(500, shape[1], seed=1)[0]
    assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_probabilities_are_near_the_true_ones_for_gaussian_classes():
    X, y = blobs(4000, shift=1.0)
    truth = expit(X[:, 0] + X[:, 1] - 1)
    assert np.abs(GMLVQ().fit(X, y).predict_proba(X)[:, 1] - truth).mean() < 0.04


@pytest.mark.parametrize("cls", [GMLVQ, LGMLVQ])
@pytest.mark.parametrize("shape", [(60, 50), (60, 2000), (200, 40), (400, 30)])
def test_noise_gives_no_confidence(cls, shape):
    fits = [cls().fit(*blobs(*shape, shift=0, seed=seed)) for seed in range(3)]
    assert np.mean([fit.predict_proba(blobs(*shape, shift=0, seed=9)[0]).max(axis=1) for fit in fits]) < 0.62


def test_repeated_rows_of_subjects_give_no_confidence_if_groups_are_named():
    X, y = blobs(30, 20, shift=0)
    X, y, groups = X.repeat(10, axis=0) + 0.1 * blobs(300, 20, 1)[0], y.repeat(10), np.arange(30).repeat(10)
    new = blobs(200, 20, shift=0, seed=5)[0]
    sure, honest = (GMLVQ().fit(X, y, groups=g).predict_proba(new).max(axis=1).mean() for g in (None, groups))
    assert honest < 0.62 < 0.75 < sure


def test_the_names_of_the_classes_do_not_change_the_probabilities():
    X, y = blobs(46, 30, n_classes=3)
    assert_allclose(GMLVQ().fit(X, y).predict_proba(X), GMLVQ().fit(X, 2 - y).predict_proba(X)[:, ::-1], atol=1e-4)


def test_a_few_separable_rows_give_no_certainty():
    X, y = blobs(20, 2, shift=10)
    assert 0.8 < GMLVQ().fit(X, y).predict_proba(X).max(axis=1).mean() < 0.97


def test_the_commands_model_of_wide_noise_is_unsure(command):
    X, y = blobs(60, 300, shift=0)
    framed(X).assign(label=y).to_csv("data.csv", index=False)
    command("train", "data.csv", "--target", "label", "--out", ".", "--jobs", 1, "--folds", 2)
    model = load("model.lvq")
    assert (
        model.predict_proba(framed(blobs(200, 300, shift=0, seed=1)[0])[model.feature_names_in_]).max(axis=1).mean()
        < 0.65
    )


@every_classifier
@pytest.mark.parametrize("shape", [(400, 5), (60, 500)])
def test_only_strange_rows_are_far(cls, shape):
    model, new = cls().fit(*blobs(*shape)), blobs(300, shape[1], seed=1)[0]
    assert model.is_far(new).mean() < 0.02 and model.is_far(10 * new + 20).mean() > 0.98


@every_classifier
@pytest.mark.parametrize("shape", [(90, 5), (24, 60)])
def test_contributions_add_up_to_the_gap_between_the_prototypes(cls, shape):
    X, y = blobs(*shape, n_classes=3)
    X[:, 3] = 7
    model, new = cls(2).fit(X, y), blobs(50, shape[1], seed=1)[0]
    new[4, 1] = np.nan
    reasons, distances, rows = model.explain(new), model.distances(new), np.arange(50)
    assert_allclose(reasons.contributions.sum(axis=1), distances[rows, reasons.rival] - distances[rows, reasons.winner])
    assert_array_equal(reasons.winner_label, model.predict(new))
    assert_array_equal(reasons.rival_label, np.argsort(-model.predict_proba(new))[:, 1])
    assert np.argwhere(reasons.imputed).tolist() == [[4, 1]] and not reasons.contributions[:, 3].any()


def test_contributions_come_from_the_features_that_differ():
    X, y = blobs(600)
    shares = np.abs(GMLVQ().fit(X, y).explain(X).contributions).mean(axis=0)
    assert shares[:2].sum() > 0.9 * shares.sum()
