"""A metric, a loss and a penalty from outside the package."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from lvqkit import GMLVQ, InputError, NafesSelector, PanelSelector, save
from lvqkit.core.losses.base import Loss
from lvqkit.core.metrics.base import Metric
from lvqkit.core.penalties.base import Penalty
from lvqkit.estimators.custom import CustomLVQ
from support import blobs


class Manhattan(Metric):
    """The sum of the absolute values of Ω(x − w), rounded off near zero."""

    def distances(self, Z, prototypes, omega):
        return np.hypot((Z[:, None] - prototypes) @ omega[0].T, 0.01).sum(axis=2)

    def gradients(self, Z, prototypes, omega, slopes):
        offsets = Z[:, None] - prototypes
        projected = offsets @ omega[0].T
        pulls = slopes[..., None] * projected / np.hypot(projected, 0.01)
        return -pulls.sum(axis=0) @ omega[0], np.einsum("ikr,ikj->rj", pulls, offsets)[None]


class Ratio(Loss):
    """The share of a row's distances that goes to its own class."""

    def __call__(self, distances, prototype_classes, y, weight):
        own, total = y[:, None] == prototype_classes, distances.sum(axis=1, keepdims=True)
        share = (own * distances).sum(axis=1, keepdims=True) / total
        return float(weight @ share[:, 0]), weight[:, None] * (own - share) / total


class Spread(Penalty):
    """The sum of the squared eigenvalues of Λ, which is least when all are equal."""

    def __call__(self, metric, omega):
        gram = omega @ omega.mT
        return 5 * float((gram**2).sum()), 20 * gram @ omega


X, y = blobs(300)
PARTS = {"metric": Manhattan(), "loss": Ratio(), "penalty": Spread()}


@pytest.mark.parametrize("solver", ["lbfgs", "minibatch"])
@pytest.mark.parametrize("names", [["metric"], ["loss"], ["penalty"], list(PARTS)], ids=str)
def test_they_train(names, solver):
    model = CustomLVQ(solver=solver, random_state=0, **{name: PARTS[name] for name in names}).fit(X, y)
    assert model.score(*blobs(500, seed=1)) > 0.88 and model.history_["cost"][-1] < model.history_["cost"][0]
    assert not np.allclose(model.distances(X), GMLVQ(solver=solver, random_state=0).fit(X, y).distances(X), rtol=0.01)


def test_each_has_its_own_effect():
    model = CustomLVQ(metric=Manhattan(), standardize=False).fit(X, y)
    projected = (X[0] - model.prototypes_) @ model.model_.span.expand(model.model_.omega[0]).T
    assert_allclose(model.distances(X[:1])[0], np.hypot(projected, 0.01).sum(axis=1))
    assert CustomLVQ(penalty=Spread()).fit(X, y).eigenvalues_[0] < 0.25 < GMLVQ().fit(X, y).eigenvalues_[0]
    model = CustomLVQ(loss=Ratio(), regularization=0).fit(X, y)
    distances = model.distances(X)
    assert model.history_["cost"][-1] == pytest.approx(np.mean(distances[np.arange(300), y] / distances.sum(axis=1)))


def test_a_selector_takes_them():
    assert NafesSelector(CustomLVQ(metric=Manhattan()), random_state=0).fit(X, y).get_support(True).tolist() == [0, 1]


@pytest.mark.parametrize("name", PARTS)
def test_what_they_do_not_provide_is_refused(name, tmp_path):
    model = CustomLVQ(**{name: PARTS[name]}).fit(X, y)
    with pytest.raises(InputError, match="minibatch"):
        clone(model).set_params(solver="online").fit(X, y)
    with pytest.raises(InputError, match="CustomLVQ"):
        save(model, tmp_path / "model.lvq")
    if name != "penalty":
        with pytest.raises(InputError, match="as panels need"):
            PanelSelector(model).fit(X, y)
