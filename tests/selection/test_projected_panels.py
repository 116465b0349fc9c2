import numpy as np

from lvqkit import PanelSelector
from support import xor


def test_a_weaker_marker_beats_a_copy_of_the_strongest_and_a_constant_comes_last():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = rng.normal(size=(300, 6)) + np.outer(y, [2, 0, 1.5, 0, 0, 0])
    X[:, 1], X[:, 3] = X[:, 0] + 0.01 * X[:, 1], 7
    panel = PanelSelector(n_features=2, cv=None, random_state=0).fit(X, y)
    assert panel.method_ == "projection" and panel.support_[2] and panel.support_[:2].sum() == 1
    assert panel.ranking_[3] == 6


def test_features_that_act_only_together_are_left_to_elimination():
    panel = PanelSelector(n_features=2, cv=None, random_state=0).fit(*xor(300, 6))
    assert panel.method_ == "elimination" and panel.get_support(indices=True).tolist() == [0, 1]
