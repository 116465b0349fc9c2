import numpy as np
import pytest
from scipy import special, stats
from scipy.special import expit
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score

from lvqkit.evaluation.class_measures import baseline_of
from lvqkit.evaluation.comparison import Comparison
from support import held_out

pytestmark = pytest.mark.full_statistics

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
    assert max(METRICS[metric](y, guess) for guess in guesses) == pytest.approx(baseline_of(y, 3, metric)[0], abs=0.01)
    assert held_out(y, np.eye(3)[guesses[1]], metric=metric).score.value == pytest.approx(
        METRICS[metric](y, guesses[1])
    )


def test_repeated_rows_of_a_group_do_not_narrow_the_interval():
    y = np.arange(60) % 2
    predicted = np.where(np.arange(60) % 5 == 0, 1 - y, y)
    rows = held_out(y, predicted).score
    groups = held_out(y.repeat(9), predicted.repeat(9), np.arange(60).repeat(9)).score
    assert (groups.low, groups.high) == pytest.approx((rows.low, rows.high), abs=0.02)


def test_a_paired_difference_is_clear_although_the_intervals_overlap():
    y = np.arange(200) % 2
    good, worse = (np.where(np.arange(200) < wrong, 1 - y, y) for wrong in (40, 56))
    first, second = (held_out(y, predicted) for predicted in (good, worse))
    assert first.concordance.low < second.concordance.high and Comparison(first, second).lead.low > 0
    assert Comparison(held_out(y[:40], y[:40]), held_out(y[:40], np.r_[1, 0, y[2:40]])).lead.low < 0
    other_rows = np.where(np.arange(200) >= 154, 1 - y, y)
    assert Comparison(first, held_out(y, other_rows)).lead.low < 0


def test_a_gain_near_a_perfect_auc_is_seen_and_a_perfect_tie_is_not_certain():
    y = np.arange(150) % 2

    def by(values):
        return held_out(y, expit(values))

    def is_seen(seed):
        marker, other = np.random.default_rng(seed).normal(size=(2, 150)) + np.outer([2, 2.6], y - 0.5)
        return Comparison(by(2 * marker + 2.6 * other), by(marker)).lead.low > 0  # an AUC of 0.99 against 0.92

    assert sum(map(is_seen, range(30))) >= 24
    tie = Comparison(by(y), by(2 * y)).lead
    assert tie.low < 0 == tie.value < tie.high


@pytest.mark.parametrize("n_groups", [6, 12])
def test_the_interval_covers_with_few_groups(n_groups):
    rng, groups = np.random.default_rng(0), np.arange(n_groups).repeat(8)
    y, covered = groups % 2, 0
    for _ in range(100):
        values = 0.8**0.5 * rng.normal(size=n_groups)[groups] + 0.2**0.5 * rng.normal(size=len(y)) + 1.5 * y
        auc = held_out(y, special.expit(values), groups, are_folds=False).concordance
        covered += auc.low <= special.ndtr(1.5 / 2**0.5) <= auc.high
    assert covered >= 91


def test_a_perfect_result_on_few_rows_is_not_certain():
    y = np.arange(20) % 2
    figures = held_out(y, y.astype(float), are_folds=False).estimates
    exact = stats.binomtest(10, 10).proportion_ci().low
    assert figures["sensitivity"].low == pytest.approx(exact, abs=0.07) and figures["auc"].low < 0.9


@pytest.mark.parametrize("copies", [1, 3])
def test_the_calibration_intervals_hold_the_truth_also_with_repeated_subjects(copies):
    rng, y, held = np.random.default_rng(0), np.arange(200) % 2, []
    for _ in range(200):
        logits = 1.5 * (rng.normal(size=200) + 1.5 * (y - 0.5))  # which are the true log-odds
        rows = np.arange(200).repeat(copies)
        intercept, slope = held_out(y[rows], expit(logits[rows]), rows).calibration.values()
        held.append([intercept.low < 0 < intercept.high, slope.low < 1 < slope.high])
    assert np.mean(held, axis=0)[0] >= 0.92 and 0.92 <= np.mean(held, axis=0)[1] <= 0.98


def test_the_calibration_slope_and_intercept_recover_a_known_distortion():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=40_000) * 2
    y = (rng.random(len(logits)) < special.expit(logits)).astype(int)
    too_sure, too_high = (held_out(y, special.expit(one)).calibration_figures() for one in (2 * logits, logits + 1))
    assert (too_sure["calibration_slope"], too_high["calibration_intercept"]) == pytest.approx((0.5, -1), abs=0.04)
