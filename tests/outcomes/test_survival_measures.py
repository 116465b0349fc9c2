"""The statistics of a follow-up, against scikit-survival 0.28 and against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from lvqkit.evaluation.survival_held_out import RiskPredictions, SurvivalTruth
from lvqkit.outcomes.concordance import column_concordances, weighted_concordance
from lvqkit.outcomes.survival import SurvivalOutcome, default_horizon


def tied(n=150):
    """Whole months, so that events tie with each other and with censorings; and risks that tie too."""
    rng = np.random.RandomState(3)
    X = np.c_[rng.normal(size=n).round(1), rng.rand(n) < 0.4]
    until_event = np.ceil(rng.exponential(12 * np.exp(-X @ [0.7, 0.5])))
    until_loss = rng.randint(0, 30, n)
    risk = (1 - np.exp(-np.exp(X @ [0.6, 0.3]) * 0.8)).round(2)
    return X, SurvivalOutcome(until_event <= until_loss, np.minimum(until_event, until_loss)), risk


def judged(outcome, risk, horizon=10):
    truth = SurvivalTruth(outcome=outcome, shares=np.ones(2) / 2, groups=None, seed=0, are_folds=False, horizon=horizon)
    return truth.judge(RiskPredictions(risk, risk > np.median(risk)))


def test_the_measures_are_those_of_scikit_survival():
    """From concordance_index_censored, cumulative_dynamic_auc and brier_score, at 10 months."""
    _, outcome, risk = tied()
    values = {name: estimate.value for name, estimate in judged(outcome, risk).estimates.items()}
    assert values == pytest.approx({"concordance": 0.67399, "auc": 0.74193, "brier": 0.20608}, abs=1e-5)


def test_kaplan_meier_and_its_interval_are_those_of_scikit_survival():
    """From kaplan_meier_estimator with conf_type="log-log", as risks."""
    _, outcome, _ = tied()
    assert_allclose(
        [outcome.risk_with_interval(time) for time in (3, 10, 20)],
        [[0.30913, 0.24008, 0.39232], [0.59115, 0.50631, 0.67804], [0.80471, 0.71509, 0.88051]],
        atol=1e-5,
    )


def test_hazard_ratios_are_those_of_scikit_survival():
    """From CoxPHSurvivalAnalysis(ties="efron"). The errors, and the stratified model, are from statsmodels' PHReg."""
    X, outcome, _ = tied()
    assert_allclose(outcome.estimates(X), [[0.59432, 0.54817], [0.11452, 0.21007]], atol=1e-5)
    assert_allclose(outcome.estimates(X, np.arange(len(X)) % 3), [[0.58147, 0.60201], [0.11442, 0.21744]], atol=1e-5)


def test_a_group_without_an_event_gets_no_hazard_ratio():
    X, outcome, _ = tied()
    ratios, errors = outcome.estimates(np.c_[~outcome.event & (X[:, 1] > 0)] * 1.0)
    assert np.isnan(ratios).all() and np.isnan(errors).all()


def test_the_gradient_of_the_partial_likelihood():
    X, outcome, _ = tied(40)
    assert optimize.check_grad(lambda eta: outcome.loss(eta)[0], lambda eta: outcome.loss(eta)[1], X[:, 0]) < 1e-4


@pytest.mark.parametrize("seed", range(5))
def test_the_fast_concordances_count_the_pairs_of_the_definition(seed):
    rng = np.random.default_rng(seed)
    event, time, score = rng.random(60) < 0.6, rng.integers(0, 9, 60), rng.integers(0, 12, 60) * 1.0
    weights = rng.gamma(1, size=(60, 3))
    is_sooner = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    credit = is_sooner * (np.sign(score[:, None] - score) + 1) / 2
    order = SurvivalOutcome(event, time).pair_order
    expected = [np.einsum("ib,ij,jb->b", weights, pairs * 1.0, weights) for pairs in (credit, is_sooner)]
    assert_allclose(weighted_concordance(*order, score, weights), expected)
    with_gaps = np.where(np.arange(60) < 10, np.nan, score)
    expected = [[credit.sum(), credit[10:, 10:].sum()], [is_sooner.sum(), is_sooner[10:, 10:].sum()]]
    assert_allclose(column_concordances(*order, np.c_[score, with_gaps]), expected)


def test_without_censoring_the_net_benefit_and_the_ratio_are_plain_counts():
    _, outcome, risk = tied()
    outcome = SurvivalOutcome(np.ones(len(risk), dtype=bool), outcome.time)
    held_out = judged(outcome, risk)
    is_case = outcome.time <= 10
    thresholds, benefits, _ = held_out.decision_curve
    counted = [np.mean((risk >= t) * np.where(is_case, 1, -t / (1 - t))) for t in thresholds]
    assert_allclose([benefit.value for benefit in benefits], counted, atol=1e-9)
    assert held_out.calibration["observed_expected"].value == pytest.approx(is_case.mean() / risk.mean())


def test_true_risks_are_calibrated_under_heavy_censoring():
    rng = np.random.default_rng(0)
    hazard = np.exp(rng.normal(size=6000)) / 15
    until_event, until_loss = rng.exponential(1 / hazard), rng.exponential(10, 6000)
    outcome = SurvivalOutcome(until_event <= until_loss, np.minimum(until_event, until_loss))
    right, too_low = (judged(outcome, -np.expm1(-10 * hazard * factor)) for factor in (1, 0.5))
    assert [estimate.value for estimate in right.calibration.values()] == pytest.approx([1, 1], abs=0.05)
    assert too_low.is_miscalibrated and not right.is_miscalibrated


@pytest.mark.parametrize(("longest", "unit", "horizon"), [(3000, "days", 1826), (90, "months", 60), (9, None, 5)])
def test_the_default_horizon_is_round(longest, unit, horizon):
    time = np.linspace(0, longest, 200)
    assert default_horizon(SurvivalOutcome(np.arange(200) % 2 == 0, time), unit) == horizon
