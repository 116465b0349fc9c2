"""Each step against a library or a closed form."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.impute import KNNImputer
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from lvqkit import GMLVQ, AutoLVQ, InputError, load, save
from lvqkit.core.preprocessing.adjust import Adjust
from lvqkit.core.preprocessing.base import applied
from lvqkit.core.preprocessing.impute import Fill, Neighbours
from lvqkit.core.preprocessing.normalize import Level
from lvqkit.core.preprocessing.scale import fit_scale
from support import blobs, framed

ALL = np.arange(6)


def amounts(n=80, gaps=0.0):
    rng = np.random.default_rng(0)
    return np.where(rng.random((n, 6)) < gaps, np.nan, rng.lognormal(size=(n, 6)))


@pytest.mark.parametrize("scale", ["log", "rank", "auto"])
def test_a_scale_is_monotone_everywhere_and_goes_back(scale):
    X = amounts(gaps=0.1)
    X[::2, 1] = 0
    steps = fit_scale(X, np.ones(80), scale)
    line = applied(steps, np.tile(np.linspace(-50, 500, 3000)[:, None], 6))
    assert np.isfinite(line).all() and (np.diff(line, axis=0) > 0).all()
    back = applied(steps, X)
    for step in steps[::-1]:
        back = step.invert(back)
    assert_allclose(back, X, atol=1e-9)


def test_ranks_are_normal_scores_and_weights_act_as_repeats():
    X, weight = amounts(2000), np.arange(2000) % 3 + 1
    expected = stats.norm.ppf((stats.rankdata(X, axis=0) - 0.5) / 2000)
    assert np.abs(applied(fit_scale(X, np.ones(2000), "rank"), X) - expected).mean() < 0.02
    weighted, repeated = (
        fit_scale(X, weight, "auto"),
        fit_scale(X.repeat(weight, axis=0), np.ones(weight.sum()), "auto"),
    )
    assert_allclose(applied(weighted, X), applied(repeated, X))


def test_auto_leaves_indicators_and_normal_columns_alone():
    X = np.c_[amounts(500)[:, 0], np.log(amounts(500)[:, 1]), np.arange(500) < 20]
    assert (applied(fit_scale(X, np.ones(500), "auto"), X) == X).all(axis=0).tolist() == [False, True, True]


@pytest.mark.parametrize("method", ["total", "pqn", "clr"])
def test_normalising_takes_out_a_rows_level(method):
    X = amounts(gaps=0.1)
    step = Level.fit(X, ALL, method)
    assert_allclose(step.apply(X * np.geomspace(0.01, 100, 80)[:, None]), step.apply(X), atol=1e-9)


def test_normalised_rows_have_their_definitions():
    X = amounts()
    total, pqn, clr = (Level.fit(X, ALL, method).apply(X) for method in ("total", "pqn", "clr"))
    typical = np.exp(np.median(clr, axis=0)) * stats.gmean(X, axis=None)
    assert_allclose(total.sum(axis=1), X.sum(axis=1).mean())
    assert_allclose(stats.gmean(np.sort(pqn / typical, axis=1)[:, 2:4], axis=1), 1)
    assert_allclose(clr, np.log(X / stats.gmean(X, axis=1)[:, None]), atol=1e-12)


def test_imputed_values():
    X, new = np.split(amounts(gaps=0.15), [60])
    scaler = StandardScaler().fit(X)
    expected = scaler.inverse_transform(KNNImputer().fit(scaler.transform(X)).transform(scaler.transform(new)))
    of_format_2 = Neighbours(ALL, scaler.transform(X), scaler.mean_, scaler.scale_)
    assert_allclose(of_format_2.apply(new), expected)
    for method, values in {"median": np.nanmedian(X, axis=0), "low": np.nanmin(X, axis=0) / 2}.items():
        assert_allclose(Fill.fit(X, ALL, method).apply(new), np.where(np.isnan(new), values, new))


def test_adjusting_subtracts_only_the_covariates_part():
    X, y = amounts(gaps=0.1), np.arange(80) % 2
    covariates = np.random.default_rng(1).normal(size=(80, 2)) * [1, 1000] + y[:, None]
    rows = np.c_[X, covariates]
    adjusted = Adjust.fit(rows, slice(X.shape[1]), X.shape[1] + np.arange(2), y[:, None] == np.unique(y)).apply(rows)
    for i, seen in enumerate(~np.isnan(X.T)):
        slopes = LinearRegression().fit(np.c_[covariates, y][seen], X[seen, i]).coef_[:2]
        assert_allclose(adjusted[:, i], X[:, i] - (covariates - covariates.mean(axis=0)) @ slopes)


@pytest.mark.parametrize("model", [GMLVQ(scale="log"), GMLVQ(scale="rank"), AutoLVQ(scale="auto", cv=2)], ids=str)
def test_a_classifier_keeps_its_scale_and_gives_possible_prototypes(model, tmp_path):
    Z, y = blobs(60, 3)
    X = np.exp(2 * Z)
    assert model.fit(X, y).score(X, y) > 0.85
    assert ((model.prototypes_ >= X.min(axis=0)) & (model.prototypes_ <= X.max(axis=0))).all()
    save(model, tmp_path / "model.lvq")
    assert_array_equal(load(tmp_path / "model.lvq").predict_proba(X), model.predict_proba(X))


def test_the_log_scale_is_the_model_of_the_logarithms_and_names_a_negative_column():
    Z, y = blobs()
    assert_allclose(
        GMLVQ(scale="log").fit(np.exp(Z), y).predict_proba(np.exp(Z)), GMLVQ().fit(Z, y).predict_proba(Z), atol=1e-6
    )
    with pytest.raises(InputError, match=r"'f0'.*scale='rank'"):
        GMLVQ(scale="log").fit(framed(Z), y)


def test_a_zero_heavy_table_gets_percentiles_that_are_not_standardised():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = rng.lognormal(size=(80, 60)) * (rng.random((80, 60)) < np.linspace(1, 0.04, 60))
    for model in (GMLVQ(scale="auto"), GMLVQ(scale="auto", shrinkage=0.5)):
        spreads = model.fit(X, y).model_.coordinates.standardize(X).std(axis=0)
        assert spreads[0] == pytest.approx(1, abs=0.05) and spreads[-1] < 0.8
    few = GMLVQ(scale="auto").fit(X[:, -20:], y).model_.coordinates.standardize(X[:, -20:])
    assert np.allclose(few.std(axis=0), 1)
