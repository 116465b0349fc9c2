import numpy as np
import pytest
from numpy.testing import assert_allclose

from lvqkit import GMLVQ, NafesSelector, resample_stability
from lvqkit.resampling.sample import Sample
from lvqkit.selection.rank_tests import extreme_classes
from lvqkit.selection.stability import stability_index
from support import blobs, xor


def test_index_is_one_for_equal_and_zero_for_random_selections():
    assert stability_index(np.tile([True, False, False], (4, 1))) == 1
    assert stability_index(np.random.default_rng(0).random((50, 400)) < 0.2) == pytest.approx(0, abs=0.01)
    assert stability_index(np.zeros((4, 3), dtype=bool)) is None


def test_signal_is_selected_often_and_noise_seldom():
    result = resample_stability(NafesSelector(), *blobs(200, 6), n_resamples=6, random_state=0)
    assert result.frequency[:2].min() == 1 and result.frequency[2:].max() < 0.2 and result.index > 0.8


def test_lambda_is_averaged_whatever_the_rotation_of_omega():
    result = resample_stability(GMLVQ(omega_init="random"), *blobs(300), n_resamples=10, random_state=0)
    assert_allclose(result.relevance_matrix.diagonal(), result.mean)
    assert result.relevance_matrix.trace() == pytest.approx(1) and result.frequency is None
    assert result.interval[0, :2].min() > result.interval[1, 2:].max()


def test_direction_is_given_only_where_it_is_clear():
    X, y = xor(400, 100)
    X[:, 2] -= y
    X[::5] = np.nan
    highest, lowest = extreme_classes(Sample.of(X, np.array(["a", "b"])[y]))
    assert (highest[2], lowest[2]) == (["a"], ["b"])
    assert sum(not labels for labels in highest) >= 90


def test_repeated_rows_of_a_subject_do_not_make_a_direction_clear():
    X, y = blobs(20, 200, shift=0)
    sample = Sample.of(X.repeat(20, axis=0), y.repeat(20), groups=np.arange(20).repeat(20))
    assert np.mean([bool(labels) for labels in extreme_classes(sample)[0]]) < 0.1


def test_classes_that_cannot_be_told_apart_are_named_together():
    X, y = blobs(300, 40, n_classes=3, shift=0)
    highest, lowest = extreme_classes(Sample.of(X + 2 * (y > 0)[:, None], y))
    assert lowest == [[0]] * 40 and sum(sorted(labels) == [1, 2] for labels in highest) >= 35


def test_directions_follow_the_weights():
    X, y = np.resize([[0.0], [-2], [0.1], [1], [-0.1], [-1.9]], (300, 1)), np.arange(300) % 2
    assert extreme_classes(Sample.of(X, y, np.where(X[:, 0] < -1, 9, 1)))[0] == [[0]]
    assert extreme_classes(Sample.of(X, y, np.where(X[:, 0] < -1, 0.01, 1)))[0] != [[0]]


def test_one_far_value_does_not_turn_a_direction():
    y = np.arange(42) % 2
    X = (np.random.default_rng(0).normal(size=42) - 2 * y)[:, None]
    X[1] = 500
    assert extreme_classes(Sample.of(X, y)) == ([[0]], [[1]])
