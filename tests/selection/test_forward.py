from itertools import combinations

import numpy as np
import pytest

from lvqkit import PanelSelector
from lvqkit.selection.panel.forward import added_in_turn
from support import xor


@pytest.mark.parametrize("n_classes", [2, 4])
def test_each_step_is_the_best_by_the_distances_written_out(n_classes):
    rng, y = np.random.default_rng(0), np.arange(80) % n_classes
    Z = rng.normal(size=(80, 9)) @ rng.normal(size=(9, 9)) + 2 * rng.normal(size=(n_classes, 9))[y]
    means = np.array([Z[y == c].mean(axis=0) for c in range(n_classes)])
    within = np.cov((Z - means[y]).T, bias=True)
    shrunk = 0.7 * within + np.diag(0.3 * within.diagonal() + 0.02 * Z.var(axis=0))

    def bound(kept):
        gaps = [(a - b)[kept] for a, b in combinations(means, 2)]
        return sum(np.exp(-gap @ np.linalg.solve(shrunk[np.ix_(kept, kept)], gap) / 8) for gap in gaps)

    expected = [3]
    while len(expected) < 9:
        expected.append(min(set(range(9)) - set(expected), key=lambda j: bound([*expected, j])))
    assert added_in_turn(Z, y, np.ones(80), 0.7, np.arange(9) == 3, 9).tolist() == expected


def test_a_weaker_marker_beats_a_copy_of_the_strongest_and_a_constant_comes_last():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = rng.normal(size=(300, 6)) + np.outer(y, [2, 0, 1.5, 0, 0, 0])
    X[:, 1], X[:, 3] = X[:, 0] + 0.01 * X[:, 1], 7
    panel = PanelSelector(n_features=2, cv=None, random_state=0).fit(X, y)
    assert panel.method_ == "forward" and panel.support_[2] and panel.support_[:2].sum() == 1
    assert panel.ranking_[3] == 6


def test_features_that_act_only_together_are_left_to_elimination():
    panel = PanelSelector(n_features=2, cv=None, random_state=0).fit(*xor(300, 6))
    assert panel.method_ == "elimination" and panel.get_support(indices=True).tolist() == [0, 1]
