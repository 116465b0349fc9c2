import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score

from lvqkit.evaluation.scores import baseline_score, is_clearly_better, score_with_interval

METRICS = {
    "accuracy": accuracy_score,
    "balanced_accuracy": balanced_accuracy_score,
    "f1_macro": lambda y, predicted: f1_score(y, predicted, average="macro"),
}


@pytest.mark.parametrize("metric", METRICS)
def test_the_baseline_is_the_best_that_guessing_scores(metric):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 20_000, p=[0.6, 0.3, 0.1])
    guesses = [np.zeros_like(y), rng.permutation(y), rng.integers(3, size=len(y))]
    assert max(METRICS[metric](y, guess) for guess in guesses) == pytest.approx(baseline_score(y, metric), abs=0.01)
    assert score_with_interval(y, guesses[1], None, metric, 0).value == pytest.approx(METRICS[metric](y, guesses[1]))


def test_repeated_rows_of_a_group_do_not_narrow_the_interval():
    y = np.arange(60) % 2
    predicted = np.where(np.arange(60) % 5 == 0, 1 - y, y)
    rows = score_with_interval(y, predicted, None, "accuracy", 0)
    groups = score_with_interval(y.repeat(9), predicted.repeat(9), np.arange(60).repeat(9), "accuracy", 0)
    assert (groups.low, groups.high) == pytest.approx((rows.low, rows.high), abs=0.02)


def test_a_paired_difference_is_clear_although_the_intervals_overlap():
    y = np.arange(200) % 2
    good, worse = (np.where(np.arange(200) < wrong, 1 - y, y) for wrong in (40, 56))
    first, second = (score_with_interval(y, predicted, None, "accuracy", 0) for predicted in (good, worse))
    assert first.low < second.high and is_clearly_better(y, good, worse, None, "accuracy", 0)
    assert not is_clearly_better(y[:40], y[:40], np.r_[1, 0, y[2:40]], None, "accuracy", 0)
    other_rows = np.where(np.arange(200) >= 154, 1 - y, y)
    assert not is_clearly_better(y, good, other_rows, None, "accuracy", 0)
