import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lvqkit import GMLVQ, GRLVQ, LGMLVQ, InputError, NafesSelector, load, save
from support import blobs


def centred(logits):
    return logits - logits.mean(axis=1, keepdims=True)


@pytest.mark.parametrize("loss", ["margin", "soft"])
@pytest.mark.parametrize("n_features", [5, 70])
def test_the_log_odds_are_the_weighted_mean_of_two_models(loss, n_features):
    (X, y), new = blobs(60, n_features, n_classes=3), np.random.default_rng(1).normal(size=(20, n_features))
    shared = {"calibration": "training", "monotone": True}
    joined, full, diagonal = (
        centred(model.fit(X, y).decision_function(new))
        for model in (GMLVQ(shrinkage=0.6, loss=loss, **shared), GMLVQ(loss=loss, **shared), GRLVQ(beta=8, **shared))
    )
    assert_allclose(joined, 0.4 * full + 0.6 * diagonal, atol=1e-6)


def test_local_matrices_come_together_as_it_grows():
    X, y = blobs(100, 4)
    X[y == 1, 2] *= 4
    gaps = [np.linalg.norm(np.diff(LGMLVQ(shrinkage=s).fit(X, y).relevance_matrix_, axis=0)) for s in (0, 0.5, 0.999)]
    assert gaps[0] > gaps[1] > 10 * gaps[2]


@pytest.mark.parametrize("model", [GMLVQ(2, shrinkage=0.5, scale="auto"), LGMLVQ(shrinkage=0.5)], ids=str)
def test_a_wide_model_uses_150_features_and_is_stored_whole(model, tmp_path):
    X, y = blobs(40, 200, shift=4)
    X[::3, 5] = np.nan
    assert np.count_nonzero(model.fit(X, y).feature_importances_) == 150
    assert model.feature_importances_.sum() == pytest.approx(1)
    save(model, tmp_path / "model.lvq")
    assert_array_equal(load(tmp_path / "model.lvq").predict_proba(X), model.predict_proba(X))


def test_it_is_not_sure_of_noise():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    model = GMLVQ(shrinkage=0.5).fit(rng.normal(size=(60, 300)), y)
    assert model.predict_proba(rng.normal(size=(200, 300))).max(axis=1).mean() < 0.65


def test_a_selector_judges_without_it_and_predicts_with_it():
    selector = NafesSelector(GMLVQ(shrinkage=0.5), random_state=0).fit(*blobs(80, 4, shift=3))
    assert (selector.full_estimator_.shrinkage, selector.estimator_.shrinkage) == (0, 0.5)


@pytest.mark.parametrize("settings", [{"shrinkage": 1}, {"shrinkage": -0.1}, {"shrinkage": 0.5, "sparsity": 0.1}])
def test_what_it_cannot_do_is_refused(settings):
    with pytest.raises(InputError, match="shrinkage"):
        GMLVQ(loss="soft", **settings).fit(*blobs())
    with pytest.raises(InputError, match="shrinkage"):
        GMLVQ(**settings | {"sparsity": 0}).partial_fit(*blobs(), classes=[0, 1])
