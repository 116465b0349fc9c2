"""The cut-off table, the ROC band and the decision curve, against plain calculations."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import roc_curve

from lvqkit.evaluation.bootstrap import Estimate
from lvqkit.evaluation.roc import GRID, YOUDEN, at_prevalence, net_benefit
from lvqkit.report.numbers import difference, percent
from support import held_out

pytestmark = pytest.mark.full_statistics


def binormal(seed, size=300, shift=1.5):
    """True risks at a prevalence of one half."""
    y = np.arange(size) % 3 == 0
    return y * 1, special.expit(shift * (np.random.default_rng(seed).normal(size=size) + shift * y) - shift**2 / 2)


@pytest.mark.parametrize("decimals", [1, 12])
def test_each_cutoff_gives_what_its_row_says(decimals):
    y, risk = binormal(0)
    risk = risk.round(decimals)
    cutoffs = held_out(y, risk, are_folds=False).roc.cutoffs
    for row in cutoffs:
        called = risk >= row.probability
        counted = [called[y == 1].mean(), 1 - called[y == 0].mean(), y[called].mean(), 1 - y[~called].mean()]
        assert [score.value for score in row.estimates.values()] == pytest.approx(counted)
        wilson = stats.binomtest(called[y == 1].sum(), y.sum()).proportion_ci(method="wilson")
        assert [row.estimates["sensitivity"].low, row.estimates["sensitivity"].high] == pytest.approx(wilson, abs=0.02)
        for name, aim in (aim.split() for aim in row.aims if aim != YOUDEN):
            assert row.estimates[name].value >= float(aim[:-1]) / 100 - 1e-9
    best = max(np.unique(risk), key=lambda at: (risk[y == 1] >= at).mean() + (risk[y == 0] < at).mean())
    assert [row.probability for row in cutoffs if YOUDEN in row.aims] == [best]


def test_the_band_is_that_of_a_plain_bootstrap_and_holds_the_true_curve():
    y, risk = binormal(1)
    rng, inner = np.random.default_rng(0), (GRID > 0.05) & (GRID < 0.9)
    draws = [rng.integers(len(y), size=len(y)) for _ in range(400)]
    curves = [np.interp(GRID, *roc_curve(y[rows], risk[rows])[:2]) for rows in draws]
    plain = np.quantile(curves, [0.025, 0.975], axis=0)
    # On average, since at a step of the curve two bootstraps can differ by the step's height.
    assert np.abs(held_out(y, risk, are_folds=False).roc.band - plain)[:, inner].mean() < 0.01
    true = special.ndtr(1.5 + special.ndtri(GRID[inner]))
    bands = np.array([held_out(*binormal(seed, 120), are_folds=False).roc.band[:, inner] for seed in range(40)])
    assert 0.9 < ((bands[:, 0] <= true) & (true <= bands[:, 1])).mean() < 1


def test_net_benefit_is_counted_as_vickers_and_elkin_define_it():
    y, risk = binormal(2)
    risk, thresholds = at_prevalence(risk, 0.5, 1 / 3), np.array([0.05, 0.3, 0.7])
    assert risk.mean() == pytest.approx(1 / 3, abs=0.03)
    counted = [(y[risk >= t].sum() - (1 - y)[risk >= t].sum() * t / (1 - t)) / len(y) for t in thresholds]
    assert net_benefit(risk, y == 1, 1 / 3, thresholds) == pytest.approx(counted)


def test_equal_probabilities_share_a_point_of_the_calibration_plot():
    claimed, observed = held_out(
        np.repeat([0, 1, 0, 1], [80, 20, 20, 80]), np.repeat([0.2, 0.8], 100)
    ).calibration_curve()
    assert claimed == pytest.approx([0.2, 0.8]) and observed == pytest.approx([0.2, 0.8])


def test_rounding_hides_no_sign_and_no_doubt():
    assert difference(Estimate(0.004, -0.0002, 0.008)) == "+0.0040 (−0.0002 to +0.0080)"
    assert [percent(share) for share in (0.5, 0.043, 0.99996, 0.0001)] == ["50%", "4.3%", "99.996%", "0.01%"]
